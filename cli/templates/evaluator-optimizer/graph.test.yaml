scenarios:
  - name: a good first try is kept
    inputs: {task: Write a notice}
    fixtures: {evaluate: {verdict: pass}}
    expect: {status: done, path: [brief, draft, submit, evaluate]}
  - name: the objection leads to a second try
    inputs: {task: Write a notice}
    fixtures:
      evaluate: [{verdict: fail, rationale: Half of it is missing.}, {verdict: pass}]
    expect:
      path: [brief, draft, submit, evaluate, brief, draft, submit, evaluate]
      state: {verdict: pass}
  - name: it gives up after three tries
    fixtures: {evaluate: {verdict: fail}}
    expect: {status: done, state: {verdict: fail}}
always:
  - {visit: evaluate}
