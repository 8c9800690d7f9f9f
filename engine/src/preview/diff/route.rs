//! The way that a run went, in a form that two versions of a graph can be compared by.

use crate::graph::{Flow, Graph};
use crate::machine::{Status, Step};
use crate::preview::Trace;
use crate::value::Str;

#[derive(Clone, Debug)]
pub struct Route {
    /// The nodes that ran, one list for each round.
    pub rounds: Vec<Vec<Str>>,
    pub status: Status,
    pub error: Option<String>,
    /// By round, the rules that routed.
    rules: Vec<Vec<Str>>,
}

impl Route {
    /// The steps of a layer are sorted, since their order in the file means nothing.
    pub(super) fn of(graph: &Graph, trace: &Trace) -> Self {
        let outermost = |step: &Step| -> Str {
            if step.depth == 0 {
                step.node.clone()
            } else {
                step.node.split('/').next().unwrap_or_default().into()
            }
        };
        let layer = |step: &Step| match &graph.flow {
            Flow::Layers(layers) => graph.node_id(&outermost(step)).map(|node| layers.depth[node]),
            Flow::Rules { .. } => None,
        };
        let rounds = trace.steps.chunk_by(|a, b| layer(a).is_some() && layer(a) == layer(b)).map(|steps| {
            let mut steps: Vec<_> = steps.iter().collect();
            steps.sort_by_key(|step| outermost(step));
            let rules = steps.iter().filter_map(|step| step.rule.clone()).collect();
            (steps.iter().map(|step| step.node.clone()).collect(), rules)
        });
        let (rounds, rules) = rounds.unzip();
        Self { rounds, rules, status: trace.ending.status(), error: trace.ending.error().map(str::to_owned) }
    }

    /// The first round that differs, which is the number of rounds if only the endings do.
    pub(super) fn parts_from(&self, other: &Self) -> Option<usize> {
        let shared =
            self.rounds.iter().zip(&other.rounds).take_while(|(mine, theirs)| mine == theirs).count();
        (self.rounds != other.rounds || self.status != other.status).then_some(shared)
    }

    /// The nodes of a round, and none after the last.
    pub fn round(&self, round: usize) -> &[Str] {
        self.rounds.get(round).map_or(&[], Vec::as_slice)
    }

    /// The rules that led to this round.
    pub fn rules_before(&self, round: usize) -> &[Str] {
        round.checked_sub(1).and_then(|last| self.rules.get(last)).map_or(&[], Vec::as_slice)
    }
}
