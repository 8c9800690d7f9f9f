//! Python's built-in functions, and those of its `math` module.

use std::cmp::Ordering;

use super::operators::{OVERFLOW, Outcome, finite};
use crate::value::{Type, Value};

pub const FUNCTIONS: &[&str] = &["len", "str", "int", "float", "bool", "abs", "min", "max", "isinstance"];
pub const MATH_FUNCTIONS: &[&str] = &[
    "abs", "round", "min", "max", "floor", "ceil", "sqrt", "exp", "log", "log2", "log10", "sin", "cos",
    "tan", "asin", "acos", "atan",
];

pub(super) fn call(name: &str, arguments: &[Value]) -> Outcome {
    match (name, arguments) {
        ("len", [Value::Text(text)]) => Ok(text.chars().count().into()),
        ("len", [Value::List(items)]) => Ok(items.len().into()),
        ("len", [Value::Map(map)]) => Ok(map.len().into()),
        ("str", [value]) => Ok(value.to_text().into()),
        ("bool", [value]) => Ok(value.is_truthy().into()),
        ("int", [Value::Text(text)]) if let Some(number) = Type::INT.parse(text) => Ok(number),
        ("float", [Value::Text(text)]) if let Some(number) = Type::FLOAT.parse(text) => Ok(number),
        ("min" | "max", [Value::List(items)]) => extreme(name, items),
        ("min" | "max", [_, _, ..]) => extreme(name, arguments),
        ("int" | "round" | "floor" | "ceil", [value]) if let Some(number) = value.as_int() => {
            Ok(number.into())
        }
        ("abs", [value]) if let Some(number) = value.as_int() => {
            number.checked_abs().map(Value::Int).ok_or(OVERFLOW.into())
        }
        ("round", [value, Value::Int(digits)]) if let Some(number) = value.as_float() => {
            let rounded = round_to(number, *digits);
            match value {
                Value::Float(_) => finite(rounded),
                _ if *digits >= 0 => Ok(value.clone()),
                _ => integer(rounded),
            }
        }
        ("log", [value, base]) if let (Some(x), Some(base)) = (value.as_float(), base.as_float()) => {
            finite(x.ln() / base.ln())
        }
        (_, [value]) if let Some(result) = value.as_float().and_then(|number| on_float(name, number)) => {
            result
        }
        _ => Err(refusal(name, arguments)),
    }
}

pub(super) fn refusal(name: &str, arguments: &[Value]) -> String {
    match &arguments.iter().map(Value::brief).collect::<Vec<_>>()[..] {
        [] => format!("`{name}` needs an argument"),
        shown => format!("`{name}` does not work on {}", shown.join(" and ")),
    }
}

fn on_float(name: &str, x: f64) -> Option<Outcome> {
    let function = match name {
        "int" => return Some(integer(x.trunc())),
        "floor" => return Some(integer(x.floor())),
        "ceil" => return Some(integer(x.ceil())),
        "round" => return Some(integer(x.round_ties_even())),
        "float" => std::convert::identity,
        "abs" => f64::abs,
        "sqrt" => f64::sqrt,
        "exp" => f64::exp,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        _ => return None,
    };
    Some(finite(function(x)))
}

fn integer(whole: f64) -> Outcome {
    if whole.abs() < i64::MAX as f64 { Ok(Value::Int(whole as i64)) } else { Err(OVERFLOW.into()) }
}

/// Rounds the exact decimal value, as Python does, which scaling by a power of ten would not.
fn round_to(number: f64, digits: i64) -> f64 {
    match usize::try_from(digits.min(340)) {
        Ok(digits) => format!("{number:.digits$}").parse().unwrap_or(number),
        Err(_) => {
            let scale = 10_f64.powi(-digits.max(-308) as i32);
            (number / scale).round_ties_even() * scale
        }
    }
}

fn extreme(name: &str, values: &[Value]) -> Outcome {
    let wanted = if name == "min" { Ordering::Less } else { Ordering::Greater };
    let (first, rest) = values.split_first().ok_or_else(|| format!("`{name}` of nothing"))?;
    let best =
        rest.iter().try_fold(first, |best, next| Some(if next.order(best)? == wanted { next } else { best }));
    best.cloned().ok_or_else(|| refusal(name, values))
}
