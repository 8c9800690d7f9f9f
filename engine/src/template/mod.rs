//! Text with `{placeholders}`, as Python's `str.format` reads it.

mod parse;
mod render;

use std::ops::Range;

use crate::diagnostic::{Name, Span};
use crate::syntax::Text;
use crate::value::FormatSpec;

/// Which placeholders a text may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `{field}`, with conversions and format specs. A missing field is an error.
    Fields,
    /// `{state.a.b[0]}` too. A missing last hop is empty, and a missing bare name stays as written.
    Paths,
    /// Only `{field}`. Every other brace is text, so JSON needs no escaping.
    Prose,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub text: Text,
    syntax: Syntax,
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Literal(Range<usize>),
    Placeholder(Box<Placeholder>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    /// With its braces.
    pub span: Span,
    /// The state field that it reads; `None` for the whole `{state}`.
    pub field: Option<Name>,
    pub accesses: Vec<Access>,
    /// Whether it starts with `state`.
    pub via_state: bool,
    conversion: Option<char>,
    format: Format,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// `.name`
    Attribute(Name),
    /// `[key]` or `[0]`
    Item(Name),
}

#[derive(Clone, Debug, PartialEq)]
enum Format {
    None,
    Fixed(FormatSpec),
    /// A spec that holds placeholders itself, as in `{name:>{width}}`.
    Nested(Vec<Part>),
}

impl Template {
    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    /// All placeholders in order, those inside format specs too.
    pub fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        fn direct(parts: &[Part]) -> impl Iterator<Item = &Placeholder> {
            parts.iter().filter_map(|part| match part {
                Part::Placeholder(placeholder) => Some(&**placeholder),
                Part::Literal(_) => None,
            })
        }
        direct(&self.parts).flat_map(|outer| {
            let nested = if let Format::Nested(parts) = &outer.format { &parts[..] } else { &[] };
            [outer].into_iter().chain(direct(nested))
        })
    }
}

impl Placeholder {
    /// The format spec, where it applies to the field's own value.
    pub fn field_spec(&self) -> Option<&FormatSpec> {
        match &self.format {
            Format::Fixed(spec) if self.conversion.is_none() && self.accesses.is_empty() => Some(spec),
            _ => None,
        }
    }
}

impl Access {
    pub fn name(&self) -> &Name {
        let (Self::Attribute(name) | Self::Item(name)) = self;
        name
    }
}

/// Whether `text` can name a Python variable, and so a state field.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests;
