//! Python's methods on strings, lists and dicts.

use super::builtins::refusal;
use super::operators::{Outcome, bounded};
use crate::limits;
use crate::rules::allowance::check_size;
use crate::value::Value::{self, Int, List, Map, Null, Text};

#[rustfmt::skip]
pub const METHODS: &[&str] = &[
    "lower", "upper", "title", "capitalize", "casefold",
    "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "replace", "join",
    "split", "rsplit", "splitlines", "partition", "rpartition",
    "startswith", "endswith", "count", "find", "rfind", "index", "rindex",
    "isdigit", "isdecimal", "isnumeric", "isalpha", "isalnum", "isascii", "isspace", "isupper", "islower",
    "get", "keys", "values",
];

/// `arguments` starts with the receiver.
pub(super) fn call(name: &str, arguments: &[Value]) -> Outcome {
    let result = match (name, arguments) {
        ("replace", [Text(text), Text(old), Text(new), limit @ ..]) if limit.len() <= 1 => {
            let limit = limit.first().and_then(Value::as_int).and_then(|limit| limit.try_into().ok());
            let count = text.matches(old.as_str()).take(limit.unwrap_or(usize::MAX)).count();
            check_size(count.checked_mul(new.len()))?;
            Some(text.replacen(old.as_str(), new, count).into())
        }
        ("join", [Text(glue), List(items)]) => {
            check_size(glue.len().checked_mul(items.len()))?;
            items.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(|parts| parts.join(glue).into())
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
    let position = |at: Option<usize>| at.map_or(Int(-1), |at| text[..at].chars().count().into());
    Some(match (name, arguments) {
        ("lower" | "casefold", []) => text.to_lowercase().into(),
        ("upper", []) => text.to_uppercase().into(),
        ("title", []) => capitalized(text, |previous| !previous.is_alphabetic()).into(),
        ("capitalize", []) => capitalized(text, |_| false).into(),
        ("strip" | "lstrip" | "rstrip", [] | [Text(_) | Null]) => {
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
        ("split" | "rsplit", _) => few(split(text, name == "rsplit", arguments)?)?,
        ("partition", [Text(at)]) if !at.is_empty() => {
            Value::list(text.split_once(at.as_str()).map_or([text, "", ""], |(a, b)| [a, at, b]))
        }
        ("rpartition", [Text(at)]) if !at.is_empty() => {
            Value::list(text.rsplit_once(at.as_str()).map_or(["", "", text], |(a, b)| [a, at, b]))
        }
        ("splitlines", []) => few(text.lines().take(limits::VALUES + 1).collect())?,

        ("count", [Text(part)]) => text.matches(part.as_str()).count().into(),
        ("find", [Text(part)]) => position(text.find(part.as_str())),
        ("rfind", [Text(part)]) => position(text.rfind(part.as_str())),
        ("index", [Text(part)]) => position(Some(text.find(part.as_str())?)),
        ("rindex", [Text(part)]) => position(Some(text.rfind(part.as_str())?)),
        ("isascii", []) => text.is_ascii().into(),
        ("isdigit" | "isdecimal" | "isnumeric", []) => every(char::is_numeric),
        ("isalpha", []) => every(char::is_alphabetic),
        ("isalnum", []) => every(char::is_alphanumeric),
        ("isspace", []) => every(char::is_whitespace),
        ("isupper", []) => (has(char::is_uppercase) && !has(char::is_lowercase)).into(),
        ("islower", []) => (has(char::is_lowercase) && !has(char::is_uppercase)).into(),
        _ => return None,
    })
}

/// A list takes many times the memory of the text that it is cut from.
fn few(pieces: Vec<&str>) -> Option<Value> {
    (pieces.len() <= limits::VALUES).then(|| Value::list(pieces))
}

/// `arguments` are the separator, which `None` makes any white space, and the most cuts to make.
fn split<'t>(text: &'t str, from_end: bool, arguments: &[Value]) -> Option<Vec<&'t str>> {
    let cuts = match arguments {
        [] | [_] => None,
        [_, Int(cuts)] => usize::try_from(*cuts).ok(),
        _ => return None,
    };
    let parts = cuts.unwrap_or(usize::MAX).min(limits::VALUES) + 1;
    let mut pieces: Vec<_> = match (arguments.first().unwrap_or(&Null), from_end) {
        (Text(at), false) if !at.is_empty() => text.splitn(parts, at.as_str()).collect(),
        (Text(at), true) if !at.is_empty() => text.rsplitn(parts, at.as_str()).collect(),
        (Null, _) => words(text, from_end, parts),
        _ => return None,
    };
    if from_end {
        pieces.reverse();
    }
    Some(pieces)
}

/// At most `parts` words, in the order they are cut off. The last holds all that is left.
fn words(text: &str, from_end: bool, parts: usize) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text);
    loop {
        rest = if from_end { rest.trim_end() } else { rest.trim_start() };
        let cut = match from_end {
            true => rest.rsplit_once(char::is_whitespace).map(|(others, word)| (word, others)),
            false => rest.split_once(char::is_whitespace),
        };
        let Some((word, others)) = cut.filter(|_| words.len() + 1 < parts) else { break };
        words.push(word);
        rest = others;
    }
    words.extend(Some(rest).filter(|rest| !rest.is_empty()));
    words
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
