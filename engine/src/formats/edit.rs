//! Edits that add to a graph, in the words of its dialect.

use super::DONE;
use crate::catalog::VERDICT;
use crate::diagnostic::Edit;
use crate::graph::{Dialect, Graph, NodeId};
use crate::syntax::{Node, add_entries, add_items, inline_yaml};
use crate::value::{Type, Value};

/// Declares a field in the graph whose tree is `root`. `None` if a Python class declares its state.
pub fn declare_field(graph: &Graph, root: &Node, name: &str, ty: Type, is_routed: bool) -> Option<Edit> {
    let declaration = match graph.dialect {
        _ if graph.state.class.is_some() => return None,
        Dialect::AgentLoom => ty.zero(),
        Dialect::Authoring if is_routed => Value::map([("type", ty.name().into()), ("route", true.into())]),
        Dialect::Authoring | Dialect::Ir => ty.name().into(),
    };
    let section = if graph.dialect == Dialect::Ir { "state_schema" } else { "state" };
    add_entries(&graph.source, root, &[section], &[entry(name, &declaration)])
}

/// Sends each of `verdicts` from `node` to `target`, or else to the end of the run.
pub fn add_routes(
    graph: &Graph,
    root: &Node,
    node: &str,
    verdicts: &[&str],
    target: Option<&str>,
) -> Option<Edit> {
    let arm = |verdict: &&str| entry(verdict, &target.unwrap_or(DONE).into());
    let rule = |verdict: &&str| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let id = format!("r-{node}-{}", verdict.to_lowercase().replace(|c| !is_allowed(c), "-"));
        let when = Value::map([("node", node.into()), (VERDICT, (*verdict).into())]);
        let kind = ("kind", if target.is_some() { "goto" } else { "halt" }.into());
        let action = Value::map([kind].into_iter().chain(target.map(|target| ("target", target.into()))));
        inline_yaml(&Value::map([("id", id.into()), ("when", when), ("then", Value::list([action]))]))
    };
    match graph.dialect {
        Dialect::Authoring => {
            add_entries(&graph.source, root, &["routes", node], &Vec::from_iter(verdicts.iter().map(arm)))
        }
        Dialect::Ir => add_items(&graph.source, root, "rules", &Vec::from_iter(verdicts.iter().map(rule))),
        Dialect::AgentLoom => None,
    }
}

/// Gives the node at this place a key of its kind that it does not have yet.
pub fn configure(graph: &Graph, root: &Node, node: NodeId, key: &str, value: &Value) -> Option<Edit> {
    let (declaration, path) = match graph.dialect {
        Dialect::Authoring => (&root.get("nodes")?.entries().get(node)?.value, &[][..]),
        Dialect::Ir => (root.get("nodes")?.items().get(node)?, &["config"][..]),
        Dialect::AgentLoom => (root.get("steps")?.items().get(node)?, &[][..]),
    };
    add_entries(&graph.source, declaration, path, &[entry(key, value)])
}

fn entry(key: &str, value: &Value) -> String {
    format!("{}: {}", inline_yaml(&key.into()), inline_yaml(value))
}
