//! What the author has set on the page, and the inputs and fixtures that it comes to.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::dials::answers;
use crate::diagnostic::{Name, Span, Witness, apply};
use crate::graph::Graph;
use crate::limits;
use crate::preview::scenario::{Draft, Scenario, Suite, append, tests_path};
use crate::preview::{ERROR_KEY, Place, assumed_output, fixture_of, is_pure};
use crate::sources::Sources;
use crate::value::{Map, Str, Value};

/// What no longer fits the graph is passed over, since the graph changes under these.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// The inputs and picks are laid over this scenario.
    pub scenario: Option<Str>,
    /// As they were typed.
    pub(super) inputs: IndexMap<Str, String>,
    pub(super) picks: Vec<Pick>,
    /// The paths of the subgraphs that are drawn closed.
    pub(super) folded: Vec<Str>,
}

/// What one visit to a node gives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pick {
    /// The key of its fixture.
    pub(super) node: Str,
    pub(super) visit: usize,
    /// `None` for the whole output.
    pub(super) field: Option<Str>,
    pub(super) value: Str,
}

/// The test file of `graph`, and its text with the choices added as a scenario.
pub fn save_scenario(
    graph: &Graph,
    sources: &dyn Sources,
    choices: &Choices,
    name: &str,
) -> Result<(PathBuf, String), String> {
    let path = tests_path(sources, &graph.source.path);
    let suite =
        Suite::load(sources, graph).map_err(|why| format!("cannot read {}: {why}", path.display()))?;
    if let Some(problem) = graph.fatal_problem() {
        return Err(format!("the graph cannot be simulated: {}", problem.message));
    }
    if name.trim().is_empty() {
        return Err("a scenario needs a name".into());
    }
    let mut draft = Draft::from_witness(graph, name.trim(), choices.witness(graph, suite.as_ref())?)?;
    let visited = draft.expect.get("path").and_then(Value::as_list).unwrap_or_default();
    draft.witness.fixtures.retain(|key, fixture| {
        let visits = visited.iter().filter(|node| node.as_str() == Some(key.trim_end_matches('?'))).count();
        if let Some(outputs) = fixture.as_list() {
            *fixture = fixture_of(outputs.iter().take(visits).cloned().collect());
        }
        visits > 0
    });
    let text = suite.as_ref().map_or("", |suite| &suite.source.text);
    Ok((path, apply(text, &[append(text, &[draft])?])))
}

impl Choices {
    pub(super) fn scenario<'a>(&self, suite: Option<&'a Suite>) -> Option<&'a Scenario> {
        suite?.scenarios.iter().find(|scenario| Some(&scenario.name.text) == self.scenario.as_ref())
    }

    pub(super) fn witness(&self, graph: &Graph, suite: Option<&Suite>) -> Result<Witness, String> {
        let scenario = self.scenario(suite);
        let mut inputs = scenario.map(|it| it.inputs.clone()).unwrap_or_default();
        for (field, text) in self.inputs.iter().filter(|(field, _)| graph.state.may_hold(field)) {
            inputs.insert(field.clone(), graph.state.parse_input(field, text)?);
        }
        let mut fixtures = scenario.map(|it| it.fixtures.to_values()).unwrap_or_default();
        for pick in self.picks.iter().filter(|pick| pick.visit < limits::PREVIEW_STEPS) {
            let Some(place) = locate(graph, &pick.node) else { continue };
            let written = fixtures.get(&pick.node);
            let mut outputs = written.map_or_else(|| vec![unpicked(&place)], visits);
            // One more than is picked, so that later visits stay as they were and a loop still ends.
            let last = outputs.last().cloned().unwrap_or_else(|| unpicked(&place));
            outputs.resize(outputs.len().max(pick.visit + 2), last);
            outputs[pick.visit] = pick.over(&outputs[pick.visit], &place)?;
            fixtures.insert(pick.node.clone(), fixture_of(outputs));
        }
        Ok(Witness { inputs, fixtures })
    }
}

impl Pick {
    fn over(&self, output: &Value, place: &Place) -> Result<Value, String> {
        let Some(field) = &self.field else { return Ok(self.value.clone().into()) };
        if field == ERROR_KEY {
            return Ok(Value::map([(ERROR_KEY, self.value.clone().into())]));
        }
        let (ty, text) = (place.type_of(field), Value::from(self.value.clone()));
        let value =
            ty.parse(&self.value).ok_or_else(|| format!("`{field}` must be {ty}, not {}", text.brief()))?;
        let mut fields: Map = output.as_map().cloned().unwrap_or_default();
        fields.retain(|name, _| !name.starts_with('$'));
        fields.insert(field.clone(), value);
        Ok(fields.into())
    }
}

pub(super) fn locate<'g>(graph: &'g Graph, path: &str) -> Option<Place<'g>> {
    Place::of_fixture(graph, &Name::new(path, Span::default())).ok()
}

/// The fixture that does what having none does.
pub(super) fn unpicked(place: &Place) -> Value {
    let graph = place.graphs[0];
    if place.is_question {
        let rules = graph.node_id(&place.node.id).into_iter().flat_map(|node| graph.rules_at(node));
        rules.filter_map(|rule| graph.rules[rule].interrupt()).flat_map(answers).next().into()
    } else if is_pure(graph, place.node) {
        Value::Null
    } else {
        assumed_output(graph, place.node).value
    }
}

fn visits(fixture: &Value) -> Vec<Value> {
    fixture.as_list().unwrap_or(std::slice::from_ref(fixture)).to_vec()
}
