# starpath test
scenarios:
  - name: it greets by name
    inputs: {name: Ada}
    expect: {path: [greet], state: {greeting: "Hello, Ada!"}}
  - name: it greets the world by default
    expect: {state: {greeting: "Hello, world!"}}
