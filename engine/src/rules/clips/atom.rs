use std::fmt;
use std::sync::Arc;

use smol_str::ToSmolStr;

use crate::value::{Str, Value};

/// In a fact's slot, `{$symbol: NAME}` keeps a symbol apart from a string.
const SYMBOL_KEY: &str = "$symbol";

/// A CLIPS value. `==` is CLIPS's `eq`: the types must agree.
#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    Symbol(Str),
    Text(Str),
    Int(i64),
    Float(f64),
    Multifield(Arc<[Atom]>),
}

impl Atom {
    /// What an unquoted word stands for.
    pub(super) fn from_word(word: &str) -> Self {
        let number = word.starts_with(|c: char| !c.is_alphabetic()).then(|| Value::parse_number(word));
        number.flatten().map_or_else(|| Self::Symbol(word.into()), |number| Self::from(&number))
    }

    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Symbol(name) if name == "FALSE")
    }

    /// Its spelling, without quotes.
    pub fn text(&self) -> Str {
        match self {
            Self::Symbol(text) | Self::Text(text) => text.clone(),
            other => other.to_smolstr(),
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// Roughly the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Symbol(text) | Self::Text(text) => text.len(),
                Self::Multifield(items) => items.iter().map(Self::bytes).sum(),
                Self::Int(_) | Self::Float(_) => 0,
            }
    }

    /// Whether this literal is a way to write `actual`, whatever their CLIPS types.
    pub(crate) fn spells(&self, actual: &Self) -> bool {
        match (self.number(), actual) {
            (Some(number), Self::Int(_) | Self::Float(_)) => Some(number) == actual.number(),
            (_, Self::Symbol(name)) if name == "TRUE" || name == "FALSE" => {
                self.text().eq_ignore_ascii_case(name)
            }
            _ => self.text() == actual.text(),
        }
    }

    /// As a message shows it.
    pub fn brief(&self) -> String {
        match self {
            Self::Text(text) => Value::Text(text.clone()).brief(),
            Self::Symbol(name) => format!("`{}`", &name[..name.floor_char_boundary(60)]),
            other => other.to_string(),
        }
    }
}

impl From<bool> for Atom {
    fn from(flag: bool) -> Self {
        Self::Symbol(Str::new_static(if flag { "TRUE" } else { "FALSE" }))
    }
}

impl From<&Value> for Atom {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Symbol("nil".into()),
            Value::Bool(flag) => (*flag).into(),
            Value::Int(number) => Self::Int(*number),
            Value::Float(number) => Self::Float(*number),
            _ if let Some(Value::Text(name)) = value.get(SYMBOL_KEY) => Self::Symbol(name.clone()),
            other => Self::Text(other.to_text()),
        }
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        match atom {
            Atom::Symbol(name) => match name.as_str() {
                "nil" => Self::Null,
                "TRUE" | "FALSE" => Self::Bool(name == "TRUE"),
                _ => Self::map([(SYMBOL_KEY, name.into())]),
            },
            Atom::Int(number) => number.into(),
            Atom::Float(number) => number.into(),
            Atom::Text(_) | Atom::Multifield(_) => atom.text().into(),
        }
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Symbol(name) => f.write_str(name),
            Self::Text(text) => write!(f, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => Value::Float(*number).fmt(f),
            Self::Multifield(items) => write!(f, "({})", super::print::joined(items, " ")),
        }
    }
}
