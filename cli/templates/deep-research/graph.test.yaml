scenarios:
  - name: a good first try is kept
    inputs: {question: "How do heat pumps work?"}
    fixtures: {review: {verdict: pass}}
    expect: {status: done, path: [outline, brief, research, submit, review]}
  - name: the objection leads to a second try
    inputs: {question: "How do heat pumps work?"}
    fixtures:
      review: [{verdict: fail, rationale: Half of it is missing.}, {verdict: pass}]
    expect:
      path: [outline, brief, research, submit, review, brief, research, submit, review]
      state: {verdict: pass}
  - name: it gives up after three tries
    fixtures: {review: {verdict: fail}}
    expect: {status: done, state: {verdict: fail}}
always:
  - {visit: review}
