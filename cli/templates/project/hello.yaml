# Needs no model and no key: starpath run hello.yaml -i name=Ada
id: hello
state:
  name: {type: str, default: world}
  greeting: str
nodes:
  greet:
    kind: template
    template: "Hello, {name}!"
    out: greeting
