//! Which nodes can run and which rules can fire, and where that was seen.

use super::model::Model;
use super::paths::{MoveId, Paths};
use super::play::Extent;
use super::search::{Budget, Mode, search};
use super::slice::Slicer;
use crate::graph::{Flow, Graph, Layers, NodeId};

/// Whether a node runs, or a rule fires.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Unknown,
    Never,
    /// In this move of this search.
    At(usize, MoveId),
}

pub(super) struct Found {
    /// The first is of the whole graph, and the others of slices.
    pub(super) searches: Vec<Paths>,
    /// By node.
    pub(super) runs: Vec<Reach>,
    /// By rule.
    pub(super) fires: Vec<Reach>,
}

impl Found {
    pub(super) fn by_searching(model: &Model, mut budget: Budget) -> Self {
        let graph = model.graph();
        let [runs, fires] = [graph.nodes.len(), graph.rules.len()].map(|count| vec![Reach::Unknown; count]);
        let mut found = Self { searches: Vec::new(), runs, fires };
        found.add(graph, search(model, &Extent::default(), Mode::Survey, &mut budget), 0..graph.nodes.len());
        if let Flow::Layers(layers) = &graph.flow {
            found.settle_the_rest(model, layers, &mut budget);
        }
        found
    }

    /// Takes in a search of `nodes`.
    fn add(&mut self, graph: &Graph, paths: Paths, nodes: impl Iterator<Item = NodeId>) {
        let index = self.searches.len();
        self.searches.push(paths);
        let (searches, paths) = (&self.searches, &self.searches[index]);
        for (id, visit) in paths.visits() {
            let note = |reach: &mut Reach| match *reach {
                Reach::At(search, best) if searches[search].is_certain(best) || !paths.is_certain(id) => {}
                _ => *reach = Reach::At(index, id),
            };
            note(&mut self.runs[visit.node]);
            visit.fired().for_each(|rule| note(&mut self.fires[rule]));
        }
        if paths.is_exhaustive {
            nodes.for_each(|node| self.rule_out(graph, node));
            // No search of a slice follows, and a rule may be at no node at all.
            self.fires.iter_mut().filter(|_| index == 0).for_each(Reach::close);
        }
    }

    fn rule_out(&mut self, graph: &Graph, node: NodeId) {
        self.runs[node].close();
        graph.rules_at(node).for_each(|rule| self.fires[rule].close());
    }

    /// What a survey of a workflow has not seen is looked for in the steps that bear on it.
    fn settle_the_rest(&mut self, model: &Model, layers: &Layers, budget: &mut Budget) {
        let (graph, slicer) = (model.graph(), std::cell::LazyCell::new(|| Slicer::new(model, layers)));
        for &node in layers.layers.iter().flatten() {
            let dependencies = &layers.dependencies[node];
            let is_open = |rule| self.fires[rule] == Reach::Unknown;
            if self.runs[node] != Reach::Unknown && !graph.rules_at(node).any(is_open) {
                continue;
            }
            if !dependencies.is_empty() && dependencies.iter().all(|it| self.runs[*it] == Reach::Never) {
                self.rule_out(graph, node);
            } else if !budget.is_spent() {
                let extent = slicer.around(&[node]);
                let paths = search(model, &extent, Mode::Exhaust, budget);
                self.add(graph, paths, extent.slice.iter().flat_map(|slice| slice.iter().flatten()).copied());
            }
        }
    }
}

impl Reach {
    fn close(&mut self) {
        if *self == Self::Unknown {
            *self = Self::Never;
        }
    }
}
