//! Nodes grouped by their longest distance from a node that depends on nothing.

use rustc_hash::FxHashSet;

use super::{Graph, NodeId};

#[derive(Debug, Default)]
pub struct Layers {
    /// Each in declared order. Nodes in or behind a cycle are in none.
    pub layers: Vec<Vec<NodeId>>,
    pub dependencies: Vec<Vec<NodeId>>,
    pub dependents: Vec<Vec<NodeId>>,
    /// By node; `usize::MAX` if it is in no layer.
    pub depth: Vec<usize>,
    /// Whether the dependents of a failed node still run.
    pub continues_after_failure: bool,
}

impl Layers {
    pub(crate) fn of(graph: &Graph, continues_after_failure: bool) -> Self {
        let resolve =
            |node: &super::Node| node.depends_on.iter().filter_map(|name| graph.node_id(name)).collect();
        let dependencies: Vec<Vec<NodeId>> = graph.nodes.iter().map(resolve).collect();
        let mut dependents = vec![Vec::new(); graph.nodes.len()];
        for (node, earlier) in dependencies.iter().enumerate() {
            earlier.iter().for_each(|dependency| dependents[*dependency].push(node));
        }
        let mut waits: Vec<usize> = dependencies.iter().map(Vec::len).collect();
        let (mut layers, mut depth) = (Vec::new(), vec![usize::MAX; graph.nodes.len()]);
        let mut ready: Vec<NodeId> = (0..waits.len()).filter(|node| waits[*node] == 0).collect();
        while !ready.is_empty() {
            let mut next = Vec::new();
            for node in &ready {
                depth[*node] = layers.len();
                for dependent in &dependents[*node] {
                    waits[*dependent] -= 1;
                    next.extend((waits[*dependent] == 0).then_some(*dependent));
                }
            }
            next.sort_unstable();
            layers.push(std::mem::replace(&mut ready, next));
        }
        Self { layers, dependencies, dependents, depth, continues_after_failure }
    }

    /// One cycle, if there is any, from its first declared node; each depends on the next.
    pub(crate) fn cycle(&self) -> Option<Vec<NodeId>> {
        let is_stuck = |node: &NodeId| self.depth[*node] == usize::MAX;
        let mut path = indexmap::IndexSet::new();
        let mut node = (0..self.depth.len()).find(is_stuck)?;
        while path.insert(node) {
            node = self.dependencies[node].iter().copied().find(is_stuck)?;
        }
        let mut cycle: Vec<_> = path.into_iter().skip_while(|earlier| *earlier != node).collect();
        let first = (0..cycle.len()).min_by_key(|at| cycle[*at])?;
        cycle.rotate_left(first);
        Some(cycle)
    }

    /// Whether `node` depends on `ancestor`, directly or not.
    pub fn descends(&self, node: NodeId, ancestor: NodeId) -> bool {
        self.ancestors([node], self.depth[ancestor]).contains(&ancestor)
    }

    /// What `nodes` depend on, directly or not, in the layers from `first_layer` on.
    pub fn ancestors(
        &self,
        nodes: impl IntoIterator<Item = NodeId>,
        first_layer: usize,
    ) -> FxHashSet<NodeId> {
        let (mut pending, mut found) = (Vec::from_iter(nodes), FxHashSet::default());
        while let Some(next) = pending.pop() {
            let earlier = self.dependencies[next].iter().copied();
            pending.extend(earlier.filter(|node| self.depth[*node] >= first_layer && found.insert(*node)));
        }
        found
    }
}
