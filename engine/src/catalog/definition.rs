//! Tools as JSON Schema, which is how models and MCP servers describe them.

use serde::{Deserialize, Serialize};

use super::{Parameter, Reach, Tool, ToolId};
use crate::value::{Str, Type, Value};

/// A tool as a model or an editor is told about it, wherever it comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: Str,
    pub doc: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

impl Tool {
    pub fn definition(&self) -> Definition {
        let required = self.parameters.iter().filter(|it| it.is_required).map(|it| it.name.clone());
        let schema = Value::map([
            ("type", "object".into()),
            ("properties", Value::map(self.parameters.iter().map(|it| (it.name.clone(), it.schema())))),
            ("required", Value::list(required)),
        ]);
        Definition { name: self.name.clone(), doc: self.doc.to_string(), schema }
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let keys = [
            ("type", self.ty.json_name().map(Value::from)),
            // Some providers refuse an array without it.
            ("items", (self.ty == Type::LIST).then(|| Type::MAP.zero())),
            ("description", Some(self.doc.clone().into())),
            ("default", self.default.clone()),
        ];
        Value::map(keys.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}

impl From<&Definition> for Tool {
    fn from(Definition { name, doc, schema }: &Definition) -> Self {
        let required = schema.get("required").and_then(Value::as_list).unwrap_or_default();
        let parameter = |(name, property): (&Str, &Value)| {
            let text = |key| property.get(key).and_then(Value::as_str).unwrap_or_default();
            Parameter {
                name: name.clone(),
                doc: text("description").into(),
                ty: Type::of_schema(property).unwrap_or(Type::ANY),
                is_required: required.contains(&name.clone().into()),
                default: property.get("default").cloned(),
            }
        };
        let properties = schema.get("properties").and_then(Value::as_map);
        // By the letter any schema takes more keys, but one that lists its own as a rule means just those.
        let is_open = properties.is_none()
            || schema.get("additionalProperties").is_some_and(|more| *more != false.into())
            || ["patternProperties", "allOf", "anyOf", "oneOf", "$ref"]
                .iter()
                .any(|key| schema.get(key).is_some());
        Self {
            id: ToolId::Served,
            name: name.clone(),
            doc: doc.into(),
            parameters: properties.into_iter().flatten().map(parameter).collect(),
            is_open,
            result: &[],
            reach: Reach::External,
        }
    }
}
