//! What the flow lints look at, and how they show a path.

use std::cell::OnceCell;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::edges::own_rules;
use crate::catalog::{Origin, Port};
use crate::check::Subject;
use crate::diagnostic::{Diagnostic, Name, trail};
use crate::graph::{Action, Flow, Graph, Layers, Node, NodeId, RuleId};
use crate::preview::explore::{Exploration, Move, MoveId, Paths, Visit};
use crate::value::{Str, Value};

/// A longer path is shown with its middle left out.
const NODES_SHOWN: usize = 8;

pub(super) struct Survey<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub(super) graph: &'a Graph,
    pub(super) exploration: &'a Exploration<'a>,
    pub(super) paths: &'a Paths,
    /// The rules that wait for a value which never comes. That is reported already.
    pub(super) mistaken: FxHashSet<RuleId>,
    /// By node, nearest to the start first.
    visits: Vec<Vec<(MoveId, &'a Visit)>>,
    entries: OnceCell<Vec<Vec<MoveId>>>,
    subtrees: OnceCell<Vec<Range<usize>>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(subject: &'a Subject, exploration: &'a Exploration) -> Self {
        let (graph, paths) = (subject.graph, exploration.paths());
        let mut visits = vec![Vec::new(); graph.nodes.len()];
        paths.visits().for_each(|(id, visit)| visits[visit.node].push((id, visit)));
        Self {
            subject,
            graph,
            exploration,
            paths,
            mistaken: FxHashSet::default(),
            visits,
            entries: OnceCell::new(),
            subtrees: OnceCell::new(),
        }
    }

    pub(super) fn nodes(&self) -> Range<NodeId> {
        0..self.graph.nodes.len()
    }

    pub(super) fn name(&self, node: NodeId) -> &'a Name {
        &self.graph.nodes[node].id
    }

    pub(super) fn layers(&self) -> Option<&'a Layers> {
        if let Flow::Layers(layers) = &self.graph.flow { Some(layers) } else { None }
    }

    pub(super) fn visits(&self, node: NodeId) -> impl Iterator<Item = (MoveId, &'a Visit)> + Clone {
        self.visits[node].iter().copied()
    }

    /// The visits that runs make with no guess on the way.
    pub(super) fn certain_visits(&self, node: NodeId) -> impl Iterator<Item = (MoveId, &'a Visit)> + Clone {
        self.visits(node).filter(|(id, _)| self.paths.is_certain(*id))
    }

    /// By state, the moves that lead to it.
    pub(super) fn entries(&self) -> &[Vec<MoveId>] {
        self.entries.get_or_init(|| self.paths.entries())
    }

    /// Whether the best way to `later` leads through the first visit of `earlier`. It takes no search.
    pub(super) fn is_on_the_way(&self, earlier: NodeId, later: NodeId) -> bool {
        let first_move = |node| self.visits(node).next().map(|(id, _)| &self.paths.moves[id]);
        let subtrees = self.subtrees.get_or_init(|| self.paths.subtrees());
        let states = first_move(earlier).and_then(Move::state).zip(first_move(later).map(|step| step.from));
        states.is_some_and(|(after, before)| subtrees[after].contains(&subtrees[before].start))
    }

    pub(super) fn has_mistaken_rule(&self, node: NodeId) -> bool {
        self.graph.rules_at(node).any(|rule| self.mistaken.contains(&rule))
    }

    /// Whether `rule` never fires after `node`, and is not just a default after cases that cover everything.
    pub(super) fn is_dead(&self, rule: RuleId, node: NodeId) -> bool {
        let rules = &self.graph.rules;
        let is_case = |id: &RuleId| self.exploration.can_fire(*id) && !rules[*id].when.tests_only_the_node();
        let is_a_safety_net = || {
            rules[rule].when.tests_only_the_node()
                && rules[rule].precedence().is_some()
                && self.graph.rules_at(node).filter(is_case).count() > 1
        };
        !self.exploration.can_fire(rule) && !is_a_safety_net()
    }

    /// The rules of `node` that never send a run anywhere. Each is reported, so what follows from it is not.
    pub(super) fn idle_rules(&self, node: NodeId) -> impl Iterator<Item = RuleId> {
        let is_idle =
            move |rule: &RuleId| self.is_dead(*rule, node) || self.graph.rules[*rule].actions.is_empty();
        own_rules(self.graph, node).filter(is_idle)
    }

    /// The verdicts that the rules of `node` can see, if those are a known few.
    pub(super) fn verdicts_at(&self, node: NodeId) -> Option<IndexSet<Str>> {
        self.paths.is_exhaustive.then_some(())?;
        self.visits(node).map(|(_, visit)| Some(visit.verdict.as_ref()?.to_text())).collect()
    }

    /// The one node that `rule` goes to, as written and as found.
    pub(super) fn target(&self, rule: RuleId) -> Option<(&'a Name, NodeId)> {
        match self.graph.rules[rule].route()? {
            Action::Goto(target) | Action::Retry { target, .. } => {
                Some((target, self.graph.node_id(target)?))
            }
            _ => None,
        }
    }

    /// Whether the move falls through from `node`, which is no parallel branch, to the next one.
    pub(super) fn falls_on(&self, id: MoveId, visit: &Visit) -> bool {
        let step = &self.paths.moves[id];
        self.layers().is_none() && visit.falls_through() && !step.is_parallel && step.state().is_some()
    }

    /// `finding` with the witness of a run that goes this way, if one does, and its path as far as `end`.
    pub(super) fn along(&self, way: &[MoveId], end: NodeId, mut finding: Diagnostic) -> Option<Diagnostic> {
        let witness = self.exploration.example(way)?.witness;
        // An open state takes anything from a parent, but a person's input is converted to its field's type.
        let can_be_given = |(field, value): (&Str, &Value)| self.graph.state.input_type(field).admits(value);
        witness.inputs.iter().all(can_be_given).then_some(())?;
        finding.witness = Some(witness.into());
        let (last, earlier) = way.split_last()?;
        let nodes = |id: &MoveId| self.paths.moves[*id].visits.iter().map(|visit| visit.node);
        let mut path: Vec<NodeId> = earlier.iter().flat_map(nodes).collect();
        path.extend(nodes(last).filter(|_| !self.paths.moves[*last].runs(end)).chain([end]));
        finding.message += &format!(" (path: {})", self.spell(&path));
        Some(finding)
    }

    /// As [`Self::along`], by the shortest way through `last`.
    pub(super) fn through(&self, last: MoveId, end: NodeId, finding: Diagnostic) -> Option<Diagnostic> {
        self.along(&self.paths.way_through(last), end, finding)
    }

    /// For what holds on every path to `node`: any one of them shows it, and it is so without one too.
    pub(super) fn at(&self, node: NodeId, finding: Diagnostic) -> Diagnostic {
        let first = self.certain_visits(node).next();
        first.and_then(|(id, _)| self.through(id, node, finding.clone())).unwrap_or(finding)
    }

    /// `a → b → … → z`
    pub(super) fn spell(&self, path: &[NodeId]) -> String {
        trail(path.iter().map(|node| self.name(*node).as_str()), NODES_SHOWN)
    }
}

/// What `node` writes, less the fields that its subgraph only hands back as it got them.
pub(super) fn own_writes(node: &Node) -> impl Iterator<Item = &Port> {
    node.ports.writes.iter().filter(|port| {
        let child = node.child.as_ref().filter(|_| port.origin == Origin::Fixed);
        child.is_none_or(|child| child.nodes.iter().any(|inner| inner.ports.writes_field(&port.field)))
    })
}
