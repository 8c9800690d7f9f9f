//! A graph, with what the graphs around it hand in.

use std::collections::BTreeSet;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::catalog::Toolbox;
use crate::graph::{Graph, Node, Openness};

/// What a lint looks at.
pub(super) struct Subject<'a> {
    pub(super) graph: &'a Graph,
    /// Whether it is a subgraph, whose final state a parent may read.
    pub(super) has_parent: bool,
    /// The graphs whose fields this one can see as well, because it works on their state or a copy.
    pub(super) around: Vec<&'a Graph>,
    /// The fields that its parents pass in besides.
    pub(super) given: BTreeSet<&'a str>,
    pub(super) toolbox: &'a Toolbox,
}

impl<'a> Subject<'a> {
    /// One for each of `graphs`, which are a graph and all its subgraphs, parents first.
    pub(super) fn all(graphs: &[&'a Graph], toolbox: &'a Toolbox) -> Vec<Self> {
        let alone =
            |graph| Self { graph, has_parent: false, around: Vec::new(), given: BTreeSet::new(), toolbox };
        let mut subjects: Vec<_> = graphs.iter().copied().map(alone).collect();
        let places: FxHashMap<*const Graph, usize> =
            graphs.iter().enumerate().map(|(at, graph)| (ptr::from_ref(*graph), at)).collect();
        for (at, parent) in graphs.iter().enumerate() {
            for (node, child) in parent.nodes.iter().filter_map(|node| Some((node, node.child.as_ref()?))) {
                if let Ok([parent, child]) = subjects.get_disjoint_mut([at, places[&Arc::as_ptr(child)]]) {
                    child.take_from(parent, node);
                }
            }
        }
        subjects
    }

    /// Notes what `parent` hands in when its `node` runs this graph.
    fn take_from(&mut self, parent: &Self, node: &'a Node) {
        self.has_parent = true;
        let named = ["input", "inputs"].into_iter().flat_map(|key| node.config.get(key).members());
        self.given.extend(named.map(|member| member.key.as_str()));
        let is_isolated = node.config.get("isolated_state").flag() == Some(true);
        if node.passes_whole_state() {
            for graph in parent.around.iter().copied().chain([parent.graph]) {
                if !self.around.iter().any(|known| ptr::eq(*known, graph)) {
                    self.around.push(graph);
                }
            }
            self.given.extend(&parent.given);
        } else if !is_isolated {
            let may_hold = |name: &&str| parent.graph.state.may_hold(name) || parent.may_be_handed(name);
            self.given.extend(self.graph.state.names().filter(may_hold));
        }
    }

    /// Whether a parent may have given `field` a value before this graph starts.
    pub(super) fn may_be_handed(&self, field: &str) -> bool {
        let has_it = |graph: &&Graph| {
            graph.state.openness == Openness::Unknown || fields_of(graph).any(|name| name == field)
        };
        self.given.contains(field) || self.around.iter().any(has_it)
    }
}

/// In an open state, a field exists once a step writes it.
pub(super) fn fields_of(graph: &Graph) -> impl Iterator<Item = &str> {
    let nodes = graph.nodes.iter().filter(|_| graph.state.openness == Openness::Open);
    let written =
        nodes.flat_map(|node| node.ports.writes.iter().map(|port| port.field.as_str()).chain(["steps"]));
    graph.state.names().chain(written)
}
