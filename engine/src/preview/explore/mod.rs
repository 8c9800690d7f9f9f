//! Every way that a run can go, found by driving the real machine with every result that matters.
//!
//! The search errs on one side only: what it cannot decide counts as possible. So a "never" is
//! proved, and a "can" is claimed only with an [`Example`] that `simulate` has confirmed.

mod choices;
mod cover;
mod model;
mod paths;
mod play;
mod prove;
mod search;
mod slice;
mod values;
mod witness;

pub(crate) use paths::{Lead, Move, MoveId, Next, Paths, Visit};
pub use prove::Proof;
pub(crate) use values::{STEPS, path_of};
pub use witness::Example;

use crate::graph::{Flow, Graph, Layers, NodeId, RuleId};
use crate::value::Value;
use model::{Gives, Model};
use play::Scope;
use search::{Budget, Strategy, search};
use slice::Slicer;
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
    /// The first is of the whole graph, and the others of slices.
    searches: Vec<Paths>,
    runs: Vec<Reach>,
    fires: Vec<Reach>,
}

/// Whether a node runs, or a rule fires.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Unknown,
    Never,
    /// In this move of this search.
    At(usize, MoveId),
}

pub fn explore(graph: &Graph, effort: Effort) -> Exploration<'_> {
    let (model, mut budget) = (Model::new(&[graph]), Budget::new(graph, effort));
    let paths = search(&model, &Scope::default(), Strategy::Survey, &mut budget);
    let (runs, fires) = (vec![Reach::Unknown; graph.nodes.len()], vec![Reach::Unknown; graph.rules.len()]);
    let mut found = Found { searches: Vec::new(), runs, fires };
    found.add(graph, paths, 0..graph.nodes.len());
    if let Flow::Layers(layers) = &graph.flow {
        found.settle_the_rest(&model, layers, &mut budget);
    }
    let Found { searches, runs, fires } = found;
    Exploration { model, effort, searches, runs, fires }
}

struct Found {
    searches: Vec<Paths>,
    runs: Vec<Reach>,
    fires: Vec<Reach>,
}

impl Found {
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
            let mut reaches = graph.rules_at(node).map(|rule| self.fires[rule]).chain([self.runs[node]]);
            if !reaches.any(|reach| reach == Reach::Unknown) {
                continue;
            }
            drop(reaches);
            if !dependencies.is_empty() && dependencies.iter().all(|it| self.runs[*it] == Reach::Never) {
                self.rule_out(graph, node);
            } else if !budget.is_spent() {
                let scope = slicer.around(&[node]);
                let paths = search(model, &scope, Strategy::Exhaust, budget);
                self.add(graph, paths, scope.slice.iter().flat_map(|slice| slice.iter().flatten()).copied());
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

impl<'g> Exploration<'g> {
    pub fn graph(&self) -> &'g Graph {
        self.model.graph()
    }

    /// Whether the budget was enough to tell of every node whether it runs, and of every rule whether it fires.
    pub fn is_complete(&self) -> bool {
        match self.graph().flow {
            Flow::Rules { .. } => self.paths().is_exhaustive,
            Flow::Layers(_) => !self.runs.contains(&Reach::Unknown) && !self.fires.contains(&Reach::Unknown),
        }
    }

    /// False only if no input and no result makes `node` run.
    pub fn can_run(&self, node: NodeId) -> bool {
        self.runs[node] != Reach::Never
    }

    /// False only if `rule` never routes or, for one that does not route, never matches.
    pub fn can_fire(&self, rule: RuleId) -> bool {
        self.fires[rule] != Reach::Never
    }

    /// A run in which `node` runs.
    pub fn example_of_node(&self, node: NodeId) -> Option<Example> {
        self.example_of(self.runs[node])
    }

    /// A run in which `rule` fires.
    pub fn example_of_rule(&self, rule: RuleId) -> Option<Example> {
        self.example_of(self.fires[rule])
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
        &self.searches[0]
    }

    /// A run that goes this way through [`Self::paths`].
    pub(crate) fn example(&self, way: &[MoveId]) -> Option<Example> {
        self.model.example(self.paths(), way)
    }

    fn example_of(&self, reach: Reach) -> Option<Example> {
        let Reach::At(search, id) = reach else { return None };
        self.model.example(&self.searches[search], &self.searches[search].way_through(id))
    }
}

#[cfg(test)]
pub(crate) mod tests;
