use std::fmt::Write;

use super::{Access, Format, Part, Placeholder, Syntax, Template};
use crate::limits;
use crate::value::{FormatSpec, Map, Value};

impl Template {
    pub fn render(&self, state: &Map) -> Result<String, String> {
        self.render_with(state, |_, value, out| _ = write!(out, "{value}"))
    }

    /// Renders with `insert` writing each value, for targets in which values must be escaped.
    ///
    /// `insert` gets the placeholder, its value after any conversion and format spec, and the text so far.
    pub fn render_with(
        &self,
        state: &Map,
        mut insert: impl FnMut(&Placeholder, &Value, &mut String),
    ) -> Result<String, String> {
        self.render_parts(&self.parts, state, &mut insert)
    }

    /// Renders JSON text and parses it. A value cannot change the structure around it.
    pub fn render_json(&self, state: &Map) -> Result<Value, String> {
        let mut scan = JsonScan::default();
        let json = self.render_with(state, |_, value, out| {
            if scan.ends_inside_string(out) {
                let quoted = Value::Text(value.to_text()).to_json();
                out.push_str(&quoted[1..quoted.len() - 1]);
            } else {
                out.push_str(&value.to_json());
            }
        })?;
        Value::from_json(&json).map_err(|error| format!("this is not JSON: {error}"))
    }

    fn render_parts(
        &self,
        parts: &[Part],
        state: &Map,
        insert: &mut dyn FnMut(&Placeholder, &Value, &mut String),
    ) -> Result<String, String> {
        let mut out = String::new();
        for part in parts {
            match part {
                Part::Literal(range) => out.push_str(&self.text[range.clone()]),
                Part::Placeholder(placeholder) => {
                    insert(placeholder, &self.fill(placeholder, state)?, &mut out)
                }
            }
            if out.len() > limits::STATE_BYTES {
                return Err(format!("the rendered text is larger than {} MiB", limits::STATE_BYTES >> 20));
            }
        }
        Ok(out)
    }

    fn fill(&self, placeholder: &Placeholder, state: &Map) -> Result<Value, String> {
        let value = self.look_up(placeholder, state)?;
        let value = match placeholder.conversion {
            None => value,
            Some('s') => value.to_text().into(),
            Some('r') => value.repr().to_string().into(),
            Some(_) => ascii(&value.repr().to_string()).into(),
        };
        let spec = match &placeholder.format {
            Format::None => return Ok(value),
            Format::Fixed(spec) => spec.clone(),
            Format::Nested(parts) => {
                match self.render_parts(parts, state, &mut |_, value, out| _ = write!(out, "{value}"))? {
                    spec if spec.is_empty() => return Ok(value),
                    spec => FormatSpec::parse(&spec)?,
                }
            }
        };
        let unsuited =
            || format!("the format spec of `{}` does not suit {}", path(placeholder), value.brief());
        spec.apply(&value).map(Value::from).ok_or_else(unsuited)
    }

    fn look_up(&self, placeholder: &Placeholder, state: &Map) -> Result<Value, String> {
        let Some(field) = &placeholder.field else { return Ok(state.clone().into()) };
        let mut found = state.get(&field.text).cloned();
        for access in &placeholder.accesses {
            let value =
                found.ok_or_else(|| format!("`{}` leads through something missing", path(placeholder)))?;
            let index =
                access.name().parse::<i64>().ok().filter(|index| placeholder.via_state || *index >= 0);
            found = match (&value, access) {
                (Value::Map(map), Access::Item(key)) => map.get(&key.text).cloned(),
                (Value::Map(map), Access::Attribute(key)) if placeholder.via_state => {
                    map.get(&key.text).cloned()
                }
                (Value::List(_) | Value::Text(_), Access::Item(_)) => {
                    index.and_then(|index| value.item(index))
                }
                _ => {
                    return Err(format!(
                        "`{}`: {} has no `{}`",
                        path(placeholder),
                        value.brief(),
                        access.name()
                    ));
                }
            };
        }
        match found {
            Some(value) => Ok(value),
            None if placeholder.via_state => Ok("".into()),
            None if !placeholder.accesses.is_empty() => Err(format!("`{}` is missing", path(placeholder))),
            None if self.syntax == Syntax::Fields => Err(format!("the state has no field `{field}`")),
            None => Ok(format!("{{{field}}}").into()),
        }
    }
}

fn path(placeholder: &Placeholder) -> String {
    let mut path = placeholder.field.as_deref().unwrap_or("state").to_owned();
    for access in &placeholder.accesses {
        _ = match access {
            Access::Attribute(name) => write!(path, ".{name}"),
            Access::Item(name) => write!(path, "[{name}]"),
        };
    }
    path
}

/// Python's `ascii()`, given the `repr()`.
fn ascii(repr: &str) -> String {
    let escape = |c: char| match c as u32 {
        ..0x80 => c.to_string(),
        code @ 0x80..0x100 => format!("\\x{code:02x}"),
        code @ 0x100..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    repr.chars().map(escape).collect()
}

/// Follows JSON text as it grows.
#[derive(Default)]
struct JsonScan {
    seen: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl JsonScan {
    fn ends_inside_string(&mut self, json: &str) -> bool {
        for byte in json[self.seen..].bytes() {
            self.is_in_string ^= byte == b'"' && !self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
        }
        self.seen = json.len();
        self.is_in_string
    }
}
