scenarios:
  - name: an outage is escalated
    inputs: {item: Checkout is down}
    fixtures: {classify: {verdict: urgent}}
    expect: {path: [classify, escalate]}
  - name: a request is summed up
    inputs: {item: Please add a dark theme}
    fixtures: {classify: {verdict: routine}}
    expect: {path: [classify, digest]}
  - name: an advertisement is dropped
    inputs: {item: Win a prize}
    fixtures: {classify: {verdict: irrelevant}}
    expect: {path: [classify]}
always:
  - {never_both: [escalate, digest]}
