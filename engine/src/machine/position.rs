//! Taking a run up in the middle, from a state that is only supposed. This is how the explorer drives it.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use super::layered::Fate;
use super::{Command, Controls, Machine, Round};
use crate::graph::{Graph, NodeId, Parallel, RuleId, Strategy};
use crate::rules::Facts;
use crate::value::Map;

/// For each layer, the only nodes that take part in a run.
pub(crate) type Slice = Arc<[Vec<NodeId>]>;

/// Where a run stands before a round, apart from its state, facts and visits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Position<'g> {
    pub(crate) nodes: Vec<NodeId>,
    pub(crate) layer: usize,
    branches: Option<Branches<'g>>,
    fates: BTreeMap<NodeId, Fate>,
}

/// Compared by address.
#[derive(Clone, Copy)]
struct Branches<'g>(&'g Parallel);

/// What a resumed machine is told, in place of a history.
#[derive(Clone, Default)]
pub(crate) struct Supposition {
    /// The visits that rules see, this round's included.
    pub(crate) visits: Vec<(NodeId, u32)>,
    /// Rules that are not evaluated, with whether they match.
    pub(crate) guesses: Vec<(RuleId, bool)>,
    pub(crate) slice: Option<Slice>,
}

impl<'g> Machine<'g> {
    /// Where every run begins, unless there is nothing to run.
    pub(crate) fn first_position(graph: &'g Graph, slice: Option<Slice>) -> Option<Position<'g>> {
        let mut machine = Self::idle(graph, Map::default(), Controls::default());
        machine.supposition = Some(Supposition { slice, ..Supposition::default() });
        machine.enter_first();
        machine.into_position().map(|(position, _)| position)
    }

    pub(crate) fn resume(
        graph: &'g Graph,
        position: Position<'g>,
        state: Map,
        facts: Facts,
        supposition: Supposition,
    ) -> Self {
        let mut machine = Self::idle(graph, state, Controls { max_visits: u32::MAX, explain: false });
        let strategy = position.strategy();
        machine.command = Command::Run(Round { nodes: position.nodes, strategy, delay: Duration::ZERO });
        machine.branches = position.branches.map(|branches| branches.0);
        (machine.layer, machine.fates, machine.memory.facts) = (position.layer, position.fates, facts);
        machine.supposition = Some(supposition);
        machine
    }

    /// With the asserted facts. `None` unless a round is next.
    pub(crate) fn into_position(self) -> Option<(Position<'g>, Facts)> {
        let Command::Run(Round { nodes, .. }) = self.command else { return None };
        let branches = self.branches.map(Branches);
        Some((Position { nodes, layer: self.layer, branches, fates: self.fates }, self.memory.facts))
    }
}

impl Position<'_> {
    pub(crate) fn strategy(&self) -> Strategy {
        self.branches.map_or(Strategy::All, |branches| branches.0.strategy)
    }

    pub(crate) fn is_parallel(&self) -> bool {
        self.branches.is_some()
    }

    /// How many nodes it speaks of.
    pub(crate) fn size(&self) -> usize {
        self.nodes.len() + self.fates.len()
    }
}

impl Supposition {
    pub(crate) fn visits(&self, node: NodeId) -> u32 {
        self.visits.iter().find(|(counted, _)| *counted == node).map_or(0, |(_, count)| *count)
    }

    pub(crate) fn guess(&self, rule: RuleId) -> Option<bool> {
        self.guesses.iter().find(|(guessed, _)| *guessed == rule).map(|(_, matches)| *matches)
    }
}

impl PartialEq for Branches<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Branches<'_> {}

impl Hash for Branches<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
