//! Turns a way through the moves into inputs and fixtures, and has `simulate` confirm them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::model::Model;
use super::paths::{Giver, MoveId, Note, Paths, Visit};
use super::values::{STEPS, Var};
use crate::catalog::{Effect, KindId, Port, VERDICT};
use crate::diagnostic::Witness;
use crate::graph::{Flow, Graph, Node, Sink};
use crate::machine::{Step, Transition};
use crate::preview::{ANSWER_KEY, Simulation, Trace, assumed_output, fixture_of, is_pure, simulate};
use crate::value::{FieldPath, Hop, Map, Str, Value};

/// How many nodes that fail for want of real data are given a fixture, one after the other.
const STAND_INS: usize = 8;
/// Steps that an example may take after the way that it is to show.
pub(in crate::preview) const STEPS_BEYOND: usize = 10_000;

/// A run that `simulate` really makes.
#[derive(Clone, Debug)]
pub struct Example {
    pub witness: Witness,
    pub trace: Trace,
}

/// What one visit must give.
#[derive(Default)]
struct Given {
    values: IndexMap<Var, Value, FxBuildHasher>,
    fixture: Option<Value>,
}

/// Where a variable's value came from: a visit of a node or else the inputs, and under which name.
type Origin = (Option<(Giver, usize)>, Var);

impl Model<'_> {
    /// `None` if no run was found that goes this way.
    pub(super) fn example(&self, paths: &Paths, way: &[MoveId]) -> Option<Example> {
        let graph = self.graph();
        let visits = || way.iter().flat_map(|id| &paths.moves[*id].visits);
        let example = replay(graph, self.witness(paths, way), visits().count(), |step| {
            visits().any(|visit| {
                visit.transition == Transition::Fail && graph.nodes[visit.node].id.text == step.node
            })
        })?;
        let mut steps = example.trace.steps.iter().filter(|step| step.depth == 0);
        let last = &paths.moves[*way.last()?];
        let follows = visits().all(|visit| match graph.flow {
            // A way through a workflow may leave out the steps that have no bearing on it.
            Flow::Layers(_) => steps.any(|step| {
                // The explorer fills in no prompts. A run that fails on one at the end has still come this way.
                let may_fail = last.runs(visit.node) && !is_pure(graph, &graph.nodes[visit.node]);
                is_step_of(graph, visit, step, may_fail)
            }),
            Flow::Rules { .. } => steps.next().is_some_and(|step| is_step_of(graph, visit, step, false)),
        });
        follows.then_some(example)
    }

    pub(super) fn witness(&self, paths: &Paths, way: &[MoveId]) -> Witness {
        let (mut inputs, mut outputs) =
            (Given::default(), IndexMap::<Giver, Vec<Given>, FxBuildHasher>::default());
        let (mut origins, mut opaque) = (FxHashMap::<Var, Origin>::default(), None);
        for step in way.iter().map(|id| &paths.moves[*id]) {
            for Visit { node, rule, .. } in &step.visits {
                let asks = rule.is_some_and(|rule| self.graph().rules[rule].interrupt().is_some());
                for is_question in [false].into_iter().chain(asks.then_some(true)) {
                    outputs.entry(Giver { node: *node, is_question }).or_default().push(Given::default());
                }
            }
            for note in &step.notes {
                let latest = |giver: &Giver| Some((*giver, outputs.get(giver)?.len().checked_sub(1)?));
                let origin = |var: &Var| origins.get(var).copied().unwrap_or((opaque, *var));
                match note {
                    Note::Gave(giver, Some(var)) => _ = origins.insert(*var, (latest(giver), *var)),
                    Note::Gave(giver, None) => (origins, opaque) = (FxHashMap::default(), latest(giver)),
                    Note::Copied { from, to } => _ = origins.insert(*to, origin(from)),
                    Note::Is(var, value) => {
                        let (visit, var) = origin(var);
                        let given = visit.map_or(&mut inputs, |(giver, visit)| &mut outputs[&giver][visit]);
                        given.values.insert(var, value.clone());
                    }
                    Note::Fixture(giver, fixture) => {
                        let visits = outputs.entry(*giver).or_insert_with(|| vec![Given::default()]);
                        visits.last_mut().into_iter().for_each(|given| given.fixture = Some(fixture.clone()));
                    }
                }
            }
        }
        let fixtures = outputs.iter().filter_map(|(giver, visits)| self.fixture(*giver, visits));
        Witness { inputs: self.inputs(inputs), fixtures: fixtures.collect() }
    }

    /// Only what differs from the defaults.
    fn inputs(&self, given: Given) -> Map {
        let mut inputs = Map::default();
        for (var, value) in given.values {
            let Some(path) = self.variables.path(var) else { continue };
            // A part cannot be read from a mapping that is not there.
            if value != self.default_of(var)
                || (!path.hops.is_empty() && self.default_field(path) == Value::Null)
            {
                inputs.entry(path.field.clone()).or_insert_with(|| self.default_field(path));
                _ = path.set(&mut inputs, value);
            }
        }
        inputs
    }

    fn fixture(&self, giver: Giver, visits: &[Given]) -> Option<(Str, Value)> {
        let node = &self.graph().nodes[giver.node];
        let is_constant = |var: &Var| {
            let write = self.plans[0].results[giver.node].writes.iter().find(|write| write.var == *var);
            node.kind.id == KindId::Template && write.is_some_and(|write| write.gives.is_listed())
        };
        let is_needed = |given: &Given| {
            given.fixture.is_some() || given.values.keys().any(|var| giver.is_question || !is_constant(var))
        };
        if !visits.iter().any(is_needed) {
            return None;
        }
        let outputs = visits.iter().map(|given| match &given.fixture {
            Some(fixture) => fixture.clone(),
            None if giver.is_question => self.answer(&given.values),
            None => self.output(node, given.values.iter().map(|(var, value)| (*var, value.clone()))),
        });
        let name = if giver.is_question { format!("{}?", node.id).into() } else { node.id.text.clone() };
        Some((name, fixture_of(outputs.collect())))
    }

    /// The output of `node` that gives these variables these values.
    pub(super) fn output(&self, node: &Node, values: impl Iterator<Item = (Var, Value)>) -> Value {
        const WHOLE: &str = "output";
        let assumed = assumed_output(self.graph(), node).value;
        let mut output = Map::default();
        for (path, value) in values.filter_map(|(var, value)| Some((self.variables.path(var)?, value))) {
            let (place, base) = match &node.sink {
                Sink::Fields => (path.clone(), assumed.get(&path.field)),
                Sink::Step(sink) => {
                    let outer =
                        if path.field == STEPS { 2 } else { sink.as_ref().map_or(0, |it| it.hops.len()) };
                    let hops: Vec<Hop> = path.hops.iter().skip(outer).cloned().collect();
                    (FieldPath { field: WHOLE.into(), hops }, Some(&assumed))
                }
            };
            let base = base.filter(|base| base.as_map().is_some()).cloned();
            output.entry(place.field.clone()).or_insert(base.into());
            _ = place.set(&mut output, value);
        }
        let is_choice = node.kind.effect == Effect::Person && !node.ports.verdicts.is_empty();
        match &node.sink {
            _ if output.is_empty() => assumed,
            Sink::Fields if is_choice => output[0].to_text().into(),
            Sink::Fields => output.into(),
            Sink::Step(_) => output[WHOLE].clone(),
        }
    }

    /// The answer to a rule's question that gives these variables these values.
    fn answer(&self, values: &IndexMap<Var, Value, FxBuildHasher>) -> Value {
        let mut fields = Map::default();
        for (path, value) in
            values.iter().filter_map(|(var, value)| Some((self.variables.path(*var)?, value)))
        {
            _ = path.set(&mut fields, value.clone());
        }
        let questions = || self.graph().rules.iter().filter_map(|rule| rule.interrupt());
        let whole = questions().find_map(|question| {
            let chosen = (!question.get("choices").is_absent()).then_some(VERDICT);
            chosen.into_iter().chain(question.get("out").as_str()).find_map(|field| fields.get(field))
        });
        Value::map([(ANSWER_KEY, whole.cloned().unwrap_or_else(|| fields.into()))])
    }
}

/// Simulates a witness. Where a node fails on the made-up state, a fixture stands in for it.
pub(in crate::preview) fn replay(
    graph: &Graph,
    mut witness: Witness,
    steps: usize,
    is_meant_to_fail: impl Fn(&Step) -> bool,
) -> Option<Example> {
    let is_failure = |step: &&Step| step.depth == 0 && step.transition == Transition::Fail;
    let mut stand_ins: Vec<Vec<&Node>> = Vec::new();
    loop {
        let simulation = Simulation { max_steps: steps + STEPS_BEYOND, ..Simulation::from(&witness) };
        let trace = simulate(graph, &simulation).ok()?;
        let failures = trace.steps.iter().filter(is_failure).filter(|step| !is_meant_to_fail(step));
        let failed: Vec<_> = failures.filter_map(|step| graph.node(&step.node)).collect();
        let can_stand_in = |node: &&Node| {
            !matches!(node.kind.id, KindId::Nothing | KindId::Router)
                && !witness.fixtures.contains_key(&node.id.text)
        };
        let Some(culprit) = failed.iter().copied().find(can_stand_in).filter(|_| stand_ins.len() < STAND_INS)
        else {
            // A prompt that fails in spite of its fixture does so without it too.
            let is_of_no_use =
                |node: &&&Node| !is_pure(graph, node) && failed.iter().any(|it| it.id == node.id);
            for node in stand_ins.iter().flatten().filter(is_of_no_use) {
                witness.fixtures.shift_remove(&node.id.text);
            }
            return Some(Example { witness, trace });
        };
        let others =
            graph.nodes.iter().filter(|node| fills_in_alike(graph, node, culprit)).filter(can_stand_in);
        let nodes: Vec<_> = others.chain([culprit]).collect();
        let output =
            |node: &&Node| (node.id.text.clone(), fixture_of(vec![assumed_output(graph, node).value]));
        witness.fixtures.extend(nodes.iter().map(output));
        stand_ins.push(nodes);
    }
}

/// Whether the prompts of both read one field, so that the second may fail as the first has.
fn fills_in_alike(graph: &Graph, one: &Node, other: &Node) -> bool {
    let is_shared = |port: &Port| other.ports.reads.iter().any(|it| it.field.text == port.field.text);
    !is_pure(graph, one) && !is_pure(graph, other) && one.ports.reads.iter().any(is_shared)
}

fn is_step_of(graph: &Graph, visit: &Visit, step: &Step, may_fail: bool) -> bool {
    let [is_to_fail, fails] = [visit.transition, step.transition].map(|it| it == Transition::Fail);
    step.node == graph.nodes[visit.node].id.text
        && step.rule.as_ref() == visit.rule.map(|rule| &graph.rules[rule].id.text)
        && (fails == is_to_fail || (fails && may_fail))
}
