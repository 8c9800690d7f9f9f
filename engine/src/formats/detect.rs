//! Which dialect a file is in.

use crate::catalog::{Family, KindId, find_kind, kinds};
use crate::diagnostic::{Name, closest};
use crate::graph::Dialect;
use crate::shape::Shape;
use crate::syntax::{Entry, Kind, Node};

/// The dialect of YAML that is plainly a graph, or would be but for a slip in `nodes` or `steps`.
pub fn detect(root: &Node) -> Option<Dialect> {
    let is_graph_once_mended = |entry: &Entry| {
        closest(&entry.key, ["nodes", "steps"]).is_some_and(|meant| {
            let mended = Entry { key: Name::new(meant, entry.key.span), ..entry.clone() };
            is_graph(&Node { span: root.span, kind: Kind::Map([mended].into()) })
        })
    };
    (is_graph(root) || root.entries().iter().any(is_graph_once_mended)).then(|| guess(root))
}

/// Whether at least half of its keys are those of this dialect.
pub fn resembles(root: &Node, dialect: Dialect) -> bool {
    let is_known =
        |entry: &&Entry| matches!(super::shape(dialect), Shape::Record(it) if it.key(&entry.key).is_some());
    2 * root.entries().iter().filter(is_known).count() >= root.entries().len()
}

/// Other tools have `nodes` and `steps` too.
fn is_graph(root: &Node) -> bool {
    let has = |key: &str| root.get(key).is_some();
    let names = |node: &Node, key: &str, family: Family| {
        let name = node.get(key).and_then(Node::scalar);
        // An editor needs to know while the first node's kind is still being typed.
        let is_begun = |name: &str| kinds(family).iter().any(|kind| kind.name.starts_with(name));
        name.is_some_and(|name| is_begun(&name.text) || find_kind(family, &name.text).id != KindId::Unknown)
    };
    let is_node = |node: &Node| names(node, "kind", Family::Stargraph);
    let is_step = |node: &Node| node.get("id").is_some() && names(node, "type", Family::AgentLoom);
    match (root.get("nodes"), root.get("steps")) {
        _ if has("ir_version") => true,
        (Some(nodes), _) if nodes.is_map() => {
            let has_kinds = nodes.entries().iter().any(|entry| entry.value.get("kind").is_some());
            nodes.entries().iter().any(|entry| is_node(&entry.value))
                || (has_kinds && (has("state") || has("routes")))
        }
        (Some(nodes), _) => nodes.items().iter().any(|node| node.get("id").is_some() && is_node(node)),
        (None, Some(steps)) => {
            steps.items().iter().any(is_step) || (has("name") && steps.items().iter().any(is_prompted))
        }
        (None, None) => false,
    }
}

/// The dialect that YAML comes nearest to, for a file that is said to be a graph.
pub fn guess(root: &Node) -> Dialect {
    let has = |key: &str| root.get(key).is_some();
    match root.get("nodes") {
        _ if has("ir_version") => Dialect::Ir,
        Some(nodes) if !nodes.items().is_empty() => Dialect::Ir,
        None if has("steps") || has("name") => Dialect::AgentLoom,
        _ => Dialect::Authoring,
    }
}

fn is_prompted(step: &Node) -> bool {
    ["id", "type", "prompt"].iter().all(|key| step.get(key).is_some())
}
