# Stargraph's authoring format. A large order waits for a person:
#   starpath run examples/discount.yaml -i price=40 -i quantity=30
id: discount
state:
  price: {type: float, default: 25.0}
  quantity: {type: int, default: 4}
  formula: str
  total: dict
  quote: str
nodes:
  write-formula: {kind: template, template: "{price} * {quantity}", out: formula}
  add-up: {kind: tool, tool: std.calculator, inputs: {expression: formula}, out: total}
  approve: {kind: interrupt, prompt: "Give 10% off {quantity} pieces?"}
  discounted: {kind: template, template: "{quantity} pieces at {price:.2f}, less 10%", out: quote}
  plain: {kind: template, template: "{quantity} pieces at {price:.2f}", out: quote}
routes:
  add-up:
    - {if: total.result >= 1000, to: approve}
    - {to: plain}
  discounted: done
