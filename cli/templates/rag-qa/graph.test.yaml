scenarios:
  - name: a good first try is kept
    inputs: {question: "How long is the warranty?"}
    fixtures: {check: {verdict: pass}}
    expect: {status: done, path: [ask, answer, submit, check]}
  - name: the objection leads to a second try
    inputs: {question: "How long is the warranty?"}
    fixtures:
      check: [{verdict: fail, rationale: Half of it is missing.}, {verdict: pass}]
    expect:
      path: [ask, answer, submit, check, ask, answer, submit, check]
      state: {verdict: pass}
  - name: it gives up after three tries
    fixtures: {check: {verdict: fail}}
    expect: {status: done, state: {verdict: fail}}
always:
  - {visit: check}
