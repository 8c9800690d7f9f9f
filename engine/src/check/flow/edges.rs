//! The ways from node to node that a file names, whether or not a run takes them.

use crate::graph::{Action, Flow, Graph, NodeId, RuleId, timeout_target};

/// Where the run could go from `node`.
pub(super) fn followers(graph: &Graph, node: NodeId) -> Vec<NodeId> {
    if let Flow::Layers(layers) = &graph.flow {
        return layers.dependents[node].clone();
    }
    let always_routes = own_rules(graph, node)
        .any(|rule| graph.rules[rule].route().is_some() && graph.rules[rule].when.tests_only_the_node());
    let next = Some(node + 1).filter(|next| !always_routes && *next < graph.nodes.len());
    let block = graph.block_at(node).into_iter().flat_map(|block| block.targets.iter().chain(&block.join));
    let named =
        block.cloned().chain(graph.nodes[node].timeout_target()).filter_map(|name| graph.node_id(&name));
    let routed = graph.rules_at(node).flat_map(|rule| targets(graph, rule));
    next.into_iter().chain(named).chain(routed).collect()
}

pub(super) fn targets(graph: &Graph, rule: RuleId) -> Vec<NodeId> {
    let names = graph.rules[rule].actions.iter().flat_map(|action| match action {
        Action::Goto(target) | Action::Retry { target, .. } => vec![target.clone()],
        Action::Parallel(parallel) => parallel.targets.iter().chain(&parallel.join).cloned().collect(),
        Action::Interrupt(question) => Vec::from_iter(timeout_target(question)),
        _ => Vec::new(),
    });
    names.filter_map(|name| graph.node_id(&name)).collect()
}

/// The rules that name `node`, without those that are tried after every node.
pub(super) fn own_rules(graph: &Graph, node: NodeId) -> impl Iterator<Item = RuleId> {
    graph.rules_at(node).filter(|rule| graph.is_anchored(*rule))
}

/// Takes `pending` and the nodes behind them out of `left`, and gives those that were in it.
pub(super) fn claim(graph: &Graph, left: &mut [bool], mut pending: Vec<NodeId>) -> Vec<NodeId> {
    let mut claimed = Vec::new();
    while let Some(node) = pending.pop() {
        if std::mem::take(&mut left[node]) {
            claimed.push(node);
            pending.extend(followers(graph, node).into_iter().rev());
        }
    }
    claimed
}
