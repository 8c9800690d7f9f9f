//! Edits that add to a mapping or a list in its own style, and keep every other byte.

use super::Node;
use crate::diagnostic::{Edit, Span};
use crate::sources::Source;

/// The edit that adds `entries`, each written `key: value` on one line, to the mapping under `path`.
///
/// Mappings that are missing on the way are added too. `None` if something else stands there.
pub fn add_entries(source: &Source, map: &Node, path: &[&str], entries: &[String]) -> Option<Edit> {
    let is_flow = |node: &Node| source.slice(node.span).starts_with('{');
    let existing = path.split_first().and_then(|(key, rest)| Some((map.entry(key)?, rest)));
    Some(match existing {
        _ if !map.is_map() => return None,
        Some((entry, rest)) if !entry.value.is_null() => {
            return add_entries(source, &entry.value, rest, entries);
        }
        Some((entry, rest)) if !entry.value.is_empty() => {
            Edit { span: entry.value.span, text: braced(rest, entries) }
        }
        Some((entry, rest)) if is_flow(map) => {
            let colon = source.text[entry.key.span.end as usize..].find(':')? as u32;
            insert(entry.key.span.end + colon + 1, format!(" {}", braced(rest, entries)))
        }
        Some((entry, rest)) => insert(
            source.line_at(entry.key.span.end).end,
            lines(source, column(source, map) + 2, rest, entries),
        ),
        None if is_flow(map) => before_bracket(source, map, &inline(path, entries))?,
        None => below(source, map, path, entries),
    })
}

/// The edit that adds `items`, each written on one line, to the list under `key`.
pub fn add_items(source: &Source, map: &Node, key: &str, items: &[String]) -> Option<Edit> {
    let dashed: Vec<_> = items.iter().map(|item| format!("- {item}")).collect();
    let is_flow = |node: &Node| source.slice(node.span).starts_with(['[', '{']);
    match map.get(key) {
        Some(list) if is_flow(list) => before_bracket(source, list, &items.join(", ")),
        Some(list) if !list.items().is_empty() => Some(below(source, list, &[], &dashed)),
        None if is_flow(map) => before_bracket(source, map, &format!("{key}: [{}]", items.join(", "))),
        list if list.is_none_or(Node::is_empty) && !is_flow(map) => add_entries(source, map, &[key], &dashed),
        _ => None,
    }
}

fn insert(at: u32, text: String) -> Edit {
    Edit { span: Span { start: at, end: at }, text }
}

fn before_bracket(source: &Source, collection: &Node, text: &str) -> Option<Edit> {
    let inside = source.slice(collection.span).strip_suffix(['}', ']'])?.trim_end();
    let comma = match inside.chars().last() {
        Some('{' | '[') => "",
        Some(',') => " ",
        _ => ", ",
    };
    Some(insert(collection.span.start + inside.len() as u32, format!("{comma}{text}")))
}

fn below(source: &Source, collection: &Node, path: &[&str], entries: &[String]) -> Edit {
    insert(source.line_at(collection.span.end).end, lines(source, column(source, collection), path, entries))
}

fn column(source: &Source, node: &Node) -> usize {
    source.position(node.span.start).column - 1
}

fn inline(path: &[&str], entries: &[String]) -> String {
    path.split_first()
        .map_or_else(|| entries.join(", "), |(key, rest)| format!("{key}: {}", braced(rest, entries)))
}

fn braced(path: &[&str], entries: &[String]) -> String {
    format!("{{{}}}", inline(path, entries))
}

/// Each line comes after a line break, of the kind that the file has.
fn lines(source: &Source, indent: usize, path: &[&str], entries: &[String]) -> String {
    let line_break = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |depth: usize, text: &str| format!("{line_break}{}{text}", " ".repeat(indent + 2 * depth));
    let keys = path.iter().enumerate().map(|(depth, key)| line(depth, &format!("{key}:")));
    keys.chain(entries.iter().map(|entry| line(path.len(), entry))).collect()
}

#[test]
fn entries_take_the_style_around_them() {
    for (before, after) in [
        ("a: 1", "a: 1\nb:\n  k: v"),
        ("b:\r\n   x: | # c\r\n     y\r\n\r\nc: 1", "b:\r\n   x: | # c\r\n     y\r\n   k: v\r\n\r\nc: 1"),
        ("b: # c\nc: 1", "b: # c\n  k: v\nc: 1"),
        ("b: &it\n  x: 1", "b: &it\n  x: 1\n  k: v"),
        ("b: ~", "b: {k: v}"),
        ("b: {}", "b: {k: v}"),
        ("b: { x: 1 }", "b: { x: 1, k: v }"),
        ("{a: 1,}", "{a: 1, b: {k: v}}"),
        ("{b:, a: 1}", "{b: {k: v}, a: 1}"),
    ] {
        let edit =
            add_entries(&Source::new("/a", before), &super::parse(before).root, &["b"], &["k: v".into()]);
        assert_eq!(crate::diagnostic::apply(before, &[edit.unwrap()]), after);
    }
}
