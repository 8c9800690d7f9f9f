state: {greeting: str}
nodes:
  greet: {kind: template, template: Hello from the graph, out: greeting}
