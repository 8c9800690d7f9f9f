//! Proves a claim about every run, or finds a run that breaks it.

use super::search::{Budget, Mode, search};
use super::slice::Slicer;
use super::{Example, Exploration, Lead, Move, Next, Paths, explore};
use crate::diagnostic::Name;
use crate::graph::{Flow, Graph, NodeId};
use crate::machine::{Ending, Step};
use crate::preview::Trace;
use crate::preview::scenario::Claim;

#[derive(Debug)]
pub enum Proof {
    Holds,
    Refuted(Box<Example>),
    /// The budget ran out, or the only runs that might break it could not be made.
    Undecided,
}

/// A claim about nodes of the graph itself.
#[derive(Clone, Copy)]
enum Property {
    Visit { node: NodeId, before: Option<NodeId> },
    NeverBoth(NodeId, NodeId),
}

/// A node of the graph itself, and the rest of a path that goes on into its subgraph.
type Place<'a> = (NodeId, Option<&'a str>);

impl Exploration<'_> {
    pub fn prove(&self, claim: &Claim) -> Proof {
        let refutes = |example: &Example| is_broken_by(claim, self.graph(), &example.trace);
        let (first, second) = match claim {
            Claim::Visit { node, before } => (node, before.as_ref()),
            Claim::NeverBoth(first, second) => (first, Some(second)),
        };
        let (Some(first), Some(second)) =
            (self.place(first), second.map_or(Some(None), |it| self.place(it).map(Some)))
        else {
            return Proof::Undecided;
        };
        let is_nested = first.1.is_some() || second.is_some_and(|second| second.1.is_some());
        match self.prove_at(claim, first, second) {
            Proof::Holds => Proof::Holds,
            Proof::Refuted(example) if refutes(&example) => Proof::Refuted(example),
            _ if is_nested => self
                .cover()
                .into_iter()
                .find(refutes)
                .map_or(Proof::Undecided, |it| Proof::Refuted(it.into())),
            _ => Proof::Undecided,
        }
    }

    fn place<'a>(&self, path: &'a str) -> Option<Place<'a>> {
        let inside = || {
            path.split_once('/').and_then(|(outer, rest)| Some((self.graph().node_id(outer)?, Some(rest))))
        };
        self.graph().node_id(path).map(|node| (node, None)).or_else(inside)
    }

    /// What holds of a subgraph for any input holds of it inside this graph.
    fn prove_at(&self, claim: &Claim, (node, inner): Place, second: Option<Place>) -> Proof {
        let name = |path: &str| Name::new(path, Default::default());
        let holds_inside = |claim: Claim| {
            let child = self.graph().nodes[node].child.as_ref();
            child.is_some_and(|child| matches!(explore(child, self.effort).prove(&claim), Proof::Holds))
        };
        let holds = match (claim, inner, second) {
            (Claim::Visit { .. }, Some(inner), Some((other, Some(before)))) if other == node => {
                holds_inside(Claim::Visit { node: name(inner), before: Some(name(before)) })
            }
            (Claim::NeverBoth(..), Some(inner), Some((other, Some(second)))) if other == node => {
                !self.can_repeat(node) && holds_inside(Claim::NeverBoth(name(inner), name(second)))
            }
            (Claim::NeverBoth(..), _, Some((other, _))) => {
                return self.decide(Property::NeverBoth(node, other));
            }
            (_, Some(inner), _) if !holds_inside(Claim::Visit { node: name(inner), before: None }) => false,
            _ => return self.decide(Property::Visit { node, before: second.map(|(before, _)| before) }),
        };
        if holds { Proof::Holds } else { Proof::Undecided }
    }

    fn can_repeat(&self, node: NodeId) -> bool {
        let again = |has_run: bool, step: &Move| match step.runs(node) {
            true if has_run => Lead::Goal,
            runs => Lead::On(has_run || runs),
        };
        matches!(self.graph().flow, Flow::Rules { .. })
            && (!self.paths().is_exhaustive || self.paths().find(0, false, again).is_some())
    }

    fn decide(&self, property: Property) -> Proof {
        let (model, graph) = (&self.model, self.graph());
        let Flow::Layers(layers) = &graph.flow else { return self.decide_on(self.paths(), property) };
        if let refuted @ Proof::Refuted(_) = self.decide_on(self.paths(), property) {
            return refuted;
        }
        let slicer = Slicer::new(model, layers);
        let extent = match property {
            Property::NeverBoth(first, second) => slicer.around(&[first, second]),
            Property::Visit { node, before: None } => slicer.around(&[node]),
            Property::Visit { node, before: Some(before) } => {
                // A failure may skip `node` and not `before`.
                let (mut extent, awaited) = (slicer.around(&[node, before]), layers.ancestors([before], 0));
                extent.fallible = layers.ancestors([node], 0);
                extent.fallible.retain(|step| layers.continues_after_failure || !awaited.contains(step));
                extent
            }
        };
        self.decide_on(&search(model, &extent, Mode::Exhaust, &mut Budget::new(graph, self.effort)), property)
    }

    fn decide_on(&self, paths: &Paths, property: Property) -> Proof {
        // A workflow goes on after a failure, but does not end as done.
        let needs_success =
            matches!((property, &self.graph().flow), (Property::Visit { before: None, .. }, Flow::Layers(_)));
        let find = |allows_guesses: bool| {
            paths.find(0, [false; 2], |seen, step| {
                let is_void = (step.is_guess && !allows_guesses) || (needs_success && step.has_failure());
                if is_void { Lead::Nowhere } else { property.lead(seen, step) }
            })
        };
        match find(false).or_else(|| find(true)) {
            Some(way) if way.iter().any(|id| paths.moves[*id].is_guess) => Proof::Undecided,
            Some(way) => {
                self.model.example(paths, &way).map_or(Proof::Undecided, |it| Proof::Refuted(it.into()))
            }
            None if paths.is_exhaustive => Proof::Holds,
            None => Proof::Undecided,
        }
    }
}

impl Property {
    /// Whether `step` breaks it, on a way that has `seen` each of its nodes or not.
    fn lead(self, seen: [bool; 2], step: &Move) -> Lead<[bool; 2]> {
        match self {
            Self::Visit { before: Some(before), .. } if step.runs(before) => Lead::Goal,
            Self::Visit { node, .. } if step.runs(node) => Lead::Nowhere,
            Self::Visit { before: None, .. } if step.to == Next::Done => Lead::Goal,
            Self::Visit { .. } => Lead::On(seen),
            Self::NeverBoth(first, second) => {
                match [seen[0] || step.runs(first), seen[1] || step.runs(second)] {
                    [true, true] => Lead::Goal,
                    seen => Lead::On(seen),
                }
            }
        }
    }
}

pub(super) fn is_broken_by(claim: &Claim, graph: &Graph, trace: &Trace) -> bool {
    let first = |path: &Name| trace.steps.iter().position(|step| step.node == path.text);
    match claim {
        Claim::NeverBoth(one, other) => first(one).is_some() && first(other).is_some(),
        Claim::Visit { node, before: None } => trace.ending == Ending::Done && first(node).is_none(),
        Claim::Visit { node, before: Some(before) } => first(before).is_some_and(|start| {
            first(node).is_none_or(|at| at >= start || run_together(graph, &trace.steps, at, start))
        }),
    }
}

/// Whether two steps belong to one round, so that neither comes before the other.
fn run_together(graph: &Graph, steps: &[Step], earlier: usize, later: usize) -> bool {
    let node = |at: usize| graph.node_id(&steps[at].node);
    let Some((one, other)) = node(earlier).zip(node(later)) else { return false };
    match &graph.flow {
        Flow::Layers(layers) => layers.depth[one] == layers.depth[other],
        Flow::Rules { .. } => {
            steps[earlier..later].iter().all(|step| step.depth > 0 || !step.to.contains(&steps[later].node))
        }
    }
}
