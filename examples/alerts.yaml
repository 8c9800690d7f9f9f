# Stargraph's IR, with rules as mappings and in CLIPS:
#   starpath run examples/alerts.yaml -i severity=9
ir_version: "1.0.0"
id: graph:alerts
state_schema:
  service: {type: str, default: checkout}
  severity: {type: int, route: true}
  muted: {type: bool, route: true}
  message: str
nodes:
  - {id: receive, kind: echo}
  - id: ticket
    kind: template
    config: {template: "Ticket for {service}, severity {severity}", out: message}
  - id: page
    kind: template
    config: {template: "Wake someone: {service} is at severity {severity}", out: message}
rules:
  - id: drop-muted
    when: {node: receive, muted: true}
    then: [{kind: halt, reason: muted}]
  - id: page-severe
    when: |
      (node-id (id receive))
      (severity (value ?level&:(>= (string-to-field ?level) 8)))
    then: [{kind: goto, target: page}]
  - id: end-after-ticket
    when: {node: ticket}
    then: [{kind: halt, reason: filed}]
