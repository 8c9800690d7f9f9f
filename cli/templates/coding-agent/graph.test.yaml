scenarios:
  - name: a good first try is kept
    inputs: {task: Print the first ten primes}
    fixtures: {review: {verdict: pass}}
    expect: {status: done, path: [plan, brief, code, submit, review]}
  - name: the objection leads to a second try
    inputs: {task: Print the first ten primes}
    fixtures:
      review: [{verdict: fail, rationale: Half of it is missing.}, {verdict: pass}]
    expect:
      path: [plan, brief, code, submit, review, brief, code, submit, review]
      state: {verdict: pass}
  - name: it gives up after three tries
    fixtures: {review: {verdict: fail}}
    expect: {status: done, state: {verdict: fail}}
always:
  - {visit: review}
