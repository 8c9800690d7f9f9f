//! What a plain scalar means in YAML 1.1, which both Python tools read.
//!
//! Dates, `.inf`, `.nan` and integers beyond 64 bits stay text, since a state must fit in JSON.

use super::Style;
use crate::value::{Str, Type, Value};

impl Style {
    /// The value of `text`, written in this style, for a field of type `ty`.
    pub fn read(self, text: &Str, ty: Type) -> Value {
        let as_typed = self != Self::Plain || (ty.is_text() && !(ty.optional && is_null(text)));
        let resolved = if as_typed { None } else { resolve(text) };
        // YAML 1.1 takes `1e3` for text, but where a number is declared it can only be one.
        let number = || Value::parse_number(text).filter(|_| !as_typed && ty.is_number());
        resolved.or_else(number).unwrap_or_else(|| Value::Text(text.clone()))
    }
}

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// The value of a plain scalar, unless it is text.
pub(super) fn resolve(text: &str) -> Option<Value> {
    match text {
        _ if is_null(text) => Some(Value::Null),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true.into()),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false.into()),
        _ => number(text),
    }
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let starts_with_digit = unsigned.starts_with(|c: char| c.is_ascii_digit());
    if !starts_with_digit && !text.starts_with('.') {
        return None;
    }
    let (sign, digits) = (if text.starts_with('-') { -1 } else { 1 }, unsigned.replace('_', ""));
    match digits.contains('.') {
        true => float(&digits).map(|size| Value::Float(size * sign as f64)),
        false => integer(&digits).map(|size| Value::Int(size * sign)),
    }
}

fn integer(text: &str) -> Option<i64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x', ..] => (&text[2..], 16),
        [b'0', b'b', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ if text.contains(':') => return base_sixty(text),
        _ => (text, 10),
    };
    digits.chars().all(|c| c.is_digit(radix)).then(|| i64::from_str_radix(digits, radix).ok())?
}

fn base_sixty(text: &str) -> Option<i64> {
    let decimal = |part: &str| part.bytes().all(|c| c.is_ascii_digit()).then(|| part.parse::<i64>().ok())?;
    let mut parts = text.split(':');
    let first = decimal(parts.next()?)?;
    parts.try_fold(first, |total, part| {
        total.checked_mul(60)?.checked_add(decimal(part).filter(|digit| *digit < 60 && part.len() <= 2)?)
    })
}

fn float(text: &str) -> Option<f64> {
    if text.contains(':') {
        let (whole, fraction) = text.split_once('.')?;
        return format!("{}.{fraction}", base_sixty(whole)?).parse().ok();
    }
    let exponent_is_signed =
        text.split_once(['e', 'E']).is_none_or(|(_, power)| power.starts_with(['-', '+']));
    text.parse::<f64>().ok().filter(|size| exponent_is_signed && size.is_finite())
}
