//! What test and fixture files take beyond the names that a graph does.

use indexmap::{IndexMap, IndexSet};

use super::context::nodes;
use super::{Completion, Context};
use crate::catalog::{Effect, KindId, VERDICT};
use crate::ide::Category;
use crate::preview::{ANSWER_KEY, ERROR_KEY, TIMEOUT_KEY};
use crate::shape::{Role, Shape};

pub(super) fn keys(context: &Context) -> Option<Vec<Completion>> {
    match context.cursor.level()?.key_role()? {
        _ if context.file.is_graph() => None,
        Role::Node => Some(node_paths(context)),
        Role::Writes(_) => Some(outputs(context)),
        _ => None,
    }
}

pub(super) fn values(context: &Context, shape: &Shape) -> Option<Vec<Completion>> {
    let level = context.cursor.level().filter(|_| !context.file.is_graph())?;
    match (shape, context.node) {
        (Shape::Text(Role::Node), _) => Some(node_paths(context)),
        (_, Some(node)) if level.key_role() == Some(Role::Node) && node.kind.effect == Effect::Person => {
            let has_choices = !node.ports.verdicts.is_empty();
            Some(if has_choices {
                context.labels()
            } else {
                Completion::each(["approved", "rejected"], Category::Keyword)
            })
        }
        (_, Some(node)) if level.key_role() == Some(Role::Node) && node.kind.id == KindId::Router => {
            let conditions = node.config.get("conditions").items().iter().map(|it| it.get("target"));
            let targets = conditions.chain([node.config.get("default")]).filter_map(|it| it.as_str());
            Some(Completion::each(targets.collect::<IndexSet<_>>(), Category::Node))
        }
        _ => [VERDICT, ANSWER_KEY].contains(&level.key).then(|| context.labels()),
    }
}

/// The graph's nodes, or those of the subgraph whose path is typed so far.
fn node_paths(context: &Context) -> Vec<Completion> {
    let typed = context.before();
    let prefix = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let graph = prefix
        .split_terminator('/')
        .try_fold(context.graph, |graph, name| graph.node(name)?.child.as_deref());
    let qualified = |node: Completion| Completion { label: format!("{prefix}{}", node.label).into(), ..node };
    graph.map(nodes).unwrap_or_default().into_iter().map(qualified).collect()
}

/// What the node writes, then the other fields, then the marks for a failure and an answer.
fn outputs(context: &Context) -> Vec<Completion> {
    let writes = context.node.iter().flat_map(|node| &node.ports.writes);
    let own = writes.map(|port| {
        Completion::new(port.field.text.clone(), Category::Field).with_detail(port.ty.to_string())
    });
    let mut items: IndexMap<_, _> =
        own.chain(context.fields()).map(|item| (item.label.clone(), item)).collect();
    let asks = context.node.is_some_and(|node| node.kind.effect == Effect::Person);
    for (key, doc, applies) in [
        (ERROR_KEY, "Makes the node fail with this message.", true),
        (ANSWER_KEY, "Answers the question with this value.", asks),
        (TIMEOUT_KEY, "Leaves the question unanswered until its time is up.", asks),
    ] {
        items.extend(applies.then(|| (key.into(), Completion::new(key, Category::Keyword).with_doc(doc))));
    }
    items.into_values().collect()
}
