use std::sync::Arc;

use super::{Text, scalar};
use crate::diagnostic::{Name, Span};
use crate::value::{Type, Value};

/// A YAML value. What an alias stands for has the spans of its anchor.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// With its quotes or brackets.
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Scalar(Scalar),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

/// Text whose type is still open: `010` is text or eight, as the reader expects.
#[derive(Clone, Debug, PartialEq)]
pub struct Scalar {
    pub text: Text,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
    /// Plain, but marked `!!str`.
    Tagged,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: Name,
    pub key_style: Style,
    pub value: Node,
}

impl Node {
    pub fn empty(span: Span) -> Self {
        let text = Text::verbatim("", span);
        Self { span, kind: Kind::Scalar(Scalar { text, style: Style::Plain }) }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Kind::Scalar(scalar) = &self.kind { Some(scalar) } else { None }
    }

    /// The items of a list; none of anything else.
    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }

    /// The entries of a mapping; none of anything else.
    pub fn entries(&self) -> &[Entry] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key.text == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Whether nothing at all was written here.
    pub fn is_empty(&self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.style == Style::Plain && scalar.text.is_empty())
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.style == Style::Plain && scalar::is_null(&scalar.text))
    }

    /// The value as Python's YAML loader reads it.
    pub fn value(&self) -> Value {
        self.value_as(Type::ANY)
    }

    /// The value for a field of type `ty`: as typed where text is expected, YAML 1.1 elsewhere.
    pub fn value_as(&self, ty: Type) -> Value {
        match &self.kind {
            Kind::Scalar(scalar) => scalar.style.read(&scalar.text.value, ty),
            Kind::List(items) => Value::list(items.iter().map(Self::value)),
            Kind::Map(entries) => {
                Value::map(entries.iter().map(|entry| (entry.key.text.clone(), entry.value.value())))
            }
        }
    }

    /// What this is, for a message.
    pub fn describe(&self) -> String {
        match &self.kind {
            _ if self.is_empty() => "nothing".to_owned(),
            Kind::Scalar(_) => self.value().brief(),
            Kind::List(_) => "a list".to_owned(),
            Kind::Map(_) => "a mapping".to_owned(),
        }
    }
}

impl Entry {
    /// From the key to the end of the value, unless the value is an alias of something earlier.
    pub fn span(&self) -> Span {
        Span { start: self.key.span.start, end: self.key.span.end.max(self.value.span.end) }
    }
}
