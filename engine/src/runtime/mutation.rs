//! What a counterfactual changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::find_node;
use crate::diagnostic::suggestion;
use crate::graph::{Graph, Sink, sha256_hex};
use crate::rules::Fact;
use crate::value::{Map, Str, Type, Value};

/// Its keys are Stargraph's, and any of them may be null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mutation {
    pub state_overrides: Map,
    pub facts_assert: Vec<Map>,
    /// Each takes away the facts that have its name and all of its slots.
    pub facts_retract: Vec<Map>,
    pub rule_pack_version: Option<Str>,
    /// Outputs by node, written as fixtures are.
    pub node_output_overrides: Map,
    /// Answers, by the number of the step that asked.
    pub respond_payloads: BTreeMap<usize, Value>,
}

impl Mutation {
    pub fn read(value: &Value) -> Result<Self, String> {
        let given = match value {
            Value::Null => return Ok(Self::default()),
            Value::Map(map) => map.iter().filter(|(_, part)| **part != Value::Null),
            _ => {
                return Err(
                    "a mutation is a mapping, such as {\"state_overrides\": {\"verdict\": \"pass\"}}"
                        .to_owned(),
                );
            }
        };
        // Alone first, so that an error can name its key.
        for (key, part) in given.clone() {
            Value::map([(key.clone(), part.clone())])
                .deserialize_into::<Self>()
                .map_err(|error| format!("`{key}`: {error}"))?;
        }
        Value::map(given.map(|(key, part)| (key.clone(), part.clone())))
            .deserialize_into()
            .map_err(|error| error.to_string())
    }

    /// Fails unless every name in it is one that `graph` has.
    pub fn check(&self, graph: &Graph) -> Result<(), String> {
        graph.state.initial(&self.state_overrides).map_err(|why| format!("`state_overrides`: {why}"))?;
        facts(&self.facts_assert).and(facts(&self.facts_retract))?;
        if self.rule_pack_version.is_some() && graph.packs.is_empty() {
            return Err("`rule_pack_version`: the graph mounts no pack".to_owned());
        }
        let mut overrides = self.node_output_overrides.iter();
        let checked = overrides.try_for_each(|(path, outputs)| check_outputs(graph, path, outputs));
        checked.map_err(|why| format!("`node_output_overrides`: {why}"))
    }

    /// The `graph_hash` of a fork of the graph with this hash.
    pub fn derived_hash(&self, graph_hash: &str) -> String {
        let mut canonical = serde_json::json!(["counterfactual", graph_hash, self]);
        canonical.sort_all_objects();
        sha256_hex(canonical.to_string())
    }
}

fn check_outputs(root: &Graph, path: &str, outputs: &Value) -> Result<(), String> {
    let (graph, node) = find_node(root, path)?;
    let is_known = |name: &str| {
        let is_given = node.ports.writes.iter().any(|port| port.field.text == name);
        name.starts_with('$') || is_given || graph.state.may_hold(name) || root.state.may_hold(name)
    };
    let outputs = outputs.as_list().unwrap_or(std::slice::from_ref(outputs));
    match outputs.iter().filter_map(Value::as_map).flat_map(Map::keys).find(|name| !is_known(name)) {
        Some(name) if matches!(node.sink, Sink::Fields) => {
            Err(format!("there is no field `{name}`{}", suggestion(name, graph.state.names())))
        }
        _ => Ok(()),
    }
}

/// Reads `{"template": NAME, "slots": {...}}`, or the same with the slots beside the name.
pub(super) fn facts(records: &[Map]) -> Result<Vec<Fact>, String> {
    let fact = |record: &Map| {
        let mut rest = record.clone();
        let name = rest.shift_remove("template").or_else(|| rest.shift_remove("fact"));
        let slots = rest.shift_remove("slots").unwrap_or_else(|| rest.into());
        match name {
            Some(Value::Text(name)) if Type::MAP.admits(&slots) => Ok(Fact { name, slots }),
            _ => Err("a fact is written {\"template\": NAME, \"slots\": {...}}".to_owned()),
        }
    };
    records.iter().map(fact).collect()
}
