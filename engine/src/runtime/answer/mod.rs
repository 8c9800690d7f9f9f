//! Checks what a person gave against the question that was asked.

mod consent;
mod typed;

use consent::{consent, cores, yes_or_no};
use typed::{refuse_slips, type_of, typed, typed_fields};

use crate::catalog::VERDICT;
use crate::diagnostic::{listing, suggestion};
use crate::graph::StateSchema;
use crate::machine::{Form, Question};
use crate::nodes::{Answer, misfits};
use crate::value::{Map, Type, Value};

/// What a person gave. Typed text is read as whatever the question wants.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Approve,
    Reject,
    Text(String),
    /// Typed text for each key.
    Fields(Map),
    Json(Value),
}

impl Reply {
    /// `state` is that of the graph which asks.
    pub(super) fn check(self, question: &Question, state: &StateSchema) -> Result<Answer, String> {
        let is_typed = matches!(self, Self::Fields(_));
        let value = match self {
            Self::Approve => return decide(question, true),
            Self::Reject => return decide(question, false),
            Self::Text(text) => typed(question, &text),
            Self::Fields(fields) => {
                refuse_slips(question, state, &fields)?;
                typed_fields(question, state, fields)
            }
            Self::Json(value) => value,
        };
        for (name, value) in value.as_map().into_iter().flatten() {
            if !state.type_of(name).admits(value) {
                return Err(format!("`{name}` must be {}, not {}", state.type_of(name), value.brief()));
            }
        }
        match question.form {
            Form::YesOrNo => {
                // A typed key that means nothing here is more likely a slip than a yes.
                let is_yes = consent(&value, |key| !is_typed || state.may_hold(key)).ok_or_else(|| {
                    let help = if value.as_map().is_some() { "; say which under `answer`" } else { "" };
                    format!("the answer must be yes or no, not {}{help}", value.brief())
                })?;
                let value = if value.as_map().is_some() { value } else { is_yes.into() };
                Ok(Answer { value, is_rejection: !is_yes, ..Answer::default() })
            }
            Form::Choice => {
                let (key, core) = cores(&value).next().unwrap_or(("", &value));
                let (choice, mut fields) =
                    (choice(question, core)?, value.as_map().cloned().unwrap_or_default());
                fields.retain(|name, _| name != key && state.may_hold(name));
                let value = match fields.is_empty() {
                    true => choice,
                    false => Value::map(fields.into_iter().chain([(VERDICT.into(), choice)])),
                };
                Ok(Answer { value, ..Answer::default() })
            }
            Form::Text | Form::Schema => valid(question, value),
        }
    }
}

/// A bare yes or no, said in the question's own terms where it has such.
fn decide(question: &Question, is_yes: bool) -> Result<Answer, String> {
    let among = |schema: &Value| match schema.get("enum").and_then(Value::as_list) {
        Some(options) => options.iter().find(|option| yes_or_no(option) == Some(is_yes)).cloned(),
        None => (type_of(schema) == Some(Type::BOOL)).then(|| is_yes.into()),
    };
    let in_form =
        || question.sole_property().and_then(|(name, schema)| Some(Value::map([(name, among(schema)?)])));
    let value = among(&question.schema).or_else(in_form);
    match (value, question.form) {
        (value, _) if !is_yes => Ok(Answer { value: value.into(), is_rejection: true, ..Answer::default() }),
        (Some(value), _) => valid(question, value),
        (None, Form::Choice) => Err(format!("the answer must be {}", choices(question))),
        (None, Form::Schema) => valid(question, Type::MAP.zero()),
        (None, _) if question.properties().next().is_some() => Err(format!(
            "the rules read {}, so the answer must give a value",
            listing(question.properties().map(|(name, _)| name), "and")
        )),
        (None, _) => Ok(Answer::default()),
    }
}

fn choice(question: &Question, given: &Value) -> Result<Value, String> {
    // YAML reads a bare `no` as false.
    let meant = if let Value::Bool(is_yes) = given { Some(*is_yes) } else { None };
    let (given, all) = (given.to_text(), || question.choices.iter());
    let found =
        all().find(|it| **it == given).or_else(|| all().find(|it| it.eq_ignore_ascii_case(given.trim())));
    let found =
        found.or_else(|| all().find(|it| meant.is_some() && yes_or_no(&(*it).clone().into()) == meant));
    found.map(|choice| choice.clone().into()).ok_or_else(|| {
        let help = suggestion(&given, all().map(|it| it.as_str()));
        format!("the answer must be {}, not `{given}`{help}", choices(question))
    })
}

fn choices(question: &Question) -> String {
    listing(question.choices.iter().map(|choice| choice.as_str()), "or")
}

fn valid(question: &Question, value: Value) -> Result<Answer, String> {
    match misfits(&question.schema, &value) {
        None => Ok(Answer { value, ..Answer::default() }),
        Some(why) => Err(format!("the answer does not fit the question: {why}")),
    }
}

#[cfg(test)]
mod tests;
