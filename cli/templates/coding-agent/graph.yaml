# Writes and runs Python for a task, and revises it while the review fails.
id: coding-agent
state:
  task: str
  tasks: list
  brief: str
  code: str
  run_result: dict
  submission: str
  rationale: str
  verdict: {type: str, route: true}
nodes:
  plan: {kind: plan, input: task}
  brief:
    kind: template
    template: |
      Task: {task}
      Steps: {tasks}
      The last program, if there was one: {code}
      What was wrong with it: {rationale}
    out: brief
  code: {kind: code, input: brief, timeout_s: 30}
  submit:
    kind: template
    template: |
      Task: {task}
      Program:
      {code}
      What running it gave: {run_result}
    out: submission
  review:
    kind: judge
    input: submission
    rubric: The program ends without an error, and its output is what the task asks for.
routes:
  review:
    - {if: verdict == 'fail' and visits.review < 3, to: brief}
    - {to: done}
