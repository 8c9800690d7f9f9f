//! What rules can see.

use std::fmt;
use std::ops::Deref;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::clips::Atom;
use crate::value::{Map, Str, Value};

pub const TOOL_CALL_FACT: &str = "stargraph-tool-call";
pub const TOOL_RESULT_FACT: &str = "stargraph-tool-result";
/// The slots of a fact that mirrors a field. All hold strings.
pub const FIELD_SLOTS: [&str; 7] =
    ["value", "_step", "_origin", "_source", "_run_id", "_confidence", "_timestamp"];

/// A fact that a rule or a tool asserted. It stays until it is retracted.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fact {
    #[serde(rename = "template")]
    pub name: Str,
    /// A mapping.
    pub slots: Value,
}

/// Distinct facts, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    all: IndexSet<Fact, FxBuildHasher>,
    /// Places in `all`, so that a pattern looks at no fact of another name.
    by_name: FxHashMap<Str, Vec<usize>>,
}

/// How recent a fact is. Of two matching rules, the one that needs the later fact wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    NoFact,
    Asserted,
    Node,
    /// By its place among the [`Mirrors`].
    Field(usize),
}

/// Under which names, and in which order, the state's fields become facts.
#[derive(Clone, Debug, Default)]
pub struct Mirrors {
    fields: IndexSet<Str, FxBuildHasher>,
    by_fact: FxHashMap<Str, Vec<usize>>,
}

/// Everything that a condition is evaluated against.
pub struct Scope<'a> {
    pub node: &'a Str,
    /// Steps that this graph has finished so far.
    pub step: usize,
    pub state: &'a Map,
    pub mirrors: &'a Mirrors,
    pub facts: &'a Facts,
    pub visits: &'a dyn Fn(&str) -> u32,
}

impl Facts {
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Fact> {
        self.by_name.get(name).into_iter().flatten().map(|at| &self.all[*at])
    }

    /// Whether it is new.
    pub fn insert(&mut self, fact: Fact) -> bool {
        let name = fact.name.clone();
        let (at, is_new) = self.all.insert_full(fact);
        self.by_name.entry(name).or_default().extend(is_new.then_some(at));
        is_new
    }

    pub fn remove(&mut self, fact: &Fact) {
        if let Some(at) = self.all.get_index_of(fact) {
            self.all.shift_remove_index(at);
            for places in self.by_name.values_mut() {
                places.retain(|place| *place != at);
                places.iter_mut().for_each(|place| *place -= usize::from(*place > at));
            }
        }
    }

    /// Keeps the `count` oldest.
    pub fn truncate(&mut self, count: usize) {
        for fact in self.all.drain(count..) {
            self.by_name.entry(fact.name).or_default().pop();
        }
    }
}

impl Deref for Facts {
    type Target = IndexSet<Fact, FxBuildHasher>;

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl Extend<Fact> for Facts {
    fn extend<I: IntoIterator<Item = Fact>>(&mut self, facts: I) {
        facts.into_iter().for_each(|fact| _ = self.insert(fact));
    }
}

impl FromIterator<Fact> for Facts {
    fn from_iter<I: IntoIterator<Item = Fact>>(facts: I) -> Self {
        let mut all = Self::default();
        all.extend(facts);
        all
    }
}

impl Serialize for Facts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Facts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from_iter)
    }
}

impl Mirrors {
    /// Makes `field` visible as `fact`, ranking it after all fields added so far.
    pub fn add(&mut self, fact: Str, field: Str) {
        self.by_fact.entry(fact).or_default().push(self.fields.insert_full(field).0);
    }

    /// The fields behind a fact's name.
    pub fn fields(&self, fact: &str) -> impl Iterator<Item = &Str> {
        self.by_fact.get(fact).into_iter().flatten().map(|index| &self.fields[*index])
    }

    /// The field that has this rank, if it is a declared one.
    pub fn field_at(&self, rank: Rank) -> Option<&Str> {
        if let Rank::Field(index) = rank { self.fields.get_index(index) } else { None }
    }
}

impl<'a> Scope<'a> {
    /// A field's value and rank. Fields that nothing declares rank last, as they were written.
    pub(super) fn field(&self, name: &str) -> Option<(Rank, &'a Value)> {
        let (place, _, value) = self.state.get_full(name)?;
        let index = self.mirrors.fields.get_index_of(name).unwrap_or(self.mirrors.fields.len() + place);
        Some((Rank::Field(index), value))
    }

    /// The fields that are visible as `fact`.
    pub(super) fn mirrored(&'a self, fact: &'a str) -> impl Iterator<Item = (Rank, &'a Value)> {
        let undeclared = (!self.mirrors.by_fact.contains_key(fact)).then_some(fact);
        self.mirrors.fields(fact).map(Str::as_str).chain(undeclared).filter_map(|field| self.field(field))
    }

    /// One of the [`FIELD_SLOTS`]. Those that would differ between two runs of one input are empty.
    pub(super) fn field_slot(&self, value: &Value, slot: &str) -> Option<Atom> {
        Some(Atom::Text(match slot {
            "value" => value.to_text(),
            "_step" => Value::from(self.step).to_text(),
            "_origin" => "state".into(),
            "_source" => "mirror".into(),
            "_confidence" => "1.0".into(),
            "_run_id" | "_timestamp" => "".into(),
            _ => return None,
        }))
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}", self.name)?;
        for (slot, value) in self.slots.as_map().into_iter().flatten() {
            write!(f, " ({slot} {})", Atom::from(value))?;
        }
        f.write_str(")")
    }
}
