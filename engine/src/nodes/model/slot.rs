//! One field of a structured reply: how it is asked for, and how it is read.

use crate::value::{Str, Type, Value};

/// What a field of a reply holds.
#[derive(Clone)]
pub(super) enum Slot {
    Of(Type),
    ListOf(Type),
    OneOf(Vec<Str>),
    /// A number from 0 to 1. As in Stargraph, it is given as text.
    Score,
    /// Text that helps the model to a better answer. It may be missing unless the state keeps it.
    Reasoning,
}

impl Slot {
    pub(super) fn schema(&self) -> Value {
        match self {
            Self::Of(ty) => ty.schema(),
            Self::ListOf(ty) => Value::map([("type", "array".into()), ("items", ty.schema())]),
            Self::OneOf(labels) => {
                Value::map([("type", "string".into()), ("enum", Value::list(labels.clone()))])
            }
            Self::Score => Type::FLOAT.schema(),
            Self::Reasoning => Type::TEXT.schema(),
        }
    }

    pub(super) fn wording(&self) -> String {
        let name = |ty: Type| ty.json_name().unwrap_or("any JSON value");
        match self {
            Self::Of(ty) => name(*ty).into(),
            Self::ListOf(ty) => format!("array of {}", name(*ty)),
            Self::OneOf(labels) => format!("one of {}", Value::list(labels.clone()).to_json()),
            Self::Score => "a decimal fraction from 0.0 to 1.0, such as 0.8".into(),
            Self::Reasoning => "string, your reasoning in a few sentences".into(),
        }
    }

    /// Mends slips of form that leave no doubt, such as `"3"` for 3 or `Spam.` for `spam`.
    pub(super) fn tidy(&self, value: &Value) -> Value {
        match self {
            Self::Of(ty) => converted(value, *ty),
            Self::ListOf(ty) => match converted(value, Type::LIST) {
                Value::List(items) => Value::list(items.iter().map(|item| converted(item, *ty))),
                other => other,
            },
            Self::OneOf(labels) => {
                let plain = |text: &str| text.trim().trim_end_matches('.').to_lowercase();
                let said = value.to_text();
                let exact = labels.iter().find(|label| **label == said);
                let label = exact.or_else(|| labels.iter().find(|label| plain(label) == plain(&said)));
                label.map_or_else(|| value.clone(), |label| label.clone().into())
            }
            Self::Score => converted(value, Type::FLOAT),
            Self::Reasoning => converted(value, Type::TEXT),
        }
    }
}

/// `value` as a `ty` where it can be read as one, and else as it is.
pub(super) fn converted(value: &Value, ty: Type) -> Value {
    match (value, ty) {
        (Value::Text(text), _) => ty.parse(text).unwrap_or_else(|| value.clone()),
        (Value::Int(_) | Value::Float(_), Type::TEXT) => value.to_text().into(),
        (Value::Int(whole), Type::FLOAT) => (*whole as f64).into(),
        (Value::Float(number), Type::INT) if *number == (*number as i64) as f64 => (*number as i64).into(),
        _ => value.clone(),
    }
}
