# Researches each part of a question, and goes back for what the review misses.
id: deep-research
state:
  question: str
  tasks: list
  brief: str
  answer: str
  tool_trace: list
  submission: str
  rationale: str
  verdict: {type: str, route: true}
nodes:
  outline:
    kind: plan
    input: question
    instructions: List the things that must be found out, five at most.
  brief:
    kind: template
    template: |
      Question: {question}
      Find out: {tasks}
      The report so far, if there is one: {answer}
      What it lacks: {rationale}
    out: brief
  research:
    kind: react
    input: brief
    tools: [std.wikipedia, std.arxiv, std.fetch_page]
    max_iters: 12
    instructions: Write a whole report, and give the address of a source for each finding.
  submit:
    kind: template
    template: |
      Question: {question}
      Parts: {tasks}
      Report: {answer}
    out: submission
  review:
    kind: judge
    input: submission
    rubric: The report deals with every part, and each finding names its source.
routes:
  review:
    - {if: verdict == 'fail' and visits.review < 3, to: brief}
    - {to: done}
