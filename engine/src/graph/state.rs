//! The fields of a graph's state, and how a run's first state is made.

use std::path::PathBuf;

use rustc_hash::FxBuildHasher;

use crate::diagnostic::{Name, closest, listing};
use crate::rules::Mirrors;
use crate::value::{Map, Str, Type, Value};

#[derive(Debug, Default)]
pub struct StateSchema {
    pub fields: indexmap::IndexMap<Str, Field, FxBuildHasher>,
    pub openness: Openness,
    /// The Python class that declares it.
    pub class: Option<Name>,
    /// Globs for the fields whose values must not be stored.
    pub redacted: Vec<Str>,
    mirrors: Mirrors,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Openness {
    /// The declared fields are all there are.
    #[default]
    Closed,
    /// Anything may be written anywhere. A field's type only says how to read an input.
    Open,
    /// There may be more fields than could be found, so nothing is claimed about other names.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    /// The Python file that `name`'s span is in, if not the graph's own file.
    pub file: Option<PathBuf>,
    pub ty: Type,
    pub initial: Initial,
    /// The fact that Stargraph mirrors it as. Rules here see the others too, but rank them later.
    pub mirror: Option<Str>,
    /// What its `Literal` or enum lists, if it has one. As in Stargraph, nodes can write other values.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub value: Value,
    /// How Python prints it, where that is not as its value: `Status.DONE`.
    pub member: Option<Str>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Initial {
    Value(Value),
    /// It must be given as an input.
    Required,
    /// Only Python can work it out.
    Computed,
}

impl Field {
    /// A field that the graph's own file declares.
    pub(crate) fn new(name: Name, ty: Type, default: Value) -> Self {
        Self { name, file: None, ty, initial: Initial::Value(default), mirror: None, choices: Vec::new() }
    }

    /// Whether its declaration provides for a value that prints as `text`.
    pub fn is_meant_for(&self, text: &str) -> bool {
        self.choices.is_empty()
            || self.choices.iter().any(|choice| choice.value.to_text() == text)
            || (self.ty.optional && text == "None")
            || matches!(&self.initial, Initial::Value(default) if default.to_text() == text)
    }

    /// The name under which rules see it.
    pub fn fact(&self) -> &Str {
        self.mirror.as_ref().unwrap_or(&self.name.text)
    }
}

impl StateSchema {
    pub(crate) fn declare(&mut self, field: Field) {
        self.fields.insert(field.name.text.clone(), field);
    }

    pub(super) fn index(&mut self) {
        let (mirrored, others): (Vec<_>, Vec<_>) =
            self.fields.values().partition(|field| field.mirror.is_some());
        for field in mirrored.into_iter().chain(others) {
            self.mirrors.add(field.fact().clone(), field.name.text.clone());
        }
    }

    pub fn mirrors(&self) -> &Mirrors {
        &self.mirrors
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.keys().map(Str::as_str)
    }

    /// The type that an input for `name` is converted to.
    pub fn input_type(&self, name: &str) -> Type {
        self.fields.get(name).map_or(Type::ANY, |field| field.ty)
    }

    /// The type that every value of `name` has.
    pub fn type_of(&self, name: &str) -> Type {
        if self.openness == Openness::Open { Type::ANY } else { self.input_type(name) }
    }

    pub fn may_hold(&self, name: &str) -> bool {
        self.openness != Openness::Closed || self.fields.contains_key(name)
    }

    /// Converts what a person typed for `name` to that field's type.
    pub fn parse_input(&self, name: &str, text: &str) -> Result<Value, String> {
        let ty = self.input_type(name);
        self.require(name)?;
        ty.parse(text)
            .ok_or_else(|| format!("the input `{name}` must be {ty}, not {}", Value::from(text).brief()))
    }

    /// `value` as the field `name` takes it from another graph: text and integers become its type if they can.
    pub fn convert(&self, name: &str, value: &Value) -> Value {
        let ty = self.type_of(name);
        let converted = if ty.may_convert(Type::of(value)) { ty.parse(&value.to_text()) } else { None };
        converted.unwrap_or_else(|| value.clone())
    }

    /// Refuses an input that is none of the values which its field's `Literal` or enum lists.
    pub fn check_choices(&self, inputs: &Map) -> Result<(), String> {
        for (name, value) in inputs {
            if let Some(field) = self.fields.get(name).filter(|field| !field.is_meant_for(&value.to_text())) {
                let choices = listing(field.choices.iter().map(|choice| &choice.value), "or");
                return Err(format!("the input `{name}` must be {choices}, not {}", value.brief()));
            }
        }
        Ok(())
    }

    /// The defaults with `inputs` over them. Fields that have no known default start as their type's zero.
    pub fn initial(&self, inputs: &Map) -> Result<Map, String> {
        let default = |field: &Field| {
            if let Initial::Value(value) = &field.initial { value.clone() } else { field.ty.zero() }
        };
        let mut state: Map = self.fields.iter().map(|(name, field)| (name.clone(), default(field))).collect();
        for (name, value) in inputs {
            self.require(name)?;
            if !self.type_of(name).admits(value) {
                return Err(format!(
                    "the input `{name}` must be {}, not {}",
                    self.type_of(name),
                    value.brief()
                ));
            }
            state.insert(name.clone(), value.clone());
        }
        Ok(state)
    }

    fn require(&self, name: &str) -> Result<(), String> {
        match closest(name, self.names()) {
            _ if self.may_hold(name) => Ok(()),
            Some(near) => Err(format!("the state has no field `{name}`; did you mean `{near}`?")),
            None if self.fields.is_empty() => Err(format!("the state has no field `{name}`, nor any other")),
            None => Err(format!("the state has no field `{name}`; it has {}", listing(self.names(), "and"))),
        }
    }
}
