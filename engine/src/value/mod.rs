//! The values that a state holds, with Python's equality and printing.

mod format_spec;
mod json;
mod path;
mod python;
mod types;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

pub use format_spec::FormatSpec;
pub use path::{FieldPath, Hop, STEPS};
pub use smol_str::SmolStr as Str;
pub use types::{BaseType, Type};

use crate::limits;

/// A mapping that keeps its keys in the order they were written.
pub type Map = indexmap::IndexMap<Str, Value, rustc_hash::FxBuildHasher>;

/// A JSON-like value that is cheap to clone.
///
/// `==` is identity: `1`, `1.0` and `true` differ. [`Value::equals`] is Python's `==`.
/// `Display` is Python's `str()`.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Str),
    List(Arc<Vec<Value>>),
    Map(Arc<Map>),
}

impl Value {
    pub fn map<K: Into<Str>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<Map>().into()
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::List(Arc::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    /// As in Python, a boolean is an integer.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            Self::Bool(flag) => Some(i64::from(*flag)),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            other => other.as_int().map(|number| number as f64),
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// The value under `key`, if this is a mapping that has one.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    /// The number that `text` spells, if it spells a finite one.
    pub fn parse_number(text: &str) -> Option<Self> {
        let text = text.trim();
        let float = || text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Self::Float);
        text.parse().ok().map(Self::Int).or_else(float)
    }

    /// Roughly the bytes that this takes as JSON, or `None` if no state may hold it.
    pub fn size(&self) -> Option<usize> {
        fn add(value: &Value, depth: usize, total: &mut usize) -> bool {
            *total += 4 + value.as_str().map_or(0, str::len);
            let fits = depth <= limits::NESTING && *total <= limits::STATE_BYTES;
            fits && match value {
                Value::List(items) => items.iter().all(|item| add(item, depth + 1, total)),
                Value::Map(map) => map.iter().all(|(key, item)| {
                    *total += key.len();
                    add(item, depth + 1, total)
                }),
                _ => true,
            }
        }
        let mut total = 0;
        add(self, 0, &mut total).then_some(total)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(items) => items.hash(state),
            // Equal mappings may differ in order.
            Self::Map(map) => {
                map.iter().map(|entry| map.hasher().hash_one(entry)).fold(0, u64::wrapping_add).hash(state)
            }
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i64 => Int, f64 => Float, &str => Text, String => Text, Str => Text,
    Vec<Value> => List, Map => Map,
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
