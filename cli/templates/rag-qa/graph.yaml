# Answers from the documents in kb.db, and searches again while the answer is turned down.
id: rag-qa
state:
  question: str
  query: str
  answer: str
  citations: list
  submission: str
  rationale: str
  verdict: {type: str, route: true}
nodes:
  ask:
    kind: template
    template: "{question}\n{rationale}"
    out: query
  answer:
    kind: rag
    stores: [{provider: sqlite_doc, path: kb.db}]
    k: 5
  submit:
    kind: template
    template: "Question: {question}\nAnswer: {answer}\nCitations: {citations}"
    out: submission
  check:
    kind: judge
    input: submission
    rubric: The answer speaks to the question, and at least one document is cited for it.
routes:
  check:
    - {if: verdict == 'fail' and visits.check < 3, to: ask}
    - {to: done}
