//! Outputs that stand in for nodes.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Graph, Node, Sink};
use crate::syntax::{self, Kind};
use crate::value::{Map, Str, Type, Value};

/// An output of the form `{$error: message}` is a failure.
pub const ERROR_KEY: &str = "$error";

/// For each node's path, one output a visit; the last repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fixtures(FxHashMap<Str, Vec<Value>>);

impl Fixtures {
    /// Reads a mapping from node paths to an output, or to a list of outputs.
    pub fn read(graph: &Graph, root: &syntax::Node, problems: &mut Vec<Diagnostic>) -> Self {
        if !root.is_map() && !root.is_null() {
            problems.push(Diagnostic::new(
                Code::WrongType,
                root.span,
                "fixtures are a mapping from nodes to their outputs",
            ));
        }
        let mut fixtures = FxHashMap::default();
        for entry in root.entries() {
            let Some((graphs, node)) =
                find(graph, &entry.key).map_err(|problem| problems.push(*problem)).ok()
            else {
                continue;
            };
            let visits = if let Kind::List(visits) = &entry.value.kind {
                &visits[..]
            } else {
                std::slice::from_ref(&entry.value)
            };
            fixtures.insert(
                entry.key.text.clone(),
                visits.iter().map(|it| output(&graphs, node, it, problems)).collect(),
            );
        }
        Self(fixtures)
    }

    /// Fixtures that are values already, such as a witness's.
    pub fn from_values(values: &Map) -> Self {
        let visits = |value: &Value| value.as_list().map_or_else(|| vec![value.clone()], <[Value]>::to_vec);
        Self(values.iter().map(|(path, value)| (path.clone(), visits(value))).collect())
    }

    /// The output for a visit, counted from 0 over the whole run.
    pub fn get(&self, path: &str, visit: usize) -> Option<&Value> {
        self.0.get(path).and_then(|outputs| outputs.get(visit).or(outputs.last()))
    }
}

/// The node at a path such as `parent/child`, with the graphs whose state it can write, its own first.
fn find<'g>(root: &'g Graph, path: &Name) -> Result<(Vec<&'g Graph>, &'g Node), Box<Diagnostic>> {
    let (mut graphs, mut rest) = (vec![root], path.as_str());
    loop {
        let graph = graphs[0];
        if let Some(node) = graph.node(rest) {
            return Ok((graphs, node));
        }
        let inside = rest.split_once('/').and_then(|(name, inner)| Some((graph.node(name)?, inner)));
        let Some((node, child, inner)) =
            inside.and_then(|(node, inner)| Some((node, node.child.as_deref()?, inner)))
        else {
            let mut span = path.span;
            span.start = span.end.saturating_sub(rest.len() as u32).max(span.start);
            let problem = Diagnostic::new(Code::UnknownNode, span, format!("there is no node `{path}`"));
            return Err(problem.suggest_among(rest, graph.node_names()).into());
        };
        graphs.truncate(if node.shares_state() { graphs.len() } else { 0 });
        graphs.insert(0, child);
        rest = inner;
    }
}

fn output(graphs: &[&Graph], node: &Node, written: &syntax::Node, problems: &mut Vec<Diagnostic>) -> Value {
    if written.get(ERROR_KEY).is_some() {
        return written.value();
    }
    if let Sink::Step(path) = &node.sink {
        // `{answer: text}` for a step whose output is `answer` can only mean `text`.
        let unwrapped = match (written.entries(), path) {
            ([entry], Some(path)) if entry.key.text == path.to_string() => &entry.value,
            _ => written,
        };
        let gives_text =
            matches!(node.kind.effect, crate::catalog::Effect::Model | crate::catalog::Effect::Person);
        return unwrapped.value_as(if gives_text { Type::TEXT } else { Type::ANY });
    }
    if !written.is_map() && !written.is_null() {
        let message = format!(
            "the output of `{}` is a mapping from fields to values, not {}",
            node.id,
            written.describe()
        );
        problems.push(Diagnostic::new(Code::WrongType, written.span, message));
    }
    Value::map(written.entries().iter().map(|entry| {
        let schema =
            graphs.iter().map(|graph| &graph.state).find(|state| state.fields.contains_key(&entry.key.text));
        let is_given = || node.ports.writes.iter().any(|port| port.field.text == entry.key.text);
        if !graphs.iter().any(|graph| graph.state.may_hold(&entry.key)) && !is_given() {
            let problem = Diagnostic::new(
                Code::UnknownField,
                entry.key.span,
                format!("the state has no field `{}`", entry.key),
            );
            problems.push(problem.suggest_among(&entry.key, graphs[0].state.names()));
        }
        (
            entry.key.text.clone(),
            entry.value.value_as(schema.map_or(Type::ANY, |state| state.type_of(&entry.key))),
        )
    }))
}
