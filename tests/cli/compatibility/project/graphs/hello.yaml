id: hello
state: {name: str, count: int, flags: dict, greeting: str}
nodes:
  greet: {kind: template, template: "Hello, {name}!", out: greeting}
routes: {greet: done}
