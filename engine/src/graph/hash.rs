//! `graph_hash`: all that affects behaviour, and nothing of comments, layout or format.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::{Action, Flow, Graph, Node, Parallel, Rule, Sink, Strategy};
use crate::catalog::KindId;
use crate::diagnostic::Name;
use crate::shape::{Data, Role, Setting};

impl Graph {
    /// The SHA-256 of this graph's canonical JSON, in hex.
    pub fn hash(&self) -> String {
        self.hash.get_or_init(|| sha256_hex(self.canonical().to_string())).clone()
    }

    fn canonical(&self) -> Json {
        let state = &self.state;
        let fields =
            state.fields.values().map(|it| json!([it.name.text, it.ty.to_string(), it.initial, it.mirror]));
        let flow = match &self.flow {
            Flow::Rules { blocks } => blocks.iter().map(parallel).collect(),
            Flow::Layers(layers) => json!(layers.continues_after_failure),
        };
        json!({
            "state": [fields.collect::<Json>(), state.openness, state.class.as_deref(), state.redacted],
            "nodes": self.nodes.iter().map(node).collect::<Json>(),
            "rules": self.rules.iter().map(rule).collect::<Json>(),
            "flow": flow,
            "options": self.options,
            "packs": self.packs.canonical(),
        })
    }
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn node(node: &Node) -> Json {
    let config = if node.kind.id == KindId::Nothing { Json::Null } else { setting(&node.config) };
    let output = if let Sink::Step(path) = &node.sink { json!(path) } else { Json::Null };
    let child = node.child.as_ref().map(|child| child.hash());
    json!([
        node.id.text,
        node.kind_name.text,
        config,
        output,
        child,
        names(&node.depends_on),
        node.timeout,
        node.retry
    ])
}

fn rule(rule: &Rule) -> Json {
    let actions = rule.actions.iter().map(|action| {
        let detail = match action {
            Action::Retry { backoff, .. } => json!(backoff),
            Action::Parallel(branches) => parallel(branches),
            Action::Interrupt(config) => setting(config),
            Action::Assert { slots, .. } => json!(slots.as_ref().map(|slots| &slots.text.value)),
            Action::Goto(_) | Action::Halt { .. } | Action::Retract(_) => Json::Null,
        };
        json!([action.to_string(), detail])
    });
    json!([rule.id.text, rule.when.to_clips(), rule.salience, rule.is_ordered, actions.collect::<Json>()])
}

fn parallel(parallel: &Parallel) -> Json {
    let needed = if let Strategy::First(count) = parallel.strategy { Some(count) } else { None };
    json!([names(&parallel.targets), parallel.join.as_deref(), needed])
}

fn names(names: &[Name]) -> Json {
    names.iter().map(Name::as_str).collect()
}

fn setting(part: &Setting) -> Json {
    match &part.data {
        Data::Record(members) => {
            json!(
                members
                    .iter()
                    .map(|member| (member.key.as_str(), setting(&member.value)))
                    .collect::<BTreeMap<_, _>>()
            )
        }
        Data::List(items) => items.iter().map(setting).collect(),
        Data::Text(name, Role::Tool) => json!(name.strip_suffix("@1").unwrap_or(name)),
        _ => json!(part.value()),
    }
}
