//! Outputs that stand in for nodes, and answers that stand in for people.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::assume::gives_score;
use super::place::Place;
use crate::catalog::{Effect, KindId, VERDICT};
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Graph, Sink};
use crate::nodes::Answer;
use crate::shape::{self, Key, Setting, Shape};
use crate::syntax::{self, Kind};
use crate::value::{Map, Str, Type, Value};

/// An output of the form `{$error: message}` is a failure.
pub const ERROR_KEY: &str = "$error";
/// `{$answer: value}` answers a question with any value.
pub const ANSWER_KEY: &str = "$answer";
/// `{$timeout: true}` leaves a question unanswered until its time is up.
pub const TIMEOUT_KEY: &str = "$timeout";

/// `$usage: {tokens, cost_usd}` beside an output's fields is what the node spent on it.
pub const USAGE_KEY: &str = "$usage";

const APPROVALS: [&str; 4] = ["approved", "approve", "yes", "true"];
const REJECTIONS: [&str; 4] = ["rejected", "reject", "no", "false"];

/// For each node's path, one output a visit; the last repeats.
///
/// The question of a rule that fires after `NODE` has the path `NODE?`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fixtures(IndexMap<Str, Vec<Value>, FxBuildHasher>);

impl Fixtures {
    /// Reads a mapping from node paths to an output, or to a list of outputs.
    pub fn read(graph: &Graph, root: &syntax::Node, problems: &mut Vec<Diagnostic>) -> Self {
        if !root.is_map() && !root.is_null() {
            let message = "fixtures are a mapping from nodes to their outputs";
            problems.push(Diagnostic::new(Code::WrongType, root.span, message));
        }
        let mut fixtures = IndexMap::default();
        for entry in root.entries() {
            match Place::of_fixture(graph, &entry.key) {
                Ok(place) => {
                    let outputs = visits(&entry.value).iter().map(|it| output(&place, it, problems));
                    fixtures.insert(entry.key.text.clone(), outputs.collect());
                }
                Err(problem) => problems.push(*problem),
            }
        }
        Self(fixtures)
    }

    /// The fields in such a mapping that their nodes never give as they are written there.
    pub fn impossible_outputs(graph: &Graph, root: &syntax::Node) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for entry in root.entries() {
            let Ok(place) = Place::of_fixture(graph, &entry.key) else { continue };
            if matches!(place.node.sink, Sink::Fields) && !place.is_question {
                found
                    .extend(written_fields(&entry.value).filter_map(|field| impossible_field(&place, field)));
            }
        }
        found
    }

    /// Fixtures that are values already, such as a witness's.
    pub fn from_values(values: &Map) -> Self {
        let visits = |value: &Value| value.as_list().map_or_else(|| vec![value.clone()], <[Value]>::to_vec);
        Self(values.iter().map(|(path, value)| (path.clone(), visits(value))).collect())
    }

    pub fn to_values(&self) -> Map {
        self.0.iter().map(|(path, visits)| (path.clone(), fixture_of(visits.clone()))).collect()
    }

    /// The output for a visit, counted from 0 over the whole run.
    pub fn get(&self, path: &str, visit: usize) -> Option<&Value> {
        self.0.get(path).and_then(|outputs| outputs.get(visit).or(outputs.last()))
    }

    /// Puts `other`'s fixtures in place of those for the same nodes.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// The shortest way to write a node's outputs as one fixture.
pub fn fixture_of(mut visits: Vec<Value>) -> Value {
    while let [.., before, last] = &visits[..]
        && before == last
    {
        visits.pop();
    }
    match &visits[..] {
        [only] if only.as_list().is_none() => only.clone(),
        _ => visits.into(),
    }
}

/// The entries of each of a fixture's outputs that is a mapping of fields.
pub(super) fn written_fields(fixture: &syntax::Node) -> impl Iterator<Item = &syntax::Entry> {
    let outputs = visits(fixture).iter().filter(|output| !is_marked(|key| output.get(key).is_some()));
    outputs.flat_map(syntax::Node::entries)
}

fn visits(fixture: &syntax::Node) -> &[syntax::Node] {
    if let Kind::List(visits) = &fixture.kind { visits } else { std::slice::from_ref(fixture) }
}

/// Whether this is a failure, an answer or a timeout, and not a mapping of fields.
pub(super) fn is_marked(has_key: impl FnMut(&str) -> bool) -> bool {
    [ERROR_KEY, ANSWER_KEY, TIMEOUT_KEY].into_iter().any(has_key)
}

/// What a fixture says to the question with these settings.
pub(super) fn answer(question: &Setting, fixture: &Value) -> Answer {
    let text = fixture.to_text();
    let is_choice = question.get("choices").names().any(|choice| choice.text == text);
    let says = |words: [&str; 4]| !is_choice && words.contains(&text.to_lowercase().as_str());
    match fixture.get(ANSWER_KEY) {
        Some(value) => Answer { value: value.clone(), ..Answer::default() },
        None if fixture.get(TIMEOUT_KEY).is_some() => Answer { timed_out: true, ..Answer::default() },
        None if says(REJECTIONS) => Answer { is_rejection: true, ..Answer::default() },
        None if says(APPROVALS) => Answer::default(),
        None => Answer { value: fixture.clone(), ..Answer::default() },
    }
}

fn output(place: &Place, written: &syntax::Node, problems: &mut Vec<Diagnostic>) -> Value {
    let node = place.node;
    if is_marked(|key| written.get(key).is_some()) {
        if written.get(ERROR_KEY).is_none() && !place.asks() {
            let message = format!("`{}` asks no question, so it takes no answer", node.id);
            problems.push(Diagnostic::new(Code::InvalidValue, written.span, message));
        }
        return written.value();
    }
    // `{answer: text}` for a step whose output is `answer` can only mean `text`.
    let written = match (written.entries(), &node.sink) {
        ([entry], Sink::Step(Some(path))) if entry.key.text == path.to_string() => &entry.value,
        _ => written,
    };
    match (&node.sink, written.scalar()) {
        (_, Some(word)) if place.asks() && !written.is_null() => {
            problems.extend(unknown_answer(place, &word.text));
            written.value_as(Type::TEXT)
        }
        (Sink::Step(_), _) if node.kind.effect == Effect::Model => written.value_as(Type::TEXT),
        (Sink::Step(_), _) => written.value(),
        (Sink::Fields, _) => fields(place, written, problems),
    }
}

fn impossible_field(place: &Place, syntax::Entry { key, value, .. }: &syntax::Entry) -> Option<Diagnostic> {
    let (Place { node, .. }, ty) = (place, place.type_of(key));
    if !ty.admits(&value.value_as(ty)) {
        let message = format!("`{key}` must be {ty}, not {}", value.describe());
        return Some(Diagnostic::new(Code::WrongType, value.span, message));
    }
    let (text, labels) = (&value.scalar()?.text, &node.ports.verdicts);
    let never = || {
        Diagnostic::new(
            Code::ImpossibleValue,
            text.span,
            format!("`{}` never gives the {key} `{}`", node.id, text.value),
        )
    };
    if gives_score(node, key) {
        let is_score = text.parse().is_ok_and(|score: f64| (0.0..=1.0).contains(&score));
        return (!is_score).then(|| never().with_help("give a number from 0 to 1"));
    }
    let is_unlisted =
        key.text == VERDICT && !labels.is_empty() && labels.iter().all(|label| label.text != text.value);
    is_unlisted.then(|| never().suggest_among(text, labels.iter().map(Name::as_str)))
}

/// A slip in an answer must not pass for an approval.
fn unknown_answer(place: &Place, word: &syntax::Text) -> Option<Diagnostic> {
    let choices: Vec<_> = place.node.config.get("choices").names().collect();
    let is_closed = !place.is_question && (place.node.kind.id == KindId::ApprovalGate || !choices.is_empty());
    let is_decision = [APPROVALS, REJECTIONS].concat().contains(&word.to_lowercase().as_str());
    (is_closed && !is_decision && !choices.iter().any(|choice| choice.text == word.value)).then(|| {
        let message = format!("`{}` does not take the answer `{}`", place.node.id, word.value);
        let answers = choices.iter().map(|choice| choice.as_str()).chain([APPROVALS[0], REJECTIONS[0]]);
        Diagnostic::new(Code::InvalidValue, word.span, message).suggest_among(word, answers)
    })
}

fn fields(place: &Place, written: &syntax::Node, problems: &mut Vec<Diagnostic>) -> Value {
    let Place { graphs, node, .. } = place;
    if !written.is_map() && !written.is_null() {
        let message = format!(
            "the output of `{}` is a mapping from fields to values, not {}",
            node.id,
            written.describe()
        );
        problems.push(Diagnostic::new(Code::WrongType, written.span, message));
    }
    Value::map(written.entries().iter().map(|syntax::Entry { key, value, .. }| {
        let is_given = || node.ports.writes.iter().any(|port| port.field.text == key.text);
        if key.text == USAGE_KEY {
            let usage = Shape::record([
                Key::optional("tokens", Shape::COUNT, "The tokens that it used."),
                Key::optional("cost_usd", Shape::AMOUNT, "What it cost."),
            ]);
            return (key.text.clone(), shape::read(value, &usage, "`$usage`", problems).value());
        }
        if !graphs.iter().any(|graph| graph.state.may_hold(key)) && !is_given() {
            let problem =
                Diagnostic::new(Code::UnknownField, key.span, format!("the state has no field `{key}`"));
            problems.push(match key.starts_with('$') {
                true => problem.suggest_among(key, [ERROR_KEY, ANSWER_KEY, TIMEOUT_KEY, USAGE_KEY]),
                false => problem.suggest_among(key, graphs[0].state.names()),
            });
        }
        (key.text.clone(), value.value_as(place.type_of(key)))
    }))
}
