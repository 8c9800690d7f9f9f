//! Breadth first through the situations that runs can be in.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Effort;
use super::choices::Choices;
use super::model::Model;
use super::paths::{Move, Next, Paths, Visit};
use super::play::{Extent, Situation, play};
use super::values::Solver;
use crate::graph::{Flow, Graph, NodeId};

/// With more steps than this that can go several ways in one layer, a survey tries few combinations.
const COMBINED: usize = 4;
/// A survey follows so many steps in one layer, over all its situations, before it begins to leave some out.
const BREADTH: usize = 256;

/// Work that is left, in units of about one rule evaluated or one node run.
pub(super) struct Budget(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Exhaust,
    /// Where the branches of a workflow multiply, follow only those that show something new.
    Survey,
}

struct Search<'g> {
    situations: IndexSet<Situation<'g>, FxBuildHasher>,
    is_survey: bool,
    is_exhaustive: bool,
    /// For a survey: the steps followed in each layer, the nodes entered and the rules fired.
    breadths: FxHashMap<usize, usize>,
    entered: Vec<bool>,
    fired: Vec<bool>,
}

impl Budget {
    pub(super) fn new(graph: &Graph, effort: Effort) -> Self {
        let quick = 150_000 + 100 * (graph.nodes.len() + graph.rules.len());
        Self(if effort == Effort::Quick { quick } else { 20 * quick })
    }

    pub(super) fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

pub(super) fn search(model: &Model, extent: &Extent, mode: Mode, budget: &mut Budget) -> Paths {
    let graph = model.graph();
    let first = match Situation::first(model, extent) {
        Ok(first) => first,
        Err(to) => {
            let only = Move {
                from: 0,
                to,
                visits: Vec::new(),
                is_guess: false,
                is_parallel: false,
                notes: Vec::new(),
            };
            return Paths::new(vec![only], 1, true);
        }
    };
    let is_survey = mode == Mode::Survey && matches!(graph.flow, Flow::Layers(_));
    let marks = |count: usize| vec![false; if is_survey { count } else { 0 }];
    let mut search = Search {
        situations: IndexSet::from_iter([first]),
        is_survey,
        is_exhaustive: true,
        breadths: FxHashMap::default(),
        entered: marks(graph.nodes.len()),
        fired: marks(graph.rules.len()),
    };
    let (mut solver, mut moves, mut from) = (Solver::new(&model.probes), Vec::new(), 0);
    while from < search.situations.len() {
        let mut choices = search.choices(model, from);
        let is_parallel = search.situations[from].places[0].position.is_parallel();
        loop {
            if budget.is_spent() {
                return Paths::new(moves, search.situations.len(), false);
            }
            let played = play(model, extent, &mut solver, &mut choices, &search.situations[from]);
            budget.spend(played.work);
            let to = played.next.map_or_else(|end| end, |next| search.admit(next, &played.visits));
            moves.push(Move {
                from,
                to,
                visits: played.visits,
                is_guess: played.is_guess,
                is_parallel,
                notes: played.notes,
            });
            if !choices.advance() {
                break;
            }
        }
        from += 1;
    }
    Paths::new(moves, search.situations.len(), search.is_exhaustive)
}

impl<'g> Search<'g> {
    fn choices(&mut self, model: &Model, state: usize) -> Choices {
        let (plan, nodes) = (&model.plans[0], &self.situations[state].places[0].position.nodes);
        let can_fork = |node: &&NodeId| {
            let results = &plan.results[**node];
            let has_options = results.writes.iter().any(|write| write.gives.is_listed());
            results.may_fail || has_options || plan.graph.rules_at(**node).next().is_some()
        };
        let is_wide = self.is_survey && nodes.iter().filter(can_fork).count() > COMBINED;
        self.is_exhaustive &= !is_wide;
        Choices::new(if is_wide { nodes.len() } else { 1 })
    }

    fn admit(&mut self, next: Situation<'g>, visits: &[Visit]) -> Next {
        if self.is_survey && !self.is_worth_following(&next, visits) {
            self.is_exhaustive = false;
            return Next::Unexplored;
        }
        Next::State(self.situations.insert_full(next).0)
    }

    fn is_worth_following(&mut self, next: &Situation<'g>, visits: &[Visit]) -> bool {
        let position = &next.places[0].position;
        let mut is_new = false;
        for rule in visits.iter().flat_map(Visit::fired) {
            is_new |= !std::mem::replace(&mut self.fired[rule], true);
        }
        if self.situations.contains(next) {
            return true;
        }
        for node in &position.nodes {
            is_new |= !std::mem::replace(&mut self.entered[*node], true);
        }
        let breadth = self.breadths.entry(position.layer).or_default();
        let is_followed = is_new || *breadth == 0 || (self.is_exhaustive && *breadth < BREADTH);
        *breadth += if is_followed { position.nodes.len() } else { 0 };
        is_followed
    }
}
