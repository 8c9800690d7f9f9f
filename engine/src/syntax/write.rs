//! Values to YAML that reads back the same, here and in Python.

use std::fmt::Write;

use super::{Node, scalar};
use crate::value::Value;

/// A document in block style.
pub fn to_yaml(tree: &impl Tree) -> String {
    let mut out = String::new();
    block(tree, 0, &mut out);
    out
}

/// A value on one line, safe both after a key and inside brackets.
pub fn inline_yaml(value: &Value) -> String {
    let mut out = String::new();
    inline(value, &mut out);
    out
}

/// What block style needs to know of a value.
pub trait Tree: Sized {
    fn entries(&self) -> impl Iterator<Item = (&str, &Self)>;
    fn items(&self) -> &[Self];
    fn write_inline(&self, out: &mut String);
}

impl Tree for Value {
    fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.as_map().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    fn items(&self) -> &[Self] {
        self.as_list().unwrap_or_default()
    }

    fn write_inline(&self, out: &mut String) {
        inline(self, out);
    }
}

/// `yes` and `010` stay as they were typed, since what they mean depends on who reads them.
impl Tree for Node {
    fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        Node::entries(self).iter().map(|entry| (entry.key.as_str(), &entry.value))
    }

    fn items(&self) -> &[Self] {
        Node::items(self)
    }

    fn write_inline(&self, out: &mut String) {
        let value = self.value();
        match self.scalar().filter(|_| value.as_str().is_none() && !self.is_empty()) {
            Some(scalar) => out.push_str(&scalar.text),
            None => inline(&value, out),
        }
    }
}

/// Writes from the cursor, which stands at column `indent`, to the end of a line.
fn block<T: Tree>(tree: &T, indent: usize, out: &mut String) {
    let new_line = |out: &mut String, columns| out.extend(std::iter::repeat_n(' ', columns));
    let has_entries = |tree: &T| tree.entries().next().is_some();
    let has_parts = |tree: &T| has_entries(tree) || !tree.items().is_empty();
    for (index, (key, item)) in tree.entries().enumerate() {
        new_line(out, if index == 0 { 0 } else { indent });
        text(key, out);
        let deeper = if has_entries(item) { indent + 2 } else { indent };
        if has_parts(item) {
            out.push_str(":\n");
            new_line(out, deeper);
        } else {
            out.push_str(": ");
        }
        block(item, deeper, out);
    }
    for (index, item) in tree.items().iter().enumerate() {
        new_line(out, if index == 0 { 0 } else { indent });
        out.push_str("- ");
        block(item, indent + 2, out);
    }
    if !has_parts(tree) {
        tree.write_inline(out);
        out.push('\n');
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
        || text.matches('.').count() == 2 && text.split('.').all(|part| part.parse::<u16>().is_ok());
    let is_plain = (text.starts_with(|c: char| c.is_alphabetic() || c == '_') || is_version())
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, ' ' | '_' | '-' | '.' | '/' | '@' | ':' | '(' | ')'))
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
