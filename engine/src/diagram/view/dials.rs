//! What the author can turn: the inputs, and the parts of a node's output that some rule looks at.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::choices::{Choices, Pick, unpicked};
use crate::catalog::{Effect, KindId, VERDICT};
use crate::diagram::cases::{referent, subject, subjects};
use crate::graph::{Action, Graph, Node, Sink};
use crate::machine::Step;
use crate::preview::scenario::Suite;
use crate::preview::{ANSWER_KEY, Fixtures, Place, is_pure};
use crate::rules::expression::{ExprKind, Expression};
use crate::rules::{Condition, Constraint, NODE_FACT};
use crate::shape::Setting;
use crate::value::{Str, Type, Value};

#[derive(Serialize)]
pub(super) struct Dial {
    /// How it stands now.
    #[serde(flatten)]
    pick: Pick,
    label: Str,
    #[serde(flatten)]
    range: Range,
}

#[derive(Serialize)]
pub(super) struct Input {
    field: Str,
    value: Str,
    #[serde(flatten)]
    range: Range,
}

#[derive(Serialize)]
struct Range {
    options: Vec<Str>,
    /// Whether it takes other values too.
    is_open: bool,
}

/// What the rules of a graph look at, and the texts that they compare each with.
pub(super) struct Tested(FxHashMap<Str, IndexSet<Str>>);

pub(super) fn inputs(graph: &Graph, choices: &Choices, suite: Option<&Suite>) -> Vec<Input> {
    let given = choices.scenario(suite).map(|scenario| scenario.inputs.clone()).unwrap_or_default();
    let (tested, state) = (Tested::by(graph), graph.state.initial(&given).unwrap_or(given));
    let input = |(field, value): (Str, Value)| Input {
        value: choices.inputs.get(&field).map_or_else(|| typed(&value), Str::from),
        range: tested.range(&field, graph.state.input_type(&field)),
        field,
    };
    state.into_iter().map(input).collect()
}

/// The dials of the node that `step` ran, at this visit.
pub(super) fn of_node(
    place: &Place,
    step: &Step,
    visit: usize,
    fixtures: &Fixtures,
    tested: &Tested,
) -> Vec<Dial> {
    let (graph, node) = (place.graphs[0], place.node);
    let output = fixtures.get(&step.node, visit).cloned().unwrap_or_else(|| unpicked(place));
    let dial = |label: &str, field: Option<Str>, value: Str, range: Range| Dial {
        pick: Pick { node: step.node.clone(), visit, field, value },
        label: label.into(),
        range,
    };
    if node.kind.id == KindId::Router {
        let choice = step.to.first().cloned().unwrap_or_default();
        return vec![dial("route", None, choice, Range::of(targets(graph, node)))];
    }
    let mut dials = Vec::new();
    match &node.sink {
        _ if is_pure(graph, node) => {}
        Sink::Fields => dials.extend(fields(graph, node, tested).into_iter().map(|field| {
            let range = match &node.ports.verdicts[..] {
                [_, ..] if field == VERDICT => {
                    Range::of(node.ports.verdicts.iter().map(|it| it.text.clone()))
                }
                _ => tested.range(&field, place.type_of(&field)),
            };
            let value = output.get(&field).or(Some(&output).filter(|it| it.as_str().is_some()));
            dial(&field, Some(field.clone()), value.map(typed).unwrap_or_default(), range)
        })),
        Sink::Step(path) if node.kind.effect == Effect::Model => {
            let names = path.iter().map(|it| it.field.clone()).chain([format!("steps.{}", node.id).into()]);
            let name = names.into_iter().find(|name| tested.0.contains_key(name));
            dials.extend(
                name.map(|name| dial("reply", None, typed(&output), tested.range(&name, Type::TEXT))),
            );
        }
        Sink::Step(_) => {}
    }
    if dials.is_empty() && node.kind.effect == Effect::Person {
        dials.push(of_question(step.node.clone(), visit, &node.config, fixtures));
    }
    dials
}

pub(super) fn of_question(key: Str, visit: usize, question: &Setting, fixtures: &Fixtures) -> Dial {
    let options = answers(question);
    let given = fixtures.get(&key, visit).map(|it| it.get(ANSWER_KEY).unwrap_or(it)).and_then(Value::as_str);
    let value = given.map_or_else(|| options[0].clone(), Str::from);
    Dial {
        pick: Pick { node: key, visit, field: None, value },
        label: "answer".into(),
        range: Range::of(options),
    }
}

/// The first is the one that a preview assumes.
pub(super) fn answers(question: &Setting) -> Vec<Str> {
    let choices: Vec<_> = question.get("choices").names().map(|choice| choice.text).collect();
    if choices.is_empty() { vec!["approved".into(), "rejected".into()] } else { choices }
}

/// A Python node may write anything, so it is taken to write what its own rules test.
fn fields(graph: &Graph, node: &Node, tested: &Tested) -> IndexSet<Str> {
    let written = node.ports.writes.iter().map(|port| port.field.text.clone());
    let rules = graph
        .node_id(&node.id)
        .filter(|_| node.ports.is_opaque)
        .into_iter()
        .flat_map(|id| graph.rules_at(id));
    let supposed = rules.flat_map(|rule| subjects(graph, &graph.rules[rule].when));
    let matters =
        |field: &Str| tested.0.contains_key(field) || (field == VERDICT && !node.ports.verdicts.is_empty());
    written
        .chain(supposed)
        .filter(|it| matters(it) && graph.state.may_hold(it) && !it.contains('.'))
        .collect()
}

fn targets(graph: &Graph, router: &Node) -> IndexSet<Str> {
    let rules = graph.node_id(&router.id).into_iter().flat_map(|id| graph.rules_at(id));
    let target = |action: &Action| if let Action::Goto(it) = action { Some(it.text.clone()) } else { None };
    rules.filter_map(|rule| target(graph.rules[rule].route()?)).collect()
}

/// A value as one would type it.
fn typed(value: &Value) -> Str {
    if let Value::Text(text) = value { text.clone() } else { value.to_json().into() }
}

impl Range {
    fn of(options: impl IntoIterator<Item = Str>) -> Self {
        Self { options: options.into_iter().collect(), is_open: false }
    }
}

impl Tested {
    pub(super) fn by(graph: &Graph) -> Self {
        let mut tested = Self(FxHashMap::default());
        for rule in &graph.rules {
            rule.when.walk(&mut |condition| match condition {
                Condition::Pattern(pattern) if pattern.fact.text != NODE_FACT => {
                    for slot in &pattern.slots {
                        let texts = tested.0.entry(subject(graph, pattern, slot)).or_default();
                        slot.constraint.walk(&mut |part| {
                            if let Constraint::Is(atom, _) = part {
                                texts.insert(atom.text());
                            }
                        });
                    }
                }
                Condition::Expression(expression) => tested.add(expression),
                _ => {}
            });
        }
        tested
    }

    fn add(&mut self, expression: &Expression) {
        let (mut names, mut texts) = (IndexSet::new(), Vec::new());
        expression.references(&mut |reference| _ = names.insert(referent(reference)));
        expression.root.walk(&mut |expr| {
            if let ExprKind::Literal(Value::Text(text)) = &expr.kind {
                texts.push(text.clone());
            }
        });
        // With several names it is not plain which text goes with which.
        texts.retain(|_| names.len() == 1);
        names.into_iter().for_each(|name| self.0.entry(name).or_default().extend(texts.clone()));
    }

    fn range(&self, field: &str, ty: Type) -> Range {
        if ty == Type::BOOL {
            return Range::of(["true".into(), "false".into()]);
        }
        Range { is_open: true, ..Range::of(self.0.get(field).into_iter().flatten().cloned()) }
    }
}
