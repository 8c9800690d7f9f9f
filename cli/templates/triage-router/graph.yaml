# Labels an item, and sends it down the branch for that label.
id: triage-router
state:
  item: str
  answer: str
  summary: str
  confidence: str
  verdict: {type: str, route: true}
nodes:
  classify:
    kind: classify
    input: item
    labels: [urgent, routine, irrelevant]
  escalate:
    kind: reason
    input: item
    instructions: This cannot wait. Say what to do in the next fifteen minutes, and who must hear of it.
  digest: {kind: summarize, input: item}
routes:
  classify: {urgent: escalate, routine: digest, irrelevant: done}
  escalate: done
