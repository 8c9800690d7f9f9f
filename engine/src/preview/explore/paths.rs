//! The result of a search: the situations that runs can be in, and the moves between them.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::values::Var;
use crate::graph::{NodeId, RuleId};
use crate::machine::{Standing, Transition};
use crate::value::Value;

/// A situation between two rounds. Runs begin in the first.
pub(crate) type StateId = usize;
/// A place in [`Paths::moves`].
pub(crate) type MoveId = usize;

#[derive(Default)]
pub(crate) struct Paths {
    /// In the order of their states, which is that of their distance from the start.
    pub(crate) moves: Vec<Move>,
    /// Whether every run is a path here.
    pub(crate) is_exhaustive: bool,
    exits: Vec<Range<MoveId>>,
    /// By state: the last move of the best way there, and whether that way has a guess in it.
    arrivals: Vec<Option<(Option<MoveId>, bool)>>,
}

/// One way for a round to go.
pub(crate) struct Move {
    pub(crate) from: StateId,
    pub(crate) to: Next,
    pub(crate) visits: Vec<Visit>,
    /// Whether it only counts as possible because that could not be decided.
    pub(crate) is_guess: bool,
    /// Whether its nodes are the branches of a `parallel`.
    pub(crate) is_parallel: bool,
    pub(super) notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    State(StateId),
    Done,
    Failed,
    /// The search did not follow it.
    Unexplored,
    /// Two versions of a graph part ways.
    Diverged,
}

pub(crate) struct Visit {
    pub(crate) node: NodeId,
    /// The rule that routed.
    pub(crate) rule: Option<RuleId>,
    pub(crate) matching: Vec<Standing>,
    pub(crate) transition: Transition,
    /// The verdict that its rules saw, if it could be no other.
    pub(crate) verdict: Option<Value>,
}

/// What a witness must know of a move.
pub(super) enum Note {
    /// The variable, or with `None` every field, now holds this output.
    Gave(Giver, Option<Var>),
    Copied {
        from: Var,
        to: Var,
    },
    /// So far, this will do as the value that the variable was last given.
    Is(Var, Value),
    /// The whole fixture, such as a failure.
    Fixture(Giver, Value),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Giver {
    pub(super) node: NodeId,
    /// Whether it is not the node, but the question of a rule that fired after it.
    pub(super) is_question: bool,
}

impl Paths {
    pub(super) fn new(moves: Vec<Move>, states: usize, is_exhaustive: bool) -> Self {
        let mut exits = vec![0..0; states];
        for (id, step) in moves.iter().enumerate() {
            let range = &mut exits[step.from];
            *range = if range.start == range.end { id } else { range.start }..id + 1;
        }
        let mut paths = Self { moves, is_exhaustive, exits, arrivals: vec![None; states] };
        paths.find_arrivals();
        paths
    }

    /// The shortest way with no guess, or else some way.
    fn find_arrivals(&mut self) {
        let mut order =
            Vec::from_iter(self.arrivals.first_mut().map(|start| *start = Some((None, false))).map(|()| 0));
        for allows_guesses in [false, true] {
            let mut next = 0;
            while let Some(&state) = order.get(next) {
                for id in self.exits[state].clone().filter(|id| allows_guesses || !self.moves[*id].is_guess) {
                    if let Some(to) = self.moves[id].state().filter(|to| self.arrivals[*to].is_none()) {
                        self.arrivals[to] = Some((Some(id), allows_guesses));
                        order.push(to);
                    }
                }
                next += 1;
            }
        }
    }

    pub(crate) fn states(&self) -> usize {
        self.exits.len()
    }

    pub(crate) fn exits(&self, state: StateId) -> Range<MoveId> {
        self.exits.get(state).cloned().unwrap_or_default()
    }

    /// By state, the moves that lead to it.
    pub(crate) fn entries(&self) -> Vec<Vec<MoveId>> {
        let mut entries = vec![Vec::new(); self.states()];
        for (id, step) in self.moves.iter().enumerate() {
            step.state().into_iter().for_each(|to| entries[to].push(id));
        }
        entries
    }

    pub(crate) fn visits(&self) -> impl Iterator<Item = (MoveId, &Visit)> {
        self.moves.iter().enumerate().flat_map(|(id, step)| step.visits.iter().map(move |visit| (id, visit)))
    }

    /// Whether a run can make this move with no guess, there or on the way.
    pub(crate) fn is_certain(&self, id: MoveId) -> bool {
        !self.moves[id].is_guess && matches!(self.arrivals[self.moves[id].from], Some((_, false)))
    }

    /// The best way from the start through `last`.
    pub(crate) fn way_through(&self, last: MoveId) -> Vec<MoveId> {
        let before = |id: &MoveId| self.arrivals[self.moves[*id].from]?.0;
        let mut way: Vec<_> = std::iter::successors(Some(last), before).collect();
        way.reverse();
        way
    }

    /// The best ways form a tree. By state, a range that holds the ranges of the states below it.
    pub(crate) fn subtrees(&self) -> Vec<Range<usize>> {
        let mut next_states = vec![Vec::new(); self.states()];
        for (state, arrival) in self.arrivals.iter().enumerate() {
            if let Some((Some(id), _)) = arrival {
                next_states[self.moves[*id].from].push(state);
            }
        }
        let (mut ranges, mut way, mut entered) = (vec![0..0; self.states()], vec![0], 1);
        while let Some(&state) = way.last() {
            if let Some(next) = next_states[state].pop() {
                ranges[next].start = entered;
                entered += 1;
                way.push(next);
            } else {
                ranges[state].end = entered;
                way.pop();
            }
        }
        ranges
    }

    /// The shortest way from `start` to a goal. `judge` carries a mark along each way, such as what it has seen.
    pub(crate) fn find<M: Copy + Eq + std::hash::Hash>(
        &self,
        start: StateId,
        mark: M,
        mut judge: impl FnMut(M, &Move) -> Lead<M>,
    ) -> Option<Vec<MoveId>> {
        let mut came_by = FxHashMap::from_iter([((start, mark), None)]);
        let mut pending = VecDeque::from([(start, mark)]);
        while let Some(here @ (state, mark)) = pending.pop_front() {
            for id in self.exits(state) {
                match (judge(mark, &self.moves[id]), self.moves[id].state()) {
                    (Lead::Goal, _) => {
                        let back = std::iter::successors(Some((id, here)), |(_, from)| came_by[from]);
                        let mut way: Vec<_> = back.map(|(id, _)| id).collect();
                        way.reverse();
                        return Some(way);
                    }
                    (Lead::On(mark), Some(to)) if !came_by.contains_key(&(to, mark)) => {
                        came_by.insert((to, mark), Some((id, here)));
                        pending.push_back((to, mark));
                    }
                    _ => {}
                }
            }
        }
        None
    }
}

/// Where a move leads someone who looks for a way.
pub(crate) enum Lead<M> {
    Goal,
    On(M),
    Nowhere,
}

impl Move {
    pub(crate) fn state(&self) -> Option<StateId> {
        if let Next::State(state) = self.to { Some(state) } else { None }
    }

    pub(crate) fn has_failure(&self) -> bool {
        self.visits.iter().any(|visit| visit.transition == Transition::Fail)
    }

    pub(crate) fn runs(&self, node: NodeId) -> bool {
        self.visits.iter().any(|visit| visit.node == node)
    }
}

impl Visit {
    /// Whether the run went on to the next declared node, or ended for want of one.
    pub(crate) fn falls_through(&self) -> bool {
        self.rule.is_none() && self.transition == Transition::Continue
    }

    /// The rule that routed, and those that matched and do not route.
    pub(crate) fn fired(&self) -> impl Iterator<Item = RuleId> {
        let acted = self.matching.iter().filter(|standing| standing.precedence.is_none());
        self.rule.into_iter().chain(acted.map(|standing| standing.rule.0))
    }
}
