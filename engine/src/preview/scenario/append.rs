//! Adds scenarios to a test file as one splice, so that every other byte stays.

use rustc_hash::FxHashSet;

use super::Draft;
use crate::diagnostic::{Edit, Span, apply};
use crate::syntax::{self, Kind, Node, inline_yaml};
use crate::value::{Map, Value};

/// A mapping that would be wider than this gets a line for each key.
const WIDTH: usize = 80;

/// The edit that adds `drafts` to the test file with this `text`. A name that is taken gets a number.
pub fn append(text: &str, drafts: &[Draft]) -> Result<Edit, String> {
    let document = syntax::parse(text);
    if let Some(problem) = document.problems.first() {
        return Err(format!("the test file must be mended first: {}", problem.message));
    }
    let mut edit = splice(text, &document.root, &named_apart(&document.root, drafts));
    if text.contains("\r\n") {
        edit.text = edit.text.replace('\n', "\r\n");
    }
    let edited = syntax::parse(&apply(text, std::slice::from_ref(&edit)));
    let has_all = scenarios(&edited.root).len() == scenarios(&document.root).len() + drafts.len();
    let is_list = |node: &Node| node.is_null() || matches!(node.kind, Kind::List(_));
    match document.root.get("scenarios").is_none_or(is_list) && edited.problems.is_empty() && has_all {
        true => Ok(edit),
        false => Err("the test file has no list of `scenarios` that can be added to".into()),
    }
}

fn scenarios(root: &Node) -> &[Node] {
    root.get("scenarios").map(Node::items).unwrap_or_default()
}

fn named_apart(root: &Node, drafts: &[Draft]) -> Vec<Map> {
    let names = scenarios(root).iter().filter_map(|scenario| scenario.get("name")?.scalar());
    let mut taken: FxHashSet<String> = names.map(|name| name.text.to_string()).collect();
    let entries = drafts.iter().map(|draft| {
        let numbered = (2..).map(|number| format!("{} ({number})", draft.name));
        let name = [draft.name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
        Draft { name: name.unwrap_or_default(), ..draft.clone() }.entries()
    });
    entries.collect()
}

fn splice(text: &str, root: &Node, new: &[Map]) -> Edit {
    let insert = |at: usize, text: String| Edit { span: Span::new(at, at), text };
    let lines_at = |at: usize, lines: String| {
        let is_at_line_start =
            text[..at].trim_start_matches('\u{feff}').is_empty() || text[..at].ends_with('\n');
        insert(at, if is_at_line_start { lines } else { format!("\n{lines}") })
    };
    let inline = || new.iter().map(|it| inline_yaml(&it.clone().into())).collect::<Vec<_>>().join(", ");
    let starts_with = |node: &Node, bracket: char| text[node.span.range()].starts_with(bracket);
    let Some(list) = root.get("scenarios") else {
        return match starts_with(root, '{') {
            true => insert(root.span.start as usize + 1, format!("scenarios: [{}], ", inline())),
            false => lines_at(content_end(text), format!("scenarios:\n{}", block(new, "  "))),
        };
    };
    match list.items().last() {
        Some(last) if starts_with(list, '[') => insert(last.span.end as usize, format!(", {}", inline())),
        None if starts_with(root, '{') => Edit { span: list.span, text: format!("[{}]", inline()) },
        last => {
            let key = root.entry("scenarios").map_or(0, |entry| entry.key.span.end as usize);
            let next =
                root.entries().iter().map(|it| it.key.span.start as usize).filter(|at| *at > key).min();
            let end = content_end(&text[..next.unwrap_or(text.len())]);
            let dashed = text[key..end].lines().skip(1).find(|line| line.trim_start().starts_with('-'));
            let indent = dashed.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
            let mut edit = lines_at(end, block(new, indent));
            if last.is_none() && !list.span.is_empty() {
                // `[]` or `null` gives way, and a comment after it stays.
                edit.span.start = text[..list.span.start as usize].trim_end().len() as u32;
                edit.text.insert_str(0, &text[list.span.end as usize..end]);
            }
            edit
        }
    }
}

/// The end of the last line that is not blank, a comment in the first column, or the document's end.
fn content_end(text: &str) -> usize {
    let is_filler = |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.trim() == "...";
    let filler: usize = text.split_inclusive('\n').rev().take_while(is_filler).map(str::len).sum();
    if filler == text.len() { text.len() } else { text.len() - filler }
}

fn block(scenarios: &[Map], indent: &str) -> String {
    let mut out = String::new();
    let line = |key: &str, value: &Value| format!("{}: {}\n", inline_yaml(&key.into()), inline_yaml(value));
    for (index, (key, value)) in scenarios.iter().flat_map(|scenario| scenario.iter().enumerate()) {
        let (lead, whole) = (if index == 0 { "- " } else { "  " }, line(key, value));
        match value.as_map().filter(|_| whole.len() > WIDTH) {
            Some(map) => {
                out += &format!("{indent}{lead}{key}:\n");
                out.extend(map.iter().map(|(key, value)| format!("{indent}    {}", line(key, value))));
            }
            None => out += &format!("{indent}{lead}{whole}"),
        }
    }
    out
}
