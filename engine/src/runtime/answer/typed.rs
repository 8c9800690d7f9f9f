//! Reads typed text as the types that a question wants.

use crate::diagnostic::closest;
use crate::graph::StateSchema;
use crate::machine::Question;
use crate::value::{Map, Type, Value};

pub(super) fn typed(question: &Question, text: &str) -> Value {
    let whole = convert(text, type_of(&question.schema));
    match question.sole_property() {
        Some((name, schema)) if whole.as_map().is_none() => {
            Value::map([(name, convert(text, type_of(schema)))])
        }
        _ => whole,
    }
}

/// A misspelt key would be dropped, and the run would go on as if it had not been given.
pub(super) fn refuse_slips(question: &Question, state: &StateSchema, fields: &Map) -> Result<(), String> {
    let asked = || question.properties().map(|(name, _)| name);
    let is_known =
        |key: &str| key == "answer" || state.fields.contains_key(key) || asked().any(|it| it == key);
    for key in fields.keys().filter(|key| !is_known(key)) {
        if let Some(near) = closest(key, asked().filter(|name| !fields.contains_key(*name))) {
            return Err(format!("the question does not ask for `{key}`; did you mean `{near}`?"));
        }
    }
    Ok(())
}

pub(super) fn typed_fields(question: &Question, state: &StateSchema, fields: Map) -> Value {
    let property = |name: &str| question.properties().find(|(it, _)| *it == name).map(|(_, schema)| schema);
    let is_form = Type::of_schema(&question.schema) == Some(Type::MAP);
    let is_whole =
        fields.len() == 1 && property("answer").is_none() && (!is_form || question.sole_property().is_some());
    if let Some(text) = fields.get("answer").filter(|_| is_whole) {
        return typed(question, &text.to_text());
    }
    Value::map(fields.into_iter().map(|(name, text)| {
        let declared = Some(state.type_of(&name)).filter(|ty| *ty != Type::ANY);
        let value = match property(&name).and_then(type_of).or(declared) {
            None => Value::from_json(&text.to_text()).unwrap_or(text),
            ty => convert(&text.to_text(), ty),
        };
        (name, value)
    }))
}

/// Text that is not of the type stays text, for the schema to complain about.
fn convert(text: &str, ty: Option<Type>) -> Value {
    ty.and_then(|ty| ty.parse(text)).unwrap_or_else(|| text.into())
}

pub(super) fn type_of(schema: &Value) -> Option<Type> {
    let first_option = || schema.get("enum")?.as_list()?.first().map(Type::of);
    Type::of_schema(schema).or_else(first_option)
}
