scenarios:
  - name: it greets
    expect: {path: [greet]}
  - name: it is wrongly expected to fail
    expect: {status: failed}
