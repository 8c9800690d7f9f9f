scenarios:
  - name: a small order pays the list price
    expect:
      path: [write-formula, add-up, plain]
      state: {total.result: 100, quote: 4 pieces at 25.00}
  - name: a large order gets its discount once that is approved
    inputs: {price: 40, quantity: 30}
    fixtures: {approve: approved}
    expect: {state: {quote: "30 pieces at 40.00, less 10%"}}
  - name: a rejection ends the run
    inputs: {price: 40, quantity: 30}
    fixtures: {approve: rejected}
    expect: {status: cancelled, avoids: [discounted, plain]}
always:
  - {visit: approve, before: discounted}
  - {never_both: [discounted, plain]}
