scenarios:
  - name: a good first try is kept
    inputs: {question: "Why is the sky blue?"}
    fixtures: {judge: {verdict: pass}}
    expect: {status: done, path: [brief, research, submit, judge]}
  - name: the objection leads to a second try
    inputs: {question: "Why is the sky blue?"}
    fixtures:
      judge: [{verdict: fail, rationale: Half of it is missing.}, {verdict: pass}]
    expect:
      path: [brief, research, submit, judge, brief, research, submit, judge]
      state: {verdict: pass}
  - name: it gives up after three tries
    fixtures: {judge: {verdict: fail}}
    expect: {status: done, state: {verdict: fail}}
always:
  - {visit: judge}
