id: approval
state: {outcome: str}
nodes:
  ask: {kind: interrupt, prompt: Send the invoice?}
  send: {kind: template, template: sent, out: outcome}
