# One node divides the task, two workers take their share, and one merges the results.
id: orchestrator-workers
state:
  task: str
  tasks: list
  brief: str
  answer: str
  facts: str
  results: str
  summary: str
nodes:
  divide: {kind: plan, input: task}
  brief-researcher:
    kind: template
    template: "Look up the facts that these steps need: {tasks}\n\nThey serve this task: {task}"
    out: brief
  researcher: {kind: react, input: brief, tools: [std.wikipedia, std.fetch_page]}
  keep-facts: {kind: template, template: "{answer}", out: facts}
  brief-analyst:
    kind: template
    template: "Work out the figures that these steps need: {tasks}\n\nUse these facts: {facts}"
    out: brief
  analyst: {kind: react, input: brief, tools: [std.calculator]}
  collect:
    kind: template
    template: "Task: {task}\nFacts: {facts}\nFigures: {answer}"
    out: results
  merge:
    kind: summarize
    input: results
    instructions: Write one answer to the task from the facts and the figures.
