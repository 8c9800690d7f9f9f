//! What is worked out before a search: what each rule reads, what each node gives, and what may be forgotten.

mod liveness;
mod reading;
mod results;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use reading::Reading;
pub(super) use results::{Gives, Results};

use super::values::{Domain, Probes, STEPS, Var, Variable, Variables};
use crate::graph::{Graph, Initial, RuleId};
use crate::value::{FieldPath, Type, Value};
use liveness::Liveness;

pub(super) struct Model<'g> {
    pub(super) variables: Variables,
    pub(super) probes: Probes<'g>,
    /// One graph, or two versions of one that run in step on the results of the first.
    pub(super) plans: Vec<Plan<'g>>,
    /// By variable, how many rules read it and templates copy it.
    readers: Vec<usize>,
}

pub(super) struct Plan<'g> {
    pub(super) graph: &'g Graph,
    /// By rule.
    pub(super) readings: Vec<Reading>,
    /// By node.
    pub(super) results: Vec<Results>,
    /// What the answer to a rule's question gives.
    pub(super) answers: FxHashMap<RuleId, Results>,
    pub(super) liveness: Liveness,
}

impl<'g> Model<'g> {
    pub(super) fn new(graphs: &[&'g Graph]) -> Self {
        let (mut variables, mut probes) = (Variables::default(), Probes::default());
        let readings: Vec<_> =
            graphs.iter().map(|graph| reading::of_rules(graph, &mut variables, &mut probes)).collect();
        results::track_copied_fields(graphs, &mut variables);
        let containers: FxHashSet<Var> = variables.containers().collect();
        let plans = graphs.iter().zip(readings).map(|(graph, mut readings)| {
            readings.iter_mut().for_each(|reading| reading.give_up_on(&containers, &probes));
            let results = results::of_nodes(graph, &readings, &variables);
            let answers = results::of_answers(graph, &variables);
            let mut plan = Plan { graph, readings, results, answers, liveness: Liveness::Everything };
            plan.liveness = Liveness::of(&plan, &variables);
            plan
        });
        let (plans, mut readers): (Vec<_>, _) = (plans.collect(), vec![0; variables.len()]);
        let writes = plans[0].results.iter().flat_map(|results| &results.writes);
        let copied =
            writes.filter_map(|write| if let Gives::Copy(var) = &write.gives { Some(var) } else { None });
        plans[0]
            .readings
            .iter()
            .flat_map(|reading| &reading.vars)
            .chain(copied)
            .for_each(|var| readers[*var] += 1);
        Self { variables, probes, plans, readers }
    }

    pub(super) fn is_read_twice(&self, var: Var) -> bool {
        self.readers[var] > 1
    }

    pub(super) fn graph(&self) -> &'g Graph {
        self.plans[0].graph
    }

    /// The values that `var` can have before any node has written it, unless that is only its default.
    pub(super) fn input_domain(&self, var: Var) -> Option<Domain> {
        let path = self.variables.path(var).filter(|path| path.field != STEPS || path.hops.is_empty())?;
        Some(Domain::free(if path.hops.is_empty() {
            self.graph().state.type_of(&path.field)
        } else {
            Type::ANY
        }))
    }

    /// What `var` holds when no input gives it.
    pub(super) fn default_of(&self, var: Var) -> Value {
        let Variable::Value(path) = self.variables.get(var) else { return Value::Int(0) };
        let state = [(path.field.clone(), self.default_field(path))].into_iter().collect();
        path.get(&state).cloned().unwrap_or_default()
    }

    /// The default of the field that `path` lies in.
    pub(super) fn default_field(&self, path: &FieldPath) -> Value {
        self.graph().state.fields.get(&path.field).map_or(Value::Null, |field| match &field.initial {
            Initial::Value(value) => value.clone(),
            Initial::Required | Initial::Computed => field.ty.zero(),
        })
    }
}
