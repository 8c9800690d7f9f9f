scenarios:
  - name: it greets by name
    inputs: {name: Ada}
    expect: {state: {greeting: "Hello, Ada!"}}
