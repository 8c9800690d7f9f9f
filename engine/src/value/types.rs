//! The declared type of a state field.

use std::fmt;

use super::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BaseType {
    Any,
    Text,
    /// Held as text, since JSON has no bytes.
    Bytes,
    Int,
    Float,
    Bool,
    List,
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: BaseType,
    /// Whether `None` is allowed too.
    pub optional: bool,
}

/// The names that JSON Schema has for them.
const JSON_NAMES: [(&str, Type); 6] = [
    ("string", Type::TEXT),
    ("integer", Type::INT),
    ("number", Type::FLOAT),
    ("boolean", Type::BOOL),
    ("array", Type::LIST),
    ("object", Type::MAP),
];

impl Type {
    pub const ANY: Self = Self::new(BaseType::Any);
    pub const TEXT: Self = Self::new(BaseType::Text);
    pub const INT: Self = Self::new(BaseType::Int);
    pub const FLOAT: Self = Self::new(BaseType::Float);
    pub const BOOL: Self = Self::new(BaseType::Bool);
    pub const LIST: Self = Self::new(BaseType::List);
    pub const MAP: Self = Self::new(BaseType::Map);
    /// The types that a file can declare.
    pub const DECLARABLE: [Self; 7] =
        [Self::TEXT, Self::INT, Self::FLOAT, Self::BOOL, Self::LIST, Self::MAP, Self::new(BaseType::Bytes)];

    const fn new(base: BaseType) -> Self {
        Self { base, optional: false }
    }

    /// The type with this Python name.
    pub fn named(name: &str) -> Option<Self> {
        Self::DECLARABLE.into_iter().find(|ty| ty.name() == name)
    }

    /// The type that a JSON Schema names, if it names one.
    pub(crate) fn of_schema(schema: &Value) -> Option<Self> {
        let wanted = schema.get("type")?.as_str()?;
        JSON_NAMES.into_iter().find_map(|(name, ty)| (name == wanted).then_some(ty))
    }

    pub(crate) fn json_name(self) -> Option<&'static str> {
        let base = if self.is_text() { BaseType::Text } else { self.base };
        JSON_NAMES.into_iter().find_map(|(name, ty)| (ty.base == base).then_some(name))
    }

    pub(crate) fn schema(self) -> Value {
        Value::map(self.json_name().map(|name| ("type", name.into())))
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::ANY,
            Value::Bool(_) => Self::BOOL,
            Value::Int(_) => Self::INT,
            Value::Float(_) => Self::FLOAT,
            Value::Text(_) => Self::TEXT,
            Value::List(_) => Self::LIST,
            Value::Map(_) => Self::MAP,
        }
    }

    pub fn name(self) -> &'static str {
        match self.base {
            BaseType::Any => "any",
            BaseType::Text => "str",
            BaseType::Bytes => "bytes",
            BaseType::Int => "int",
            BaseType::Float => "float",
            BaseType::Bool => "bool",
            BaseType::List => "list",
            BaseType::Map => "dict",
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self.base, BaseType::Text | BaseType::Bytes)
    }

    pub fn is_number(self) -> bool {
        matches!(self.base, BaseType::Int | BaseType::Float)
    }

    /// The value of a field that has no default.
    pub fn zero(self) -> Value {
        match self.base {
            BaseType::Any => Value::Null,
            BaseType::Text | BaseType::Bytes => "".into(),
            BaseType::Int => Value::Int(0),
            BaseType::Float => Value::Float(0.0),
            BaseType::Bool => false.into(),
            BaseType::List => Vec::new().into(),
            BaseType::Map => Map::default().into(),
        }
    }

    /// Whether a field of this type may hold values of type `other`.
    pub fn accepts(self, other: Self) -> bool {
        match (self.base, other.base) {
            (BaseType::Any, _) | (_, BaseType::Any) | (BaseType::Float, BaseType::Int) => true,
            (mine, theirs) => mine == theirs || (self.is_text() && other.is_text()),
        }
    }

    /// Whether some values of type `other` spell one of this type, as `"3"` does a number.
    pub fn may_convert(self, other: Self) -> bool {
        (self.is_number() || self.base == BaseType::Bool) && (other.is_text() || other.base == BaseType::Int)
    }

    pub fn admits(self, value: &Value) -> bool {
        match value {
            Value::Null => self.optional || self.base == BaseType::Any,
            other => self.accepts(Self::of(other)),
        }
    }

    /// Reads what a person typed, such as a command-line input, as this type.
    pub fn parse(self, text: &str) -> Option<Value> {
        let word = || text.trim().to_ascii_lowercase();
        let value = match self.base {
            BaseType::Any | BaseType::Text | BaseType::Bytes => text.into(),
            _ if self.optional && matches!(word().as_str(), "null" | "none") => return Some(Value::Null),
            BaseType::Int => Value::parse_number(text)?,
            BaseType::Float => Value::parse_number(text)?.as_float()?.into(),
            BaseType::Bool => match word().as_str() {
                "true" | "t" | "yes" | "y" | "on" | "1" => true.into(),
                "false" | "f" | "no" | "n" | "off" | "0" => false.into(),
                _ => return None,
            },
            BaseType::List | BaseType::Map => Value::from_json(text).ok()?,
        };
        self.admits(&value).then_some(value)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name(), if self.optional { " | None" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_take_the_declared_type() {
        assert_eq!(Type::INT.parse("007"), Some(Value::Int(7)));
        assert_eq!(Type::TEXT.parse("007"), Some("007".into()));
        assert_eq!(Type::FLOAT.parse("3"), Some(Value::Float(3.0)));
        assert_eq!(Type::BOOL.parse("Y"), Some(true.into()));
        assert_eq!(Type::LIST.parse("[1]"), Some(Value::list([1_i64])));
    }

    #[test]
    fn inputs_of_another_type_are_refused() {
        for (ty, text) in [(Type::INT, "1.5"), (Type::FLOAT, "nan"), (Type::BOOL, "maybe"), (Type::MAP, "[]")]
        {
            assert_eq!(ty.parse(text), None, "{text} as {ty}");
        }
    }
}
