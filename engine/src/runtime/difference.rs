//! How two traces of a graph differ, step by step.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::machine::Step;
use crate::preview::Trace;
use crate::value::{FieldPath, Hop, Map, Str, Value};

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

/// The operations of a JSON Patch, by the keys that lead to what each changes.
#[derive(Default)]
struct Patch(IndexMap<Vec<Str>, Json>);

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
        let (mut from, mut to, mut steps) = (original.initial.clone(), fork.initial.clone(), Vec::new());
        let mut patch = Patch::within(&from, &to, [Vec::new()]);
        for number in 0..original.steps.len().max(fork.steps.len()) {
            let [was, is] = [original, fork].map(|trace| trace.steps.get(number));
            was.inspect(|step| step.apply(&mut from));
            is.inspect(|step| step.apply(&mut to));
            // Only what differed before, or was just written, can differ now.
            let written = was.into_iter().chain(is).flat_map(|step| &step.writes).map(|(path, _)| keys(path));
            patch = Patch::within(&from, &to, patch.0.into_keys().chain(written));
            let state_diff: Vec<_> = patch.0.values().collect();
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
        let last = Patch::within(&original.state, &fork.state, [Vec::new()]);
        Self { steps, final_state_diff: last.0.into_values().collect() }
    }
}

impl Patch {
    /// Compares only what is under `places`.
    fn within(from: &Map, to: &Map, places: impl IntoIterator<Item = Vec<Str>>) -> Self {
        let mut patch = Self::default();
        places.into_iter().for_each(|place| patch.compare(from, to, &[], &place));
        patch
    }

    /// Compares what is under `place` in two mappings, to which the keys `above` lead.
    fn compare(&mut self, from: &Map, to: &Map, above: &[Str], place: &[Str]) {
        let (keys, below): (Vec<_>, _) = match place.split_first() {
            Some((key, below)) => (vec![key], below),
            None => (from.keys().filter(|key| !to.contains_key(*key)).chain(to.keys()).collect(), place),
        };
        for key in keys {
            let path = [above, std::slice::from_ref(key)].concat();
            match (from.get(key), to.get(key)) {
                (Some(Value::Map(old)), Some(Value::Map(new))) => self.compare(old, new, &path, below),
                (old, new) if old == new => {}
                (old, new) => _ = self.0.insert(path.clone(), operation(&path, old, new)),
            }
        }
    }
}

fn operation(keys: &[Str], old: Option<&Value>, new: Option<&Value>) -> Json {
    let path: String =
        keys.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect();
    match (old, new) {
        (_, None) => json!({"op": "remove", "path": path}),
        (None, value) => json!({"op": "add", "path": path, "value": value}),
        (_, value) => json!({"op": "replace", "path": path, "value": value}),
    }
}

/// The way to the innermost mapping's entry that `path` is in. A list is compared whole.
fn keys(path: &FieldPath) -> Vec<Str> {
    let below = path.hops.iter().map_while(|hop| if let Hop::Key(key) = hop { Some(key) } else { None });
    [&path.field].into_iter().chain(below).cloned().collect()
}
