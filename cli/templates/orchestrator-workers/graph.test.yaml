scenarios:
  - name: the results of both workers are merged
    inputs: {task: Compare two islands}
    fixtures:
      researcher: {answer: One is larger.}
      analyst: {answer: By 300 times.}
    expect:
      state: {results: "Task: Compare two islands\nFacts: One is larger.\nFigures: By 300 times."}
  - name: nothing is merged when a worker fails
    fixtures: {researcher: {$error: The site is down.}}
    expect: {status: failed, avoids: [merge]}
always:
  - {visit: researcher, before: analyst}
