//! Values to YAML that reads back the same, here and in Python.

use std::fmt::Write;

use super::scalar;
use crate::value::Value;

/// A document in block style.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    block(value, 0, &mut out);
    out
}

/// A value on one line, safe both after a key and inside brackets.
pub fn inline_yaml(value: &Value) -> String {
    let mut out = String::new();
    inline(value, &mut out);
    out
}

/// Writes from the cursor, which stands at column `indent`, to the end of a line.
fn block(value: &Value, indent: usize, out: &mut String) {
    let new_line = |out: &mut String, columns| out.extend(std::iter::repeat_n(' ', columns));
    match value {
        Value::Map(map) if !map.is_empty() => {
            for (index, (key, item)) in map.iter().enumerate() {
                new_line(out, if index == 0 { 0 } else { indent });
                text(key, out);
                let deeper = if item.as_map().is_some() { indent + 2 } else { indent };
                if matches!(item, Value::Map(_) | Value::List(_)) && item.is_truthy() {
                    out.push_str(":\n");
                    new_line(out, deeper);
                } else {
                    out.push_str(": ");
                }
                block(item, deeper, out);
            }
        }
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                new_line(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                block(item, indent + 2, out);
            }
        }
        other => {
            inline(other, out);
            out.push('\n');
        }
    }
}

fn inline(value: &Value, out: &mut String) {
    let comma = |index: usize| if index == 0 { "" } else { ", " };
    match value {
        Value::Text(content) => text(content, out),
        // YAML 1.1 wants a point in every float.
        Value::Float(_) if !value.to_text().contains('.') => {
            out.push_str(&value.to_text().replace('e', ".0e"))
        }
        Value::Float(_) => out.push_str(&value.to_text()),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(comma(index));
                inline(item, out);
            }
            out.push(']');
        }
        Value::Map(map) => {
            out.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                out.push_str(comma(index));
                text(key, out);
                out.push_str(": ");
                inline(item, out);
            }
            out.push('}');
        }
        other => out.push_str(&other.to_json()),
    }
}

fn text(text: &str, out: &mut String) {
    let is_version =
        text.matches('.').count() == 2 && text.split('.').all(|part| part.parse::<u16>().is_ok());
    let is_plain = (text.starts_with(|c: char| c.is_alphabetic() || c == '_') || is_version)
        && text.chars().all(|c| c.is_alphanumeric() || " _-./@:()".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && scalar::resolve(text).is_none();
    if is_plain {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
            {
                _ = write!(out, "\\u{:04X}", c as u32);
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}
