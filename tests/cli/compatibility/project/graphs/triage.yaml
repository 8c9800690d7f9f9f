ir_version: 1.0.0
id: graph:triage
state_schema: {message: str, severity: int, verdict: str, total: dict, note: str}
nodes:
  - {id: add, kind: tool, config: {tool: std.calculator@1, static: {expression: 6 * 7}, out: total}}
  - {id: sort, kind: classify, config: {input: message, labels: [urgent, routine]}}
  - {id: page, kind: template, config: {template: "paged at {severity}", out: note}}
rules:
  - {id: raise, when: {node: sort, verdict: urgent}, then: [{kind: goto, target: page}]}
  - {id: drop, when: {node: sort, verdict: routine}, then: [{kind: halt, reason: routine}]}
governance:
  - {id: limits}  # This comment outlives a pin.
