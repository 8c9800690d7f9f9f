//! What a part of a file must look like. Reading, schemas, completion and the docs all follow it.

mod json_schema;
mod read;
mod setting;

pub use read::read;
pub use setting::{Data, Member, Setting};

use crate::rules::expression::Language;
use crate::syntax::{Kind, Node};
use crate::template::Syntax;
use crate::value::{Type, Value};

#[derive(Clone, Debug)]
pub enum Shape {
    /// Any value. Its type is settled by whoever uses it.
    Any,
    /// Any value but a list or a mapping.
    Scalar,
    Bool,
    Int {
        min: i64,
        max: i64,
    },
    Number {
        min: f64,
        max: f64,
    },
    /// Seconds, or an ISO 8601 duration such as `PT15M`.
    Duration,
    /// One of these words.
    Word(&'static [&'static str]),
    Text(Role),
    Template(Syntax),
    /// Any value, in which `state.PATH` stands for that value and other text is a template.
    Argument,
    List {
        item: Box<Shape>,
        min: usize,
    },
    Record(Record),
    /// The first of these that has the value's outline: scalar, list or mapping.
    Either(Vec<Shape>),
    Tagged(Tagged),
    /// A whole document inside this one, which is read on its own.
    Document(fn() -> &'static Shape),
}

/// What a piece of text means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    NodeId,
    RuleId,
    FieldId,
    Node,
    /// A node, or `done`.
    RouteTarget,
    /// `halt` or `goto:NODE`.
    OnTimeout,
    Reads,
    Writes(Type),
    /// A path into the state, such as `rows[1].sku`.
    OutputPath,
    /// A field of a subgraph.
    ChildField,
    Fact,
    /// A value of `verdict`.
    Label,
    Kind,
    Tool,
    ToolArgument,
    GraphFile,
    PythonClass,
    /// `inputs -> outputs`
    Signature,
    Clips,
    Expression(Language),
    EnvironmentVariable,
}

/// A mapping: some known keys, and perhaps any number of others.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub keys: Vec<Key>,
    /// What other keys mean, and the shape of their values.
    pub rest: Option<(Role, Box<Shape>)>,
    pub min: usize,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: &'static str,
    pub doc: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    pub default: Option<Value>,
}

/// A mapping in which one key says which others it takes.
#[derive(Clone, Debug)]
pub struct Tagged {
    pub tag: &'static str,
    /// What the tag names, for messages.
    pub noun: &'static str,
    pub variants: Vec<Variant>,
    /// For a tag that is missing, unknown or a Python class: the keys that all variants share.
    pub other: Record,
    pub takes_python_class: bool,
    /// Whether a key that comes through `<<` is passed over where only other variants take it.
    pub shares_defaults: bool,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: &'static str,
    pub doc: &'static str,
    pub record: Record,
}

impl Shape {
    pub const TEXT: Self = Self::Text(Role::Plain);
    pub const COUNT: Self = Self::Int { min: 0, max: i64::MAX };
    pub const POSITIVE: Self = Self::Int { min: 1, max: i64::MAX };
    pub const AMOUNT: Self = Self::Number { min: 0.0, max: f64::MAX };

    pub fn list(item: Self) -> Self {
        Self::list_of_at_least(0, item)
    }

    pub fn list_of_at_least(min: usize, item: Self) -> Self {
        Self::List { item: item.into(), min }
    }

    pub fn record(keys: impl Into<Vec<Key>>) -> Self {
        Self::Record(Record::closed(keys))
    }

    /// A mapping whose keys the author chooses.
    pub fn map(keys: Role, values: Self) -> Self {
        Self::Record(Record::default().with_rest(keys, values))
    }

    pub fn any_map() -> Self {
        Self::map(Role::Plain, Self::Any)
    }

    /// The shapes of which a value may have any one.
    pub fn options(&self) -> &[Self] {
        if let Self::Either(options) = self { options } else { std::slice::from_ref(self) }
    }

    /// Whether `node` is a scalar, a list or a mapping, as this shape wants.
    pub fn has_outline_of(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Any | Self::Argument, _) => true,
            (Self::Either(options), _) => options.iter().any(|option| option.has_outline_of(node)),
            (Self::List { .. }, kind) => matches!(kind, Kind::List(_)),
            (Self::Record(_) | Self::Tagged(_) | Self::Document(_), kind) => matches!(kind, Kind::Map(_)),
            (_, kind) => matches!(kind, Kind::Scalar(_)) && !node.is_empty(),
        }
    }

    /// In words, for a message or the docs.
    pub fn describe(&self) -> String {
        let within = |noun: &str, min: f64, max: f64| match max >= i64::MAX as f64 {
            true => format!("{noun} of at least {min}"),
            false => format!("{noun} from {min} to {max}"),
        };
        match self {
            Self::Any | Self::Argument => "any value".into(),
            Self::Scalar => "a single value".into(),
            Self::Bool => "true or false".into(),
            Self::Int { min, max } => within("a whole number", *min as f64, *max as f64),
            Self::Number { min, max } => within("a number", *min, *max),
            Self::Duration => "seconds, or a duration such as PT15M".into(),
            Self::Word(words) => crate::diagnostic::listing(*words, "or"),
            Self::Text(_) | Self::Template(_) => "text".into(),
            Self::List { .. } => "a list".into(),
            Self::Record(_) | Self::Tagged(_) | Self::Document(_) => "a mapping".into(),
            Self::Either(options) => options.iter().map(Self::describe).collect::<Vec<_>>().join(" or "),
        }
    }
}

impl Record {
    pub fn closed(keys: impl Into<Vec<Key>>) -> Self {
        Self { keys: keys.into(), ..Self::default() }
    }

    pub fn with_rest(self, keys: Role, values: Shape) -> Self {
        Self { rest: Some((keys, values.into())), ..self }
    }

    pub fn non_empty(self) -> Self {
        Self { min: 1, ..self }
    }

    /// These keys, then the record's own.
    pub fn after(mut self, first: impl IntoIterator<Item = Key>) -> Self {
        self.keys.splice(0..0, first);
        self
    }

    pub fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name)
    }
}

impl Key {
    pub fn optional(name: &'static str, shape: Shape, doc: &'static str) -> Self {
        Self { name, doc, shape, is_required: false, default: None }
    }

    pub fn required(name: &'static str, shape: Shape, doc: &'static str) -> Self {
        Self { is_required: true, ..Self::optional(name, shape, doc) }
    }

    /// Whether leaving it out is a fault, also because of what a default mapping would lack.
    pub fn must_be_written(&self) -> bool {
        let lacks = |record: &Record| self.default.is_some() && record.keys.iter().any(Self::must_be_written);
        self.is_required || matches!(&self.shape, Shape::Record(record) if lacks(record))
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }
}

impl Tagged {
    pub fn variant(&self, name: &str) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.name == name)
    }
}

/// Whether `text` has the form `module.path:Class`.
pub fn is_python_class(text: &str) -> bool {
    let is_dotted = |part: &str| part.split('.').all(crate::template::is_identifier);
    text.split_once(':').is_some_and(|(module, class)| is_dotted(module) && is_dotted(class))
}
