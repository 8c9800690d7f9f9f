//! How two traces of a graph differ, step by step.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::machine::Step;
use crate::preview::Trace;
use crate::value::Map;

/// A step at which two traces differ. Where one has ended, it has no step.
#[derive(Clone, Debug)]
pub struct Divergence {
    pub step: usize,
    pub original: Option<Step>,
    pub replayed: Option<Step>,
}

/// In the fields of Stargraph's `RunDiff`. States are compared as JSON Patch.
#[derive(Serialize)]
pub struct Difference {
    steps: Vec<Json>,
    final_state_diff: Vec<Json>,
}

impl Divergence {
    pub fn first(original: &[Step], replayed: &[Step]) -> Option<Self> {
        let differs =
            |at: &usize| !original.get(*at).zip(replayed.get(*at)).is_some_and(|(was, is)| was.acts_like(is));
        let step = (0..original.len().max(replayed.len())).find(differs)?;
        Some(Self { step, original: original.get(step).cloned(), replayed: replayed.get(step).cloned() })
    }
}

impl Difference {
    pub fn between(original: &Trace, fork: &Trace) -> Self {
        let (mut states, mut steps) = ([original.initial.clone(), fork.initial.clone()], Vec::new());
        for number in 0..original.steps.len().max(fork.steps.len()) {
            let [was, is] = [original, fork].map(|trace| trace.steps.get(number));
            states
                .iter_mut()
                .zip([was, is])
                .for_each(|(state, step)| step.into_iter().for_each(|step| step.apply(state)));
            let state_diff = patch(&states[0], &states[1]);
            let nodes = [was, is].map(|step| step.map(|step| &step.node));
            let tools = [was, is].map(|step| step.map(|step| &step.tools[..]).unwrap_or_default());
            let diverged_at = match was.zip(is) {
                _ if !state_diff.is_empty() => "state",
                _ if nodes[0] != nodes[1] => "node_output",
                Some((was, is)) if !was.routes_like(is) => "edge_taken",
                _ if tools[0] != tools[1] => "side_effect",
                _ => continue,
            };
            steps.push(json!({
                "step": number,
                "branch_id": null,
                "diverged_at": diverged_at,
                "state_diff": state_diff,
                "output_diff": (nodes[0] != nodes[1]).then(|| json!({"orig": nodes[0], "cf": nodes[1]})),
                "side_effect_diff": (tools[0] != tools[1]).then(|| json!({"orig": tools[0], "cf": tools[1]})),
            }));
        }
        Self { steps, final_state_diff: patch(&original.state, &fork.state) }
    }
}

/// A JSON Patch of whole fields.
fn patch(from: &Map, to: &Map) -> Vec<Json> {
    let pointer = |name: &str| format!("/{}", name.replace('~', "~0").replace('/', "~1"));
    let removed = from
        .keys()
        .filter(|name| !to.contains_key(*name))
        .map(|name| json!({"op": "remove", "path": pointer(name)}));
    let set = to.iter().filter(|(name, value)| from.get(*name) != Some(value)).map(|(name, value)| {
        json!({"op": if from.contains_key(name) { "replace" } else { "add" }, "path": pointer(name), "value": value})
    });
    removed.chain(set).collect()
}
