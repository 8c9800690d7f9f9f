//! Users' Python. These tests need only the standard library.

use serde_json::json;

use crate::model_server::ModelServer;
use crate::support::{Project, Ran};

const NODES: &str = r#"
import asyncio, os, sys

class Count:
    def __init__(self, by=1):
        self.by, self.calls = by, 0

    async def execute(self, state, ctx):
        self.calls += 1
        print("counting", sys.stdin.read())
        os.write(1, b'{"id": 0}\n')
        return {"n": state.n + self.by, "note": f"{self.calls} in {ctx.run_id}", "verdict": str(state.n)}

class Raise:
    async def execute(self, state, ctx):
        raise ValueError("no good")

class Die:
    async def execute(self, state, ctx):
        os._exit(7)

class Odd:
    async def execute(self, state, ctx):
        return {"note": object()}

met = asyncio.Event()

class Wait:
    async def execute(self, state, ctx):
        await met.wait()
        return {"note": "met"}

class Wake:
    async def execute(self, state, ctx):
        met.set()
"#;

const STATE: &str = "state: {n: int, note: str, verdict: str}\n";

fn run(graph: &str, flags: &str) -> Ran {
    let project =
        Project::new(&[("pkg/nodes.py", NODES), ("pkg/g.yaml", graph), ("json.py", "raise SystemExit")]);
    project.run(&format!("run pkg/g.yaml --json {flags}"))
}

fn run_class(class: &str) -> Ran {
    run(&format!("{STATE}nodes: {{a: {{kind: '{class}'}}}}"), "--allow exec")
}

#[test]
fn a_class_needs_exec() {
    run(&format!("{STATE}nodes: {{a: {{kind: 'nodes:Count'}}}}"), "")
        .exits(2)
        .says("--allow exec: `a` runs Python");
}

#[test]
#[ignore = "needs Python"]
fn a_node_lasts_the_run_and_may_print() {
    let graph =
        format!("{STATE}nodes: {{a: {{kind: 'nodes:Count', by: 2}}}}\nroutes: {{a: {{'0': a, '2': done}}}}");
    let result = run(&graph, "--allow exec").exits(0).says("counting").json();
    assert_eq!(result["state"]["n"], 4);
    assert_eq!(result["state"]["note"], format!("2 in {}", result["run_id"].as_str().unwrap()));
}

#[test]
#[ignore = "needs Python"]
fn a_failure_fails_its_step_and_says_where() {
    let raised = run_class("pkg.nodes:Raise")
        .exits(1)
        .says("ValueError: no good")
        .says("nodes.py\", line 16, in execute");
    assert!(!raised.stderr.contains("<starpath>"), "{}", raised.stderr);
    run_class("nodes:Die").exits(1).says("Python died with exit code 7");
    run_class("nodes:Odd").exits(1).says("cannot be kept as JSON");
}

#[test]
#[ignore = "needs Python"]
fn what_cannot_be_loaded_stops_the_run_before_it_starts() {
    run_class("absent:Node").exits(2).says("`a` cannot be loaded: there is no module `absent`");
    run_class("nodes:Absent").exits(2).says("`nodes` has no class `Absent`");
}

#[test]
#[cfg(unix)]
#[ignore = "needs Python"]
fn stargraphs_own_parts_say_what_to_install() {
    // `-S` hides whatever is installed.
    let project = Project::new(&[(".venv/bin/python", "#!/bin/sh\nexec python3 -S \"$@\"")]);
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(project.path(".venv/bin/python"), executable).unwrap();
    project.call("slack.post_message", json!({}), "").exits(2).says("--allow exec");
    project.call("slack.post_message", json!({}), "--allow exec").exits(2).says("-m pip install 'stargraph'");
}

#[test]
#[ignore = "needs Python"]
fn a_vector_hit_takes_its_text_from_the_document_store() {
    let store = "from types import SimpleNamespace
class LanceDBVectorStore:
    def __init__(self, *_, table_name): pass
    async def search(self, text, k): return [SimpleNamespace(id='a.md', metadata={})]";
    let graph = "state: {query: str, answer: str}
nodes: {a: {kind: rag, stores: [{provider: lancedb, path: v}, {provider: sqlite_doc, path: kb.db}]}}";
    let project = Project::new(&[
        ("lib/lancedb.py", ""),
        ("lib/stargraph/__init__.py", ""),
        ("lib/stargraph/stores/lancedb.py", store),
        ("lib/stargraph/stores/embeddings.py", "class FakeEmbedder: pass"),
        ("a.md", "Money comes back in a week"),
        ("g.yaml", graph),
    ]);
    project.run("index a.md").exits(0);
    let model = ModelServer::new([]);
    Ran::of(model.command(&project, "run g.yaml -i query=refund --allow exec").env("PYTHONPATH", "lib"))
        .exits(0);
    assert!(model.received()[0].body.to_string().contains("Money comes back"));
}

#[test]
#[ignore = "needs Python"]
fn parallel_nodes_wait_side_by_side() {
    let graph = "ir_version: 1.0.0
id: g
state_schema: {note: str}
nodes: [{id: s, kind: echo}, {id: a, kind: 'nodes:Wait'}, {id: b, kind: 'nodes:Wake'}, {id: j, kind: echo}]
parallel: [{targets: [a, b], join: j, strategy: all}]";
    assert_eq!(run(graph, "--allow exec").exits(0).json()["state"]["note"], "met");
}

#[test]
#[ignore = "needs Python"]
fn a_computed_default_comes_from_python_or_from_an_input() {
    let class = "import dataclasses\n@dataclasses.dataclass\nclass State:\n    n: int = sum(range(4))\n";
    let graph = "ir_version: 1.0.0\nid: g\nstate_class: 'state:State'\nnodes: [{id: a, kind: echo}]";
    let project = Project::new(&[("state.py", class), ("g.yaml", graph)]);
    project.run("run g.yaml").exits(2).says("pass `--allow exec`, or give it with `-i n=VALUE`");
    assert_eq!(project.run("run g.yaml --json -i n=1").exits(0).json()["state"]["n"], 1);
    assert_eq!(project.run("run g.yaml --json --allow exec").exits(0).json()["state"]["n"], 6);
}

#[test]
#[ignore = "needs Python"]
fn code_runs_apart_from_the_project() {
    let project = Project::new(&[]);
    let out = project
        .call("std.python_exec", json!({"code": "import os; print(os.listdir()); 1/0"}), "--allow exec")
        .out();
    assert_eq!([&out["stdout"], &out["exit_code"]], [&json!("[]\n"), &json!(1)]);
}

#[test]
#[ignore = "needs Python"]
fn a_replay_needs_neither_python_nor_its_flag() {
    let graph = format!("{STATE}nodes: {{a: {{kind: 'nodes:Count'}}}}");
    let project = Project::new(&[("nodes.py", NODES), ("g.yaml", &graph)]);
    let id = project.start("g.yaml --allow exec");
    project.write("nodes.py", "");
    assert_eq!(project.run(&format!("replay {id} --json")).exits(0).json()["state"]["n"], 1);
}
