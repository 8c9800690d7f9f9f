//! Tools and the permissions that they run under.

mod files;
mod mcp;
mod programs;
mod prompts;
mod sandbox;
mod server;
mod trust;
mod web;

use serde_json::{Value as Json, json};

use crate::support::{Project, Ran};

impl Project {
    /// Runs a Stargraph graph that calls one tool with fixed arguments, and keeps its result as `out`.
    pub(crate) fn call(&self, tool: &str, arguments: Json, flags: &str) -> Ran {
        let node = json!({"kind": "tool", "tool": tool, "static": arguments, "out": "out"});
        self.run_graph(json!({"state": {"out": "dict"}, "nodes": {"call": node}}), flags)
    }

    /// The same for an AgentLoom workflow. An argument `state.NAME` is not known before the run.
    fn step(&self, tool: &str, arguments: Json, flags: &str) -> Ran {
        self.run_graph(workflow(tool, arguments), flags)
    }

    fn run_graph(&self, graph: Json, flags: &str) -> Ran {
        self.write("g.yaml", &graph.to_string());
        self.run(&format!("run g.yaml --json {flags}"))
    }
}

fn workflow(tool: &str, arguments: Json) -> Json {
    let step =
        json!({"id": "call", "type": "tool", "tool_name": tool, "tool_args": arguments, "output": "out"});
    json!({"name": "w", "state": {"x": ""}, "steps": [step]})
}

impl Ran {
    /// The field `out` of a run that is done.
    #[track_caller]
    pub(crate) fn out(self) -> Json {
        self.exits(0).json()["state"]["out"].take()
    }
}
