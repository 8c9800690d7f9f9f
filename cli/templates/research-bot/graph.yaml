# Looks a question up, and tries again while a judge finds gaps in the answer.
id: research-bot
state:
  question: str
  brief: str
  answer: str
  tool_trace: list
  submission: str
  rationale: str
  verdict: {type: str, route: true}
nodes:
  brief:
    kind: template
    template: "Question: {question}\n\nGaps in the last answer, if there was one: {rationale}"
    out: brief
  research:
    kind: react
    input: brief
    # These need no key. With a search service in starpath.toml, add std.web_search.
    tools: [std.wikipedia, std.fetch_page]
  submit:
    kind: template
    template: "Question: {question}\n\nAnswer: {answer}"
    out: submission
  judge:
    kind: judge
    input: submission
    rubric: The answer settles the question, and says where its facts come from.
routes:
  judge:
    - {if: verdict == 'fail' and visits.judge < 3, to: brief}
    - {to: done}
