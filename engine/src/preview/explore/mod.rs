//! Every way that a run can go, found by driving the real machine with every result that matters.
//!
//! The search errs on one side only: what it cannot decide counts as possible. So a "never" is
//! proved, and a "can" is claimed only with an [`Example`] that `simulate` has confirmed.

mod choices;
mod compare;
mod cover;
mod model;
mod paths;
mod play;
mod prove;
mod reach;
mod search;
mod slice;
mod values;
mod witness;

pub(super) use compare::{Comparison, compare};
pub(super) use cover::nest;
pub(crate) use paths::{Lead, Move, MoveId, Next, Paths, Visit};
pub use prove::Proof;
pub(crate) use values::{STEPS, path_of};
pub use witness::Example;
pub(super) use witness::{STEPS_BEYOND, replay};

use crate::graph::{Flow, Graph, NodeId, RuleId};
use crate::value::Value;
use model::{Gives, Model};
use reach::{Found, Reach};
use search::Budget;
use values::Solver;

/// The most results that are listed for one variable of a node.
const RESULTS: usize = 24;

/// How much work a search may take before it gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// While someone types.
    Quick,
    /// For a command that was asked to prove something.
    Thorough,
}

pub struct Exploration<'g> {
    model: Model<'g>,
    effort: Effort,
    found: Found,
}

pub fn explore(graph: &Graph, effort: Effort) -> Exploration<'_> {
    let model = Model::new(&[graph]);
    Exploration { found: Found::by_searching(&model, Budget::new(graph, effort)), model, effort }
}

impl<'g> Exploration<'g> {
    pub fn graph(&self) -> &'g Graph {
        self.model.graph()
    }

    /// Whether the budget was enough to tell of every node whether it runs, and of every rule whether it fires.
    pub fn is_complete(&self) -> bool {
        match self.graph().flow {
            Flow::Rules { .. } => self.paths().is_exhaustive,
            Flow::Layers(_) => {
                !self.found.runs.contains(&Reach::Unknown) && !self.found.fires.contains(&Reach::Unknown)
            }
        }
    }

    /// False only if no input and no result makes `node` run.
    pub fn can_run(&self, node: NodeId) -> bool {
        self.found.runs[node] != Reach::Never
    }

    /// False only if `rule` never routes or, for one that does not route, never matches.
    pub fn can_fire(&self, rule: RuleId) -> bool {
        self.found.fires[rule] != Reach::Never
    }

    /// A run in which `node` runs.
    pub fn example_of_node(&self, node: NodeId) -> Option<Example> {
        self.example_of(self.found.runs[node])
    }

    /// A run in which `rule` fires.
    pub fn example_of_rule(&self, rule: RuleId) -> Option<Example> {
        self.example_of(self.found.fires[rule])
    }

    /// Fixtures for `node` that conditions can tell apart, such as one for each of its labels.
    pub fn results(&self, node: NodeId) -> Vec<Value> {
        let (model, mut solver) = (&self.model, Solver::new(&self.model.probes));
        let (plan, mut results) = (&model.plans[0], indexmap::IndexSet::new());
        for write in &plan.results[node].writes {
            let values = match &write.gives {
                Gives::OneOf(values) => values.clone(),
                Gives::Any(domain) => {
                    let open = solver.anything(*domain, None);
                    let probes = plan.readings.iter().flat_map(|reading| &reading.probes);
                    let probes = probes.filter(|probe| model.probes[**probe].var == write.var).take(RESULTS);
                    let cases: Vec<_> =
                        probes.flat_map(|probe| solver.split(open, *probe).cases.clone()).collect();
                    cases.into_iter().map(|case| solver.get(case).example.clone()).collect()
                }
                Gives::Copy(_) | Gives::Choice | Gives::Status => Vec::new(),
            };
            let output = |value| model.output(&plan.graph.nodes[node], [(write.var, value)].into_iter());
            results.extend(values.into_iter().map(output));
        }
        results.into_iter().collect()
    }

    /// The fields that `rule` reads, in its condition or to assert them.
    pub(crate) fn fields_read_by(&self, rule: RuleId) -> impl Iterator<Item = &str> {
        let vars = self.model.plans[0].readings[rule].vars.iter();
        vars.filter_map(|var| Some(self.model.variables.path(*var)?.field.as_str()))
    }

    /// The search of the whole graph.
    pub(crate) fn paths(&self) -> &Paths {
        &self.found.searches[0]
    }

    /// A run that goes this way through [`Self::paths`].
    pub(crate) fn example(&self, way: &[MoveId]) -> Option<Example> {
        self.model.example(self.paths(), way)
    }

    fn example_of(&self, reach: Reach) -> Option<Example> {
        let Reach::At(search, id) = reach else { return None };
        self.model.example(&self.found.searches[search], &self.found.searches[search].way_through(id))
    }
}

#[cfg(test)]
pub(crate) mod tests;
