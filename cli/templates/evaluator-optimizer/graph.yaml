# Drafts, grades, and drafts again with the objection in hand.
id: evaluator-optimizer
state:
  task: str
  brief: str
  answer: str
  submission: str
  score: str
  rationale: str
  verdict: {type: str, route: true}
nodes:
  brief:
    kind: template
    template: |
      Task: {task}
      The last draft, if there was one: {answer}
      What to improve: {rationale}
    out: brief
  draft: {kind: reason, input: brief}
  submit:
    kind: template
    template: "Task: {task}\n\nDraft: {answer}"
    out: submission
  evaluate:
    kind: judge
    input: submission
    rubric: The draft does all that the task asks, has no mistakes, and could be sent as it is.
routes:
  evaluate:
    - {if: verdict == 'fail' and visits.evaluate < 3, to: brief}
    - {to: done}
