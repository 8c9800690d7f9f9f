//! What Python does with a value: print it, test it, compare it and index it.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use ruff_python_ast::str::TripleQuotes;
use ruff_python_literal::escape::UnicodeEscape;
use smol_str::ToSmolStr;

use super::{Str, Value};

const BRIEF_CHARS: usize = 60;

impl Value {
    /// Python's `str()`, without a copy when this is text already.
    pub fn to_text(&self) -> Str {
        if let Self::Text(text) = self { text.clone() } else { self.to_smolstr() }
    }

    /// Python's `repr()`.
    pub fn repr(&self) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Text(text) => UnicodeEscape::new_repr(text).str_repr(TripleQuotes::No).write(f),
            other => other.fmt(f),
        })
    }

    /// `repr()`, cut short for a message.
    pub fn brief(&self) -> String {
        let mut text = self.repr().to_string();
        if let Some((end, _)) = text.char_indices().nth(BRIEF_CHARS) {
            text.replace_range(end.., "…");
        }
        text
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Map(map) => !map.is_empty(),
        }
    }

    /// Python's `==`.
    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b))
            }
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| a.equals(b)))
            }
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }

    /// Python's `<` and its relatives; `None` where Python raises.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            (Self::List(a), Self::List(b)) => match a.iter().zip(b.iter()).find(|(a, b)| !a.equals(b)) {
                Some((a, b)) => a.order(b),
                None => Some(a.len().cmp(&b.len())),
            },
            _ => self.as_float()?.partial_cmp(&other.as_float()?),
        }
    }

    /// An item of a list or a character of a text, counted from the end when negative.
    pub fn item(&self, index: i64) -> Option<Self> {
        match self {
            Self::List(items) => position(index, items.len()).map(|at| items[at].clone()),
            Self::Text(text) => {
                let found = text.chars().nth(position(index, text.chars().count())?)?;
                Some(found.to_smolstr().into())
            }
            _ => None,
        }
    }
}

/// Where a Python index points in a sequence of `len` items.
pub(super) fn position(index: i64, len: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 { len.checked_sub(distance) } else { (distance < len).then_some(distance) }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let comma = |index: usize| if index == 0 { "" } else { ", " };
        match self {
            Self::Null => f.write_str("None"),
            Self::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => f.write_str(&ruff_python_literal::float::to_string(*number)),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{}", comma(index), item.repr())?;
                }
                f.write_str("]")
            }
            Self::Map(map) => {
                f.write_str("{")?;
                for (index, (key, item)) in map.iter().enumerate() {
                    write!(f, "{}{}: {}", comma(index), Self::Text(key.clone()).repr(), item.repr())?;
                }
                f.write_str("}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Value {
        Value::from_json(text).unwrap()
    }

    #[test]
    fn prints_as_python_does() {
        let value = json(r#"{"k": "it's", "n": [1, 2.0, 1e16, 1e-5, true, null], "s": "a\nb"}"#);
        assert_eq!(
            value.to_string(),
            r#"{'k': "it's", 'n': [1, 2.0, 1e+16, 1e-05, True, None], 's': 'a\nb'}"#
        );
    }

    #[test]
    fn python_equality_is_looser_than_identity() {
        assert!(json("[1, true]").equals(&json("[1.0, 1]")));
        assert_ne!(json("1"), json("1.0"));
        assert!(!json("\"1\"").equals(&json("1")));
    }

    #[test]
    fn mixed_types_have_no_order() {
        assert_eq!(json("\"a\"").order(&json("1")), None);
        assert_eq!(json("[1, 2]").order(&json("[1, 2.5]")), Some(Ordering::Less));
    }
}
