//! Scenarios that are yet to be written down.

use indexmap::IndexMap;

use crate::catalog::{KindId, VERDICT};
use crate::diagnostic::{Name, Span, Witness};
use crate::graph::{Graph, Rule, Sink};
use crate::machine::{Step, Transition};
use crate::preview::place::Place;
use crate::preview::{ANSWER_KEY, ERROR_KEY, Simulation, TIMEOUT_KEY, Trace, fixture_of, is_pure, simulate};
use crate::syntax::inline_yaml;
use crate::value::{Map, Str, Value};

/// A scenario that expects what the graph does today.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub name: String,
    pub witness: Witness,
    pub expect: Map,
}

impl Witness {
    /// Its inputs and fixtures as lines of a scenario.
    pub fn lines(&self) -> Vec<String> {
        let parts = [("inputs", &self.inputs), ("fixtures", &self.fixtures)];
        let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
        parts.map(|(key, part)| format!("{key}: {}", inline_yaml(&part.clone().into()))).collect()
    }
}

impl Draft {
    /// Fails only if the inputs do not fit the state.
    pub fn from_witness(graph: &Graph, name: impl Into<String>, witness: Witness) -> Result<Self, String> {
        let trace = simulate(graph, &Simulation::from(&witness))?;
        Ok(Self::new(name.into(), witness, &trace))
    }

    /// The scenario that takes the same path as `trace`, which may be a real run's.
    pub fn from_trace(graph: &Graph, name: impl Into<String>, trace: &Trace) -> Self {
        let defaults = graph.state.initial(&Map::default()).unwrap_or_default();
        let mut inputs = trace.initial.clone();
        inputs.retain(|field, value| defaults.get(field) != Some(value));
        Self::new(name.into(), Witness { inputs, fixtures: fixtures(graph, trace) }, trace)
    }

    pub(in crate::preview) fn new(name: String, witness: Witness, trace: &Trace) -> Self {
        let path = Value::list(trace.steps.iter().map(|step| step.node.clone()));
        let expect = [("status".into(), trace.ending.status().to_string().into()), ("path".into(), path)];
        Self { name, witness, expect: expect.into_iter().collect() }
    }

    /// Its keys and values, as a test file has them.
    pub(super) fn entries(&self) -> Map {
        let Witness { inputs, fixtures } = &self.witness;
        let parts = [("inputs", inputs), ("fixtures", fixtures), ("expect", &self.expect)];
        let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
        let name = ("name".into(), self.name.as_str().into());
        [name].into_iter().chain(parts.map(|(key, part)| (key.into(), part.clone().into()))).collect()
    }
}

fn fixtures(graph: &Graph, trace: &Trace) -> Map {
    let (mut state, mut outputs) = (trace.initial.clone(), IndexMap::<Str, Vec<Value>>::new());
    for step in &trace.steps {
        step.apply(&mut state);
        let Ok(place) = Place::find(graph, &Name::new(step.node.clone(), Span::default())) else { continue };
        // A write that changes nothing is not in the step.
        let mut fields = Map::default();
        let given = place.node.ports.writes.iter().filter(|_| step.depth == 0);
        fields.extend(
            given
                .filter_map(|port| state.get_key_value(&port.field.text))
                .map(|(k, v)| (k.clone(), v.clone())),
        );
        fields.extend(step.writes.iter().map(|(path, value)| (path.field.clone(), value.clone())));
        let own = place.graphs[0];
        let asker = step.rule.as_ref().and_then(|rule| own.rule_id(rule)).map(|rule| &own.rules[rule]);
        let answer = asker.and_then(|rule| answer(rule, step, &fields, &state));
        let is_stood_in =
            place.node.kind.id == KindId::Nothing && !step.writes.is_empty() && answer.is_none();
        if is_stood_in || !is_pure(own, place.node) {
            outputs.entry(step.node.clone()).or_default().push(output(&place, step, fields));
        }
        if let Some(answer) = answer {
            outputs.entry(format!("{}?", step.node).into()).or_default().push(answer);
        }
    }
    outputs.into_iter().map(|(path, visits)| (path, fixture_of(visits))).collect()
}

fn output(place: &Place, step: &Step, fields: Map) -> Value {
    match (step.transition, &place.node.sink) {
        (Transition::Fail, _) if step.writes.is_empty() || matches!(place.node.sink, Sink::Step(_)) => {
            Value::map([(ERROR_KEY, step.note.clone().into())])
        }
        (Transition::Cancel, _) if place.asks() => "rejected".into(),
        (Transition::Goto, _) if place.asks() && step.rule.is_none() => {
            Value::map([(TIMEOUT_KEY, true.into())])
        }
        (_, Sink::Step(_)) => step.writes.last().and_then(|(_, record)| record.get("output")).cloned().into(),
        (_, Sink::Fields) => fields.into(),
    }
}

/// What was said to the question of `rule`, if it asks one.
fn answer(rule: &Rule, step: &Step, fields: &Map, state: &Map) -> Option<Value> {
    let question = rule.interrupt()?;
    let field =
        if question.get("choices").is_absent() { question.get("out").as_str() } else { Some(VERDICT) };
    Some(match field.and_then(|field| fields.get(field).or(state.get(field))) {
        _ if step.transition == Transition::Cancel => "rejected".into(),
        Some(value) => Value::map([(ANSWER_KEY, value.clone())]),
        None if question.get("schema").is_absent() => "approved".into(),
        None => Value::map([(ANSWER_KEY, fields.clone().into())]),
    })
}
