"""Seeded graphs of any size, in each format."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

SUBJECTS = ["refund", "outage", "renewal", "complaint", "shipment", "audit"]
FIELDS = ["request", "reply", "rationale", "score", "confidence"]


@dataclass
class Node:
    name: str
    kind: str
    config: dict[str, object] = field(default_factory=dict)
    # By verdict; the key "" routes whatever the verdict is.
    routes: dict[str, str] = field(default_factory=dict)


def desk(size: int, seed: int) -> list[Node]:
    """A help desk of `size` nodes: plain steps, triages and review loops in a row."""
    chance, nodes = random.Random(seed), list[Node]()
    while (at := len(nodes)) < size:
        subject, left = chance.choice(SUBJECTS), size - at
        text = f"Answer the {subject}, in {chance.randint(2, 9)} lines: {{request}}"
        write = Node(f"n{at}", "template", {"template": text, "out": "reply"})
        match chance.randrange(3) if left > 3 else 0:
            case 0:
                write.routes = {"": f"n{at + 1}" if left > 1 else "done"}
                nodes.append(write)
            case 1:
                routes = {subject: f"n{at + 1}", "other": f"n{at + 2}"}
                nodes.append(Node(f"n{at}", "classify", {"input": "request", "labels": list(routes)}, routes))
                nodes.append(Node(f"n{at + 1}", "template", write.config, {"": f"n{at + 2}"}))
            case _:
                write.routes = {"": f"n{at + 1}"}
                config: dict[str, object] = {"input": "reply", "rubric": f"It settles the {subject}."}
                nodes += [
                    write,
                    Node(f"n{at + 1}", "judge", config, {"pass": f"n{at + 2}", "fail": f"n{at}"}),
                ]
    return nodes


def settings(config: dict[str, object], indent: int) -> Iterator[str]:
    return (f"{' ' * indent}{key}: {json.dumps(value)}" for key, value in config.items())


def authoring(size: int, seed: int) -> str:
    nodes = desk(size, seed)
    lines = [
        "id: desk",
        "state:",
        *(f"  {name}: str" for name in FIELDS),
        "  verdict: {type: str, route: true}",
        "nodes:",
    ]
    for node in nodes:
        lines += [f"  {node.name}:", f"    kind: {node.kind}", *settings(node.config, 4)]
    lines.append("routes:")
    lines += [f"  {node.name}: {node.routes.get('') or json.dumps(node.routes)}" for node in nodes]
    return "\n".join([*lines, ""])


def ir(size: int, seed: int) -> str:
    nodes = desk(size, seed)
    lines = [
        'ir_version: "1.0.0"',
        "id: graph:desk",
        "state_schema:",
        *(f"  {name}: str" for name in [*FIELDS, "verdict"]),
        "nodes:",
    ]
    for node in nodes:
        lines += [f"  - id: {node.name}", f"    kind: {node.kind}", "    config:", *settings(node.config, 6)]
    lines.append("rules:")
    for node in nodes:
        for verdict, target in node.routes.items():
            test = f' (verdict (value "{verdict}"))' if verdict else ""
            action = ["kind: halt"] if target == "done" else ["kind: goto", f"  target: {target}"]
            lines += [
                f"  - id: r-{node.name}-{verdict or 'on'}",
                f"    when: '(node-id (id {node.name})){test}'",
                "    then:",
            ]
            lines += [f"      - {action[0]}", *(f"      {line}" for line in action[1:])]
    return "\n".join([*lines, ""])


def agentloom(size: int, seed: int) -> str:
    """A chain of model calls, in which some steps are routers with one arm."""
    chance, lines = random.Random(seed), ["name: desk", "state:", "  reply: hello", "steps:"]
    for at in range(size):
        lines += [f"  - id: n{at}", *([f"    depends_on: [n{at - 1}]"] if at else [])]
        if seed and at % 7 == 3 and at + 1 < size:
            test = f"len(state.reply) > {chance.randint(1, 9)}"
            lines += [
                "    type: router",
                f'    conditions: [{{expression: "{test}", target: n{at + 1}}}]',
                f"    default: n{at + 1}",
            ]
        else:
            lines += ["    type: llm_call", f'    prompt: "Step {at}: {{state.reply}}"', "    output: reply"]
    return "\n".join([*lines, ""])


FORMATS: dict[str, Callable[[int, int], str]] = {"authoring": authoring, "ir": ir, "agentloom": agentloom}


def ring(laps: int, size: int = 100) -> dict[str, str]:
    """Files for a run of `laps * size` pure steps, each routed by a rule."""
    nodes = [
        {"id": f"n{at}", "kind": "template", "config": {"template": f"at {at}", "out": "place"}}
        for at in range(size)
    ]
    nodes[-1]["config"] = {"template": "{tally}|", "out": "tally"}
    tests = [""] * (size - 1) + [f" (tally (value ?t&:(< (str-length ?t) {laps})))"]
    rules = [
        {
            "id": f"r{at}",
            "when": f"(node-id (id n{at})){test}",
            "then": [{"kind": "goto", "target": f"n{(at + 1) % size}"}],
        }
        for at, test in enumerate(tests)
    ]
    graph = {
        "ir_version": "1.0.0",
        "id": "graph:ring",
        "state_class": "ring:Ring",
        "nodes": nodes,
        "rules": rules,
    }
    imports = "from typing import Annotated\nimport pydantic\nfrom stargraph.ir import Mirror\n"
    fields = "    load: str = ''\n    place: str = ''\n    tally: Annotated[str, Mirror()] = ''\n"
    return {
        "g.yaml": json.dumps(graph, indent=2),
        "ring.py": f"{imports}class Ring(pydantic.BaseModel):\n{fields}",
    }


def fan(width: int) -> str:
    """One parallel round of `width` nodes."""
    names = [f"n{at}" for at in range(width)]
    branches = [{"id": name, "kind": "template", "config": {"template": name, "out": name}} for name in names]
    nodes = [{"id": "open", "kind": "echo"}, *branches, {"id": "close", "kind": "echo"}]
    block = {"targets": names, "join": "close", "strategy": "all"}
    state = dict.fromkeys(["message", *names], "str")
    return json.dumps(
        {"ir_version": "1.0.0", "id": "fan", "state_schema": state, "nodes": nodes, "parallel": [block]},
        indent=2,
    )


def nest(depth: int) -> dict[str, str]:
    """Files for subgraphs `depth` deep."""
    names = ["g.yaml", *(f"g{level}.yaml" for level in range(1, depth + 1))]
    nodes = [
        *(f"{{kind: subgraph, spec: {name}}}" for name in names[1:]),
        "{kind: template, template: deep, out: text}",
    ]
    return {
        name: f"state: {{text: str}}\nnodes:\n  a: {node}\n" for name, node in zip(names, nodes, strict=True)
    }
