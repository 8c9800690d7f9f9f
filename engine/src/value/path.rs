//! A place in the state, such as `report` or `rows[1].sku`.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::python::position;
use super::{Map, Str, Value};

/// The field in which a workflow keeps each step's `output` and `status`, by its id.
pub const STEPS: &str = "steps";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Hop {
    Key(Str),
    Index(i64),
}

/// A state field, and the way from it to one of its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldPath {
    pub field: Str,
    pub hops: Vec<Hop>,
}

impl FieldPath {
    pub fn field(name: impl Into<Str>) -> Self {
        Self { field: name.into(), hops: Vec::new() }
    }

    /// Parses `a.b[0].c`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut hops = Vec::new();
        for part in text.split('.') {
            let mut pieces = part.split('[');
            hops.push(Hop::Key(pieces.next().filter(|key| !key.is_empty() && !key.contains(']'))?.into()));
            for index in pieces {
                hops.push(Hop::Index(index.strip_suffix(']')?.parse().ok()?));
            }
        }
        Self::from_hops(hops)
    }

    fn from_hops(hops: Vec<Hop>) -> Option<Self> {
        let mut hops = hops.into_iter();
        let Hop::Key(field) = hops.next()? else { return None };
        Some(Self { field, hops: hops.collect() })
    }

    /// Whether one is the other, or a part of it.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.field == other.field && self.hops.iter().zip(&other.hops).all(|(mine, theirs)| mine == theirs)
    }

    pub fn get<'a>(&self, state: &'a Map) -> Option<&'a Value> {
        self.hops.iter().try_fold(state.get(&self.field)?, |value, hop| match hop {
            Hop::Key(key) => value.get(key),
            Hop::Index(index) => value.as_list().and_then(|items| items.get(position(*index, items.len())?)),
        })
    }

    /// Writes `value` here, making the mappings that are missing, and returns what was there.
    pub fn set(&self, state: &mut Map, value: Value) -> Result<Value, String> {
        self.check_way(state)?;
        let mut place = state.entry(self.field.clone()).or_default();
        for hop in &self.hops {
            if *place == Value::Null {
                *place = Map::default().into();
            }
            place = match (place, hop) {
                (Value::Map(map), Hop::Key(key)) => Arc::make_mut(map).entry(key.clone()).or_default(),
                (Value::List(items), Hop::Index(index)) => {
                    let at = position(*index, items.len()).expect("the way was checked");
                    &mut Arc::make_mut(items)[at]
                }
                _ => unreachable!("the way was checked"),
            };
        }
        Ok(std::mem::replace(place, value))
    }

    /// Checked before writing, so that a refused write changes nothing.
    fn check_way(&self, state: &Map) -> Result<(), String> {
        let mut place = state.get(&self.field).unwrap_or(&Value::Null);
        for hop in &self.hops {
            let next = match (place, hop) {
                (Value::Null | Value::Map(_), Hop::Key(key)) => place.get(key).or(Some(&Value::Null)),
                (Value::List(items), Hop::Index(index)) => position(*index, items.len()).map(|at| &items[at]),
                _ => None,
            };
            place = next.ok_or_else(|| format!("cannot write `{self}`: {} has no `{hop}`", place.brief()))?;
        }
        Ok(())
    }
}

impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, ".{key}"),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.field)?;
        self.hops.iter().try_for_each(|hop| hop.fmt(f))
    }
}

/// A name, or a list of hops: keys may hold dots, so the printed form would not read back.
impl Serialize for FieldPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.hops.is_empty() {
            return self.field.serialize(serializer);
        }
        serializer.collect_seq([&Hop::Key(self.field.clone())].into_iter().chain(&self.hops))
    }
}

impl<'de> Deserialize<'de> for FieldPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Field(Str),
            Hops(Vec<Hop>),
        }
        match Stored::deserialize(deserializer)? {
            Stored::Field(name) => Ok(Self::field(name)),
            Stored::Hops(hops) => {
                Self::from_hops(hops).ok_or_else(|| serde::de::Error::custom("a path starts with a field"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(state: &str, path: &str) -> (Result<Value, String>, String) {
        let mut state: Map = serde_json::from_str(state).unwrap();
        let result = FieldPath::parse(path).unwrap().set(&mut state, "new".into());
        (result, Value::from(state).to_json())
    }

    #[test]
    fn missing_mappings_are_made() {
        assert_eq!(write("{}", "a.b").1, r#"{"a":{"b":"new"}}"#);
        assert_eq!(write(r#"{"a":[1,{}]}"#, "a[-1].b").1, r#"{"a":[1,{"b":"new"}]}"#);
    }

    #[test]
    fn a_refused_write_changes_nothing() {
        assert_eq!(
            write(r#"{"a":3}"#, "a.b"),
            (Err("cannot write `a.b`: 3 has no `.b`".into()), r#"{"a":3}"#.into())
        );
        assert_eq!(write("{}", "a.b[0]").1, "{}");
    }
}
