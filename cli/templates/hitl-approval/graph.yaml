# Nothing after `approve` runs unless a person says yes.
id: hitl-approval
state:
  request: str
  answer: str
  approved_plan: str
nodes:
  propose:
    kind: reason
    input: request
    instructions: Answer with numbered steps for this request, their risks, and the way back.
  approve:
    kind: interrupt
    prompt: "{answer}\n\nGo ahead with this plan?"
  apply:
    kind: template
    template: "{answer}"
    out: approved_plan
