//! The keys of a mapping.

use super::{Completion, Completions, Context};
use crate::ide::Category;
use crate::ide::cursor::{Level, Place};
use crate::shape::{Key, Shape};
use crate::syntax::Style;

pub(super) fn complete(context: &Context) -> Completions {
    let Some(level) = context.cursor.level() else { return Completions::default() };
    let mut items = declared(level);
    let chosen = super::scenarios::keys(context).or_else(|| level.key_role().map(|role| context.names(role)));
    items.extend(chosen.into_iter().flatten());
    let written: rustc_hash::FxHashSet<_> = level.entries.iter().map(|entry| entry.key.as_str()).collect();
    items.retain(|item| item.label == level.key || !written.contains(item.label.as_str()));

    let span = context.word(|_| true);
    let has_colon =
        context.cursor.style != Style::Plain || context.rest_of_line(span.end).trim_start().starts_with(':');
    let dash = if let Place::FirstKeyOfList = context.cursor.place { "- " } else { "" };
    let colon = if has_colon { "" } else { ": " };
    let items =
        items.into_iter().map(|item| context.quoted(item).spelled(|key| format!("{dash}{key}{colon}")));
    Completions::new(span, items)
}

/// The keys that the shape declares, the required ones first.
fn declared(level: &Level) -> Vec<Completion> {
    let mut keys: Vec<&Key> = level.record.iter().flat_map(|record| &record.keys).collect();
    keys.sort_by_key(|key| !key.must_be_written());
    let item = |key: &Key| {
        Completion::new(key.name, Category::Key).with_detail(key.shape.describe()).with_doc(key.doc)
    };
    keys.into_iter().map(item).collect()
}

/// A snippet with a tab stop for each of `keys`: as lines at `indent`, or else as it stands in braces.
pub(super) fn snippet<'k>(
    keys: impl Iterator<Item = &'k Key>,
    indent: Option<usize>,
    stops: &mut usize,
) -> String {
    let mut out = String::new();
    for key in keys.filter(|key| key.must_be_written()) {
        let value = match (&key.shape, indent) {
            (Shape::Record(record), Some(indent)) if record.rest.is_none() => {
                snippet(record.keys.iter(), Some(indent + 2), stops)
            }
            (Shape::Record(record), None) if record.rest.is_none() => {
                format!(" {{{}}}", snippet(record.keys.iter(), None, stops).trim_start_matches(", "))
            }
            (shape, _) => {
                *stops += 1;
                match shape {
                    Shape::List { .. } => format!(" [${stops}]"),
                    Shape::Record(_) => format!(" {{${stops}}}"),
                    Shape::Template(_) => format!(" \"${stops}\""),
                    _ => format!(" ${stops}"),
                }
            }
        };
        let separator = indent.map_or(", ".to_owned(), |indent| format!("\n{:indent$}", ""));
        out += &format!("{separator}{}:{value}", key.name);
    }
    out
}
