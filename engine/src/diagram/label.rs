//! A rule's condition in the few words that fit on an edge.

use super::cases::subject;
use crate::catalog::VERDICT;
use crate::graph::{Action, Graph, Rule};
use crate::rules::clips::{Term, TermKind};
use crate::rules::{Condition, Constraint, NODE_FACT, Pattern};
use crate::value::{Str, Value};

/// Empty for a rule that tests only the node and does no more than go somewhere.
pub(super) fn of(graph: &Graph, rule: &Rule) -> String {
    let test = Words { graph, bound: Vec::new() }.condition(&rule.when);
    let asks = rule.interrupt().map(|_| "ask".to_owned());
    let retries = matches!(rule.route(), Some(Action::Retry { .. })).then(|| "retry".to_owned());
    join([test].into_iter().chain(asks).chain(retries), " → ")
}

pub(super) fn of_values(field: &str, values: &[Value]) -> String {
    join(values.iter().map(|value| equals(field, &value.to_text())), ", ")
}

fn equals(subject: &str, value: &str) -> String {
    match value {
        "" => format!("{subject} is empty"),
        _ if subject == VERDICT => value.to_owned(),
        "True" | "true" | "TRUE" => subject.to_owned(),
        "False" | "false" | "FALSE" => format!("not {subject}"),
        _ => format!("{subject} = {value}"),
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

struct Words<'a> {
    graph: &'a Graph,
    /// The field behind each variable.
    bound: Vec<(Str, Str)>,
}

impl Words<'_> {
    fn condition(&mut self, condition: &Condition) -> String {
        match condition {
            Condition::All(parts) => join(parts.iter().map(|part| self.condition(part)), " and "),
            Condition::Any(parts) => join(parts.iter().map(|part| self.condition(part)), " or "),
            Condition::Not(inner, _) if inner.tests_only_the_node() => format!("not {inner}"),
            Condition::Not(inner, _) => format!("not ({})", self.condition(inner)),
            Condition::Exists(inner) => self.condition(inner),
            Condition::Pattern(pattern) => self.pattern(pattern),
            Condition::Test(term) => self.term(term),
            Condition::Expression(expression) => {
                // Tidying a model's reply takes the room that the value needs.
                let text = expression.text.replace(".strip()", "").replace(".lower()", "");
                let words = text.split_whitespace();
                join(words.map(|word| word.strip_prefix("state.").unwrap_or(word).to_owned()), " ")
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) -> String {
        match &pattern.slots[..] {
            _ if pattern.fact.text == NODE_FACT => String::new(),
            [] => pattern.fact.to_string(),
            slots => {
                let tests =
                    slots.iter().map(|it| self.constraint(&subject(self.graph, pattern, it), &it.constraint));
                join(tests, " and ")
            }
        }
    }

    fn constraint(&mut self, subject: &Str, constraint: &Constraint) -> String {
        match constraint {
            Constraint::Anything => String::new(),
            Constraint::Is(atom, _) => equals(subject, &atom.text()),
            Constraint::Variable(name) => match self.field(name) {
                Some(other) => format!("{subject} = {other}"),
                None => {
                    self.bound.push((name.text.clone(), subject.clone()));
                    String::new()
                }
            },
            Constraint::Not(inner) => format!("{subject} ≠ {inner}"),
            Constraint::All(parts) => join(parts.iter().map(|part| self.constraint(subject, part)), " and "),
            Constraint::Any(parts) => join(parts.iter().map(|part| self.constraint(subject, part)), " or "),
            Constraint::Holds(term) => self.term(term),
            Constraint::Equals(term) => format!("{subject} = {}", self.term(term)),
        }
    }

    fn term(&self, term: &Term) -> String {
        let (name, arguments) = match &term.kind {
            TermKind::Atom(atom) => return atom.to_string(),
            TermKind::Variable(name) => {
                return self.field(name).map_or_else(|| term.to_string(), Str::to_string);
            }
            TermKind::Call(function, arguments) => (function.name, arguments),
        };
        let parts = arguments.iter().map(|argument| self.term(argument));
        match name {
            "float" | "integer" | "string-to-field" => parts.collect(),
            "eq" => join(parts, " = "),
            "neq" | "<>" | "!=" => join(parts, " ≠ "),
            "=" | "<" | "<=" | ">" | ">=" | "and" => join(parts, &format!(" {name} ")),
            "+" | "-" | "*" | "/" | "or" => format!("({})", join(parts, &format!(" {name} "))),
            _ => format!("{name}({})", join(parts, ", ")),
        }
    }

    fn field(&self, variable: &str) -> Option<&Str> {
        self.bound.iter().find(|(name, _)| name == variable).map(|(_, field)| field)
    }
}
