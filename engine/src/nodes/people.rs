//! Questions to people: interrupt nodes, interrupt actions and approval gates.

use serde::{Deserialize, Serialize};

use super::{Request, Site};
use crate::catalog::{KindId, VERDICT};
use crate::graph::timeout_target;
use crate::machine::{Form, Outcome, Output, Question, Stop};
use crate::rules::Reference;
use crate::value::{Map, Str, Type, Value};

/// Why a node fails whose question has timed out.
pub const UNANSWERED: &str = "nobody answered in time";

/// The result of a [`Request::Question`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub value: Value,
    pub is_rejection: bool,
    pub timed_out: bool,
    /// Who gave it.
    pub actor: Option<Str>,
}

pub(super) async fn ask(site: &Site<'_>) -> Outcome {
    let result = site.perform(Request::Question(question(site)?)).await?;
    let answer = result.deserialize_into().map_err(|error| format!("the answer cannot be read: {error}"))?;
    answer_output(site, &answer)
}

/// What is asked at this site.
pub fn question(site: &Site) -> Result<Question, String> {
    let choices: Vec<Str> = site.config("choices").names().map(|choice| choice.text).collect();
    let is_gate = is_gate(site);
    let (form, schema) = match site.config("schema") {
        _ if !choices.is_empty() => {
            (Form::Choice, Value::map([("enum", Value::list(choices.iter().cloned()))]))
        }
        schema if !schema.is_absent() => (Form::Schema, schema.value()),
        _ if !is_gate && is_answer_read(site) => (Form::Text, open_schema(site)),
        _ => (Form::YesOrNo, Type::BOOL.schema()),
    };
    Ok(Question {
        prompt: if is_gate {
            format!("Approve `{}`?", site.path())
        } else {
            site.config("prompt").resolve(site.state)?.to_string()
        },
        schema,
        form,
        choices,
        payload: Some(site.config("interrupt_payload").value()).filter(Value::is_truthy),
        capability: site.config("requested_capability").as_str().map(Str::from),
        timeout_s: site.config(if is_gate { "timeout_seconds" } else { "timeout" }).number(),
    })
}

/// The schema of an answer that the file does not describe: its `out` field's type, or else the fields that
/// the rules at this node test.
fn open_schema(site: &Site) -> Value {
    let state = &site.graph.state;
    let of_field = |name: &str| state.type_of(name).schema();
    if let Some(out) = site.config("out").as_str() {
        // Any answer can be written as text.
        return if state.type_of(out).is_text() { Type::MAP.zero() } else { of_field(out) };
    }
    let mut fields = Map::default();
    for rule in site.graph.rules_at(site.id) {
        site.graph.rules[rule].when.references(&mut |reference| match reference {
            Reference::Field(name) => _ = fields.insert(name.text.clone(), of_field(&name)),
            Reference::Fact(name) => {
                fields.extend(state.mirrors().fields(&name).map(|field| (field.clone(), of_field(field))));
            }
            Reference::Node(_) => {}
        });
    }
    Value::map([("type", "object".into()), ("properties", fields.into())])
}

/// What an answer does to the run.
pub fn answer_output(site: &Site, answer: &Answer) -> Outcome {
    let on_timeout = site.config("on_timeout").as_str();
    let is_rejection = match (answer.timed_out, timeout_target(site.settings()), on_timeout) {
        (false, ..) => answer.is_rejection,
        (true, Some(target), _) => return Ok(Output { jump: Some(target.text), ..Output::default() }),
        (true, None, Some(decision @ ("approve" | "reject"))) => decision == "reject",
        (true, ..) => return Err(UNANSWERED.to_owned().into()),
    };
    // Without a value, a rejection would leave the state as it was, and nothing could tell it from a yes.
    let is_silent = !is_gate(site) && answer.value == Value::Null && site.config("out").is_absent();
    if is_rejection && (is_silent || !is_answer_read(site)) {
        return Err(Stop::Cancelled(format!("`{}` was rejected", site.path())));
    }
    let value =
        if is_gate(site) { decision(is_rejection) } else { fields(site, &answer.value, is_rejection).into() };
    Ok(value.into())
}

fn decision(is_rejection: bool) -> Value {
    if is_rejection { "rejected" } else { "approved" }.into()
}

/// What an interrupt writes: the fields that its answer names, a choice as the verdict, and the whole to `out`.
fn fields(site: &Site, answer: &Value, is_rejection: bool) -> Map {
    let named = answer.as_map().into_iter().flatten().filter(|(name, _)| site.graph.state.may_hold(name));
    let mut fields: Map = named.map(|(name, value)| (name.clone(), value.clone())).collect();
    let choice = Some(answer.get(VERDICT).unwrap_or(answer))
        .filter(|choice| !site.config("choices").is_absent() && choice.as_str().is_some());
    fields.extend(choice.map(|choice| (VERDICT.into(), choice.clone())));
    if let Some(out) = site.config("out").as_str() {
        let given = choice.unwrap_or(answer);
        let whole = match (given, site.graph.state.type_of(out)) {
            (Value::Null | Value::Bool(_), ty) if ty.is_text() => decision(is_rejection),
            (Value::Null, ty) if ty.admits(&true.into()) => (!is_rejection).into(),
            (Value::Null, ty) => ty.zero(),
            (Value::Text(text), ty) => ty.parse(text).unwrap_or_else(|| given.clone()),
            (value, ty) if ty.is_text() => value.to_json().into(),
            (value, _) => value.clone(),
        };
        fields.insert(out.into(), whole);
    }
    fields
}

fn is_gate(site: &Site) -> bool {
    site.interrupt.is_none() && site.node.kind.id == KindId::ApprovalGate
}

fn is_answer_read(site: &Site) -> bool {
    let of_rule = site.interrupt.and_then(|rule| site.graph.rules[rule].answer_ports());
    site.graph.reads_answer(site.id, of_rule.as_ref().unwrap_or(&site.node.ports))
}
