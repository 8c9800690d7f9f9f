//! Shapes as JSON Schema (draft 7), for editors and tools that know nothing else.

use serde_json::{Value as Json, json};

use super::{Record, Shape};

const PYTHON_CLASS: &str = r"^[A-Za-z_][\w.]*:[A-Za-z_][\w.]*$";

impl Shape {
    /// The schema of a whole document.
    pub fn json_schema(&self, title: &str) -> Json {
        let head = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": title});
        merged(head, self.schema())
    }

    fn schema(&self) -> Json {
        // A schema sees `010` as a number, where starpath keeps what was typed.
        let scalar = json!({"type": ["string", "number", "boolean"]});
        match self {
            Self::Any | Self::Argument => json!({}),
            Self::Scalar => json!({"type": ["string", "number", "boolean", "null"]}),
            Self::Text(_) | Self::Template(_) => scalar,
            Self::Bool => json!({"type": "boolean"}),
            Self::Int { min, max: i64::MAX } => json!({"type": "integer", "minimum": min}),
            Self::Int { min, max } => json!({"type": "integer", "minimum": min, "maximum": max}),
            Self::Number { min, max } if *max == f64::MAX => json!({"type": "number", "minimum": min}),
            Self::Number { min, max } => json!({"type": "number", "minimum": min, "maximum": max}),
            Self::Duration => json!({"type": ["number", "string"]}),
            Self::Word(words) => json!({"enum": words}),
            Self::List { item, min: 0 } => json!({"type": "array", "items": item.schema()}),
            Self::List { item, min } => json!({"type": "array", "items": item.schema(), "minItems": min}),
            Self::Record(record) => record.schema(),
            Self::Either(options) => json!({"anyOf": options.iter().map(Self::schema).collect::<Vec<_>>()}),
            Self::Document(_) => json!({"$ref": "#"}),
            Self::Tagged(tagged) => {
                let names = tagged
                    .variants
                    .iter()
                    .map(|variant| json!({"const": variant.name, "description": variant.doc}));
                let classes =
                    tagged.takes_python_class.then(|| json!({"type": "string", "pattern": PYTHON_CLASS}));
                let cases = tagged.variants.iter().map(|variant| {
                    let is_this = json!({"properties": {tagged.tag: {"const": variant.name}}, "required": [tagged.tag]});
                    json!({"if": is_this, "then": variant.record.schema()})
                });
                let mut schema = merged(tagged.other.schema(), json!({"allOf": cases.collect::<Vec<_>>()}));
                schema["properties"][tagged.tag]["anyOf"] = names.chain(classes).collect();
                schema
            }
        }
    }
}

impl Record {
    fn schema(&self) -> Json {
        let rest = self.rest.as_ref().map_or(json!(false), |(_, shape)| shape.schema());
        let mut schema = json!({"type": "object", "additionalProperties": rest});
        for key in &self.keys {
            let shape = key.shape.schema();
            let shape = if key.is_required { shape } else { json!({"anyOf": [shape, {"type": "null"}]}) };
            let mut property = merged(json!({"description": key.doc}), shape);
            if let Some(default) = &key.default {
                property["default"] = json!(default);
            }
            schema["properties"][key.name] = property;
        }
        let required: Vec<_> =
            self.keys.iter().filter(|key| key.must_be_written()).map(|key| key.name).collect();
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        if self.min > 0 {
            schema["minProperties"] = json!(self.min);
        }
        schema
    }
}

fn merged(mut base: Json, extra: Json) -> Json {
    if let (Json::Object(base), Json::Object(extra)) = (&mut base, extra) {
        base.extend(extra);
    }
    base
}
