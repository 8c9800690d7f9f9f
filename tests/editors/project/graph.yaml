state: {ticket: str, answer: str, verdict: {type: str, route: true}, reply: str}
nodes:
  triage: {kind: classify, input: ticket, labels: [question, spam]}
  draft: {kind: reason, input: ticket}
  review: {kind: judge, input: answer, rubric: Correct and kind}
  send: {kind: template, template: "{answer}", out: reply}
routes:
  triage: {question: draft, spam: done}
  review:
    pass: send
    fail: darft
