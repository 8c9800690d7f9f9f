//! The vertices and edges that the steps of a run went through.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Diagram, Edge, EdgeKind, Role};
use crate::machine::{Step, Transition};

/// A footprint for each step. The default is that of no run at all.
#[derive(Default)]
pub struct Trail {
    pub(super) footprints: Vec<Footprint>,
    vertices: FxHashSet<usize>,
    edges: FxHashSet<usize>,
}

#[derive(Default, Serialize)]
pub(super) struct Footprint {
    /// `None` inside a folded subgraph, and for a node that the graph no longer has.
    pub(super) vertex: Option<usize>,
    /// Those by which the run left it, and for a first node those from the start.
    pub(super) edges: Vec<usize>,
}

impl Trail {
    pub(super) fn has_vertex(&self, vertex: usize) -> bool {
        self.vertices.contains(&vertex)
    }

    pub(super) fn has_edge(&self, edge: usize) -> bool {
        self.edges.contains(&edge)
    }
}

impl Diagram<'_> {
    pub fn follow(&self, steps: &[Step]) -> Trail {
        let nodes = self.vertices.iter().enumerate().rev().filter(|(_, vertex)| vertex.node().is_some());
        let by_path: FxHashMap<_, _> = nodes.map(|(id, vertex)| (&vertex.path, id)).collect();
        let mut exits = vec![Vec::new(); self.vertices.len()];
        for (id, edge) in self.edges.iter().enumerate() {
            // A rule for any node is looked up with the start of its level.
            let from = &self.vertices[edge.from];
            let is_anywhere = matches!(from.role, Role::Anywhere);
            exits[if is_anywhere { self.levels[from.level].vertices.start } else { edge.from }].push(id);
        }
        let ran = steps.iter().filter_map(|step| by_path.get(&step.node).copied()).collect();
        let (branches, begun) = Default::default();
        let mut walker = Walker { diagram: self, exits, ran, branches, begun };
        let footprint = |step: &Step| by_path.get(&step.node).map(|vertex| walker.step(*vertex, step));
        let footprints: Vec<Footprint> = steps.iter().map(footprint).map(Option::unwrap_or_default).collect();
        let edges: FxHashSet<_> = footprints.iter().flat_map(|it| it.edges.iter().copied()).collect();
        let ends = edges.iter().flat_map(|edge| [self.edges[*edge].from, self.edges[*edge].to]);
        let marks = ends.filter(|vertex| self.vertices[*vertex].node().is_none());
        Trail { vertices: marks.chain(walker.ran).collect(), footprints, edges }
    }
}

struct Walker<'a> {
    diagram: &'a Diagram<'a>,
    exits: Vec<Vec<usize>>,
    ran: FxHashSet<usize>,
    /// The branches that a fork has started and that have not finished.
    branches: FxHashSet<usize>,
    begun: FxHashSet<usize>,
}

impl Walker<'_> {
    fn step(&mut self, vertex: usize, step: &Step) -> Footprint {
        let diagram = self.diagram;
        let level = &diagram.levels[diagram.vertices[vertex].level];
        let (start, mut edges) = (level.vertices.start, Vec::new());
        if self.begun.insert(start) {
            self.take(start, |edge| edge.kind == EdgeKind::Order, &mut edges);
        }
        let is_branch = self.branches.remove(&vertex);
        if !is_branch {
            // Branches that lost a race have no step.
            self.branches.retain(|branch| !level.vertices.contains(branch));
        }
        let rule = step.rule.as_ref().and_then(|rule| level.graph.rule_id(rule));
        let is_by_rule = |edge: &Edge| rule.is_some_and(|rule| edge.rules.contains(&rule));
        let is_named = |edge: &Edge| step.to.contains(&diagram.vertices[edge.to].name);
        match step.transition {
            Transition::Interrupt | Transition::Cancel => {}
            Transition::Fail => self.take(vertex, |edge| edge.kind == EdgeKind::Order, &mut edges),
            _ if is_branch => self.take(vertex, |edge| edge.kind == EdgeKind::Parallel, &mut edges),
            Transition::Continue if rule.is_none() => self.take(
                vertex,
                |edge| matches!(edge.kind, EdgeKind::Order | EdgeKind::FallThrough),
                &mut edges,
            ),
            // A question timed out, or a fixture chose for a router.
            Transition::Goto if rule.is_none() => {
                self.take(vertex, |edge| edge.kind != EdgeKind::FallThrough && is_named(edge), &mut edges)
            }
            _ => [vertex, start].into_iter().for_each(|from| self.take(from, is_by_rule, &mut edges)),
        }
        Footprint { vertex: Some(vertex), edges }
    }

    /// Takes the edges from `from` that fit, and goes on through a fork.
    fn take(&mut self, from: usize, fits: impl Fn(&Edge) -> bool, taken: &mut Vec<usize>) {
        let diagram = self.diagram;
        for (id, edge) in self.exits[from].iter().map(|id| (*id, &diagram.edges[*id])).filter(|it| fits(it.1))
        {
            match diagram.vertices[edge.to].role {
                Role::Node(_) if edge.kind == EdgeKind::Order && !self.ran.contains(&edge.to) => continue,
                Role::Fork => {
                    self.branches.extend(self.exits[edge.to].iter().map(|id| diagram.edges[*id].to));
                    taken.extend(&self.exits[edge.to]);
                }
                _ => {}
            }
            taken.push(id);
        }
    }
}
