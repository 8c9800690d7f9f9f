//! Python's methods on strings, lists and dicts.

use super::builtins::refusal;
use super::operators::{Outcome, bounded, too_large};
use crate::limits;
use crate::value::Value::{self, List, Map, Text};

pub const METHODS: &[&str] = &[
    "lower",
    "upper",
    "strip",
    "lstrip",
    "rstrip",
    "startswith",
    "endswith",
    "split",
    "splitlines",
    "replace",
    "count",
    "find",
    "rfind",
    "index",
    "join",
    "title",
    "capitalize",
    "casefold",
    "removeprefix",
    "removesuffix",
    "isdigit",
    "isdecimal",
    "isnumeric",
    "isalpha",
    "isalnum",
    "isspace",
    "isupper",
    "islower",
    "get",
    "keys",
    "values",
];

/// `arguments` starts with the receiver.
pub(super) fn call(name: &str, arguments: &[Value]) -> Outcome {
    let result = match (name, arguments) {
        ("replace", [Text(text), Text(old), Text(new), limit @ ..]) if limit.len() <= 1 => {
            let limit = limit.first().and_then(Value::as_int).and_then(|limit| limit.try_into().ok());
            let count = text.matches(old.as_str()).take(limit.unwrap_or(usize::MAX)).count();
            if count.saturating_mul(new.len()) > limits::STATE_BYTES {
                return Err(too_large());
            }
            Some(text.replacen(old.as_str(), new, count).into())
        }
        ("join", [Text(glue), List(items)])
            if glue.len().saturating_mul(items.len()) > limits::STATE_BYTES =>
        {
            return Err(too_large());
        }
        (_, [Text(text), rest @ ..]) => on_text(text, name, rest),
        ("count", [List(items), wanted]) => {
            Some(items.iter().filter(|item| item.equals(wanted)).count().into())
        }
        ("index", [List(items), wanted]) => {
            items.iter().position(|item| item.equals(wanted)).map(Value::from)
        }
        ("get", [Map(map), Text(key), absent @ ..]) if absent.len() <= 1 => {
            Some(map.get(key).or(absent.first()).cloned().unwrap_or_default())
        }
        ("keys", [Map(map)]) => Some(Value::list(map.keys().cloned())),
        ("values", [Map(map)]) => Some(Value::list(map.values().cloned())),
        _ => None,
    };
    bounded(result.ok_or_else(|| refusal(name, arguments))?)
}

fn on_text(text: &str, name: &str, arguments: &[Value]) -> Option<Value> {
    let every = |test: fn(char) -> bool| Value::Bool(!text.is_empty() && text.chars().all(test));
    let has = |test: fn(char) -> bool| text.chars().any(test);
    let position = |at: Option<usize>| at.map_or(Value::Int(-1), |at| text[..at].chars().count().into());
    Some(match (name, arguments) {
        ("lower" | "casefold", []) => text.to_lowercase().into(),
        ("upper", []) => text.to_uppercase().into(),
        ("title", []) => capitalized(text, |previous| !previous.is_alphabetic()).into(),
        ("capitalize", []) => capitalized(text, |_| false).into(),
        ("strip" | "lstrip" | "rstrip", [] | [Text(_)]) => {
            let given = arguments.first().and_then(Value::as_str);
            let strips = |c: char| given.map_or(c.is_whitespace(), |chars| chars.contains(c));
            let text = if name == "rstrip" { text } else { text.trim_start_matches(strips) };
            (if name == "lstrip" { text } else { text.trim_end_matches(strips) }).into()
        }
        ("startswith" | "endswith", [options]) => {
            let options = options
                .as_list()
                .unwrap_or(arguments)
                .iter()
                .map(Value::as_str)
                .collect::<Option<Vec<_>>>()?;
            options
                .iter()
                .any(|part| if name == "startswith" { text.starts_with(part) } else { text.ends_with(part) })
                .into()
        }
        ("removeprefix", [Text(part)]) => text.strip_prefix(part.as_str()).unwrap_or(text).into(),
        ("removesuffix", [Text(part)]) => text.strip_suffix(part.as_str()).unwrap_or(text).into(),
        ("split", []) => Value::list(text.split_whitespace()),
        ("split", [Text(at)]) if !at.is_empty() => Value::list(text.split(at.as_str())),
        ("split", [Text(at), Value::Int(most)]) if !at.is_empty() => {
            Value::list(text.splitn(usize::try_from(*most).map_or(usize::MAX, |most| most + 1), at.as_str()))
        }
        ("splitlines", []) => Value::list(text.lines()),
        ("join", [List(items)]) => {
            items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join(text).into()
        }
        ("count", [Text(part)]) => text.matches(part.as_str()).count().into(),
        ("find", [Text(part)]) => position(text.find(part.as_str())),
        ("rfind", [Text(part)]) => position(text.rfind(part.as_str())),
        ("index", [Text(part)]) => position(Some(text.find(part.as_str())?)),
        ("isdigit" | "isdecimal" | "isnumeric", []) => every(char::is_numeric),
        ("isalpha", []) => every(char::is_alphabetic),
        ("isalnum", []) => every(char::is_alphanumeric),
        ("isspace", []) => every(char::is_whitespace),
        ("isupper", []) => (has(char::is_uppercase) && !has(char::is_lowercase)).into(),
        ("islower", []) => (has(char::is_lowercase) && !has(char::is_uppercase)).into(),
        _ => return None,
    })
}

/// Small letters, but for the first and for each that comes after a character that `starts_word`.
fn capitalized(text: &str, starts_word: fn(char) -> bool) -> String {
    let (mut out, mut capital) = (String::new(), true);
    for c in text.chars() {
        if capital {
            out.extend(c.to_uppercase())
        } else {
            out.extend(c.to_lowercase())
        }
        capital = starts_word(c);
    }
    out
}
