//! Which variables a later condition may still read. Forgetting the others lets paths merge.

use super::{Gives, Plan};
use crate::graph::{Action, Flow, Graph, Layers, NodeId, Parallel, timeout_target};
use crate::machine::Position;
use crate::preview::explore::values::{Var, Variables};

/// Steps of the analysis for each node, past which nothing is forgotten.
const WORK_PER_NODE: usize = 2_000;

pub(crate) enum Liveness {
    /// By node, in order: the variables that are live before it runs.
    Before(Vec<Vec<Var>>),
    /// By variable: the last layer that reads it.
    Until(Vec<Option<usize>>),
    Everything,
}

/// The nodes that have to do with one variable.
#[derive(Clone, Default)]
struct Uses {
    /// Those that read it themselves.
    before: Vec<NodeId>,
    /// Those whose rules read it, after their own writes.
    after: Vec<NodeId>,
    writers: Vec<NodeId>,
}

impl Liveness {
    pub(super) fn of(plan: &Plan, variables: &Variables) -> Self {
        match &plan.graph.flow {
            Flow::Layers(layers) => Self::Until(last_readers(plan, layers, variables.len())),
            Flow::Rules { .. } => live_before(plan, variables).map_or(Self::Everything, Self::Before),
        }
    }

    pub(crate) fn is_live(&self, var: Var, position: &Position) -> bool {
        match self {
            Self::Before(live) => position.nodes.iter().any(|node| live[*node].binary_search(&var).is_ok()),
            Self::Until(last) => last[var] >= Some(position.layer),
            Self::Everything => true,
        }
    }
}

fn last_readers(plan: &Plan, layers: &Layers, count: usize) -> Vec<Option<usize>> {
    let mut last = vec![None; count];
    for node in layers.layers.iter().flatten() {
        for var in plan.graph.rules_at(*node).flat_map(|rule| &plan.readings[rule].vars) {
            last[*var] = Some(layers.depth[*node]);
        }
    }
    last
}

fn live_before(plan: &Plan, variables: &Variables) -> Option<Vec<Vec<Var>>> {
    let graph = plan.graph;
    let mut work = WORK_PER_NODE * graph.nodes.len();
    let mut uses = vec![Uses::default(); variables.len()];
    let mut predecessors = vec![Vec::new(); graph.nodes.len()];
    for (node, results) in plan.results.iter().enumerate() {
        for rule in graph.rules_at(node) {
            work = work.checked_sub(1)?;
            plan.readings[rule].vars.iter().for_each(|var| uses[*var].after.push(node));
            let answered = plan.answers.get(&rule).into_iter().flat_map(|answer| &answer.writes);
            answered.for_each(|write| uses[write.var].writers.push(node));
        }
        for write in &results.writes {
            uses[write.var].writers.push(node);
            if let Gives::Copy(source) = write.gives {
                uses[source].before.push(node);
            }
        }
        results.counter.into_iter().for_each(|var| uses[var].writers.push(node));
    }
    each_edge(graph, &mut |from, to| predecessors[to].push(from));
    let floors = floors(&predecessors);
    let mut live = vec![Vec::new(); graph.nodes.len()];
    for (var, uses) in uses.iter().enumerate() {
        // Until a node has touched a variable there is nothing to forget. Any rule may assert a fact.
        let touchers = uses.before.iter().chain(&uses.after).chain(&uses.writers);
        let is_value = variables.path(var).is_some();
        let lowest = touchers.map(|node| floors[*node]).min().filter(|_| is_value).unwrap_or_default();
        let keeps = |node: &NodeId| floors[*node] >= lowest && !(is_value && overwrites(plan, *node, var));
        let mut pending: Vec<_> =
            uses.before.iter().copied().chain(uses.after.iter().copied().filter(keeps)).collect();
        while let Some(node) = pending.pop() {
            work = work.checked_sub(1)?;
            if live[node].last() != Some(&var) {
                live[node].push(var);
                pending.extend(predecessors[node].iter().copied().filter(keeps));
            }
        }
    }
    Some(live)
}

fn overwrites(plan: &Plan, node: NodeId, var: Var) -> bool {
    let results = &plan.results[node];
    (results.is_opaque || results.writes.iter().any(|write| write.var == var && !write.is_optional))
        && plan.graph.nodes[node].timeout_target().is_none()
}

/// By node, the first declared node that it can lead to. Along a path, this never falls.
fn floors(predecessors: &[Vec<NodeId>]) -> Vec<NodeId> {
    let (mut floors, mut pending) = (vec![NodeId::MAX; predecessors.len()], Vec::new());
    for floor in 0..predecessors.len() {
        pending.push(floor);
        while let Some(node) = pending.pop() {
            if floors[node] == NodeId::MAX {
                floors[node] = floor;
                pending.extend(&predecessors[node]);
            }
        }
    }
    floors
}

/// Every way from one node to another that the file names, taken or not.
fn each_edge(graph: &Graph, edge: &mut impl FnMut(NodeId, NodeId)) {
    let mut enter = |from: NodeId, to: Option<NodeId>| {
        let Some(to) = to.filter(|to| *to < graph.nodes.len()) else { return };
        let branches = graph.block_at(to).into_iter().flat_map(|block| branches(graph, block));
        branches.chain([to]).for_each(|to| edge(from, to));
    };
    let mut parallels: Vec<&Parallel> = graph.blocks().iter().collect();
    for (id, node) in graph.nodes.iter().enumerate() {
        enter(id, Some(id + 1));
        enter(id, node.timeout_target().and_then(|target| graph.node_id(&target)));
        for action in graph.rules_at(id).flat_map(|rule| &graph.rules[rule].actions) {
            match action {
                Action::Goto(target) | Action::Retry { target, .. } => enter(id, graph.node_id(target)),
                Action::Interrupt(question) => {
                    enter(id, timeout_target(question).and_then(|it| graph.node_id(&it)))
                }
                Action::Parallel(parallel) => {
                    branches(graph, parallel).for_each(|branch| enter(id, Some(branch)));
                    parallels.push(parallel);
                }
                _ => {}
            }
        }
    }
    for parallel in parallels {
        let join = parallel.join.as_ref().and_then(|join| graph.node_id(join));
        branches(graph, parallel).for_each(|branch| enter(branch, join));
    }
}

fn branches<'a>(graph: &'a Graph, parallel: &'a Parallel) -> impl Iterator<Item = NodeId> + 'a {
    parallel.targets.iter().filter_map(|target| graph.node_id(target))
}
