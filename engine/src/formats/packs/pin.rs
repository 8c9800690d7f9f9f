//! Sets or removes a mount's `version` as a splice, so that every other byte stays.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, closest, listing};
use crate::formats::ir;
use crate::shape;
use crate::sources::Source;
use crate::syntax::{self, Entry, Node};
use crate::value::{Str, Value};

const VERSION: &str = "version";
const LINE_ENDS: [char; 2] = ['\n', '\r'];
const SPACES: [char; 2] = [' ', '\t'];

#[derive(Debug)]
pub struct Repinned {
    pub text: String,
    pub previous: Option<Str>,
}

/// The graph with `pack` pinned to `version`, or unpinned. The pack need not be installed.
pub fn repin(graph: &Source, pack: &str, version: Option<&str>) -> Result<Repinned, String> {
    let document = syntax::parse(&graph.text);
    if let Some(problem) = document.problems.first() {
        return Err(format!("it is not valid YAML: {}", on_line(graph, problem)));
    }
    let (place, mount) = find_mount(&document.root, pack)?;
    let previous = mount.get(VERSION).filter(|it| !it.is_null()).and_then(Node::scalar);
    let previous = previous.map(|scalar| scalar.text.value.clone());
    if previous.is_none() && version.is_none() {
        return Err(format!("`{pack}` is not pinned, so there is no version to revert"));
    }
    let mut text = graph.text.to_string();
    if let Some((range, replacement)) = splice(&graph.text, mount, version) {
        text.replace_range(range, &replacement);
    }
    let edited = syntax::parse(&text);
    if !edited.problems.is_empty() || edited.root.value() != expected(&document.root, place, version) {
        return Err(format!("the mount of `{pack}` shares its text through a YAML anchor; edit it by hand"));
    }
    match ir_problem(&edited.root) {
        Some(problem) => Err(format!("it is not valid IR: {}", on_line(&Source::new("", text), &problem))),
        None => Ok(Repinned { text, previous }),
    }
}

fn mounts(root: &Node) -> &[Node] {
    root.get("governance").map_or(&[], Node::items)
}

fn find_mount<'a>(root: &'a Node, pack: &str) -> Result<(usize, &'a Node), String> {
    let id = |mount: &'a Node| Some(&*mount.get("id")?.scalar()?.text);
    let ids = mounts(root).iter().filter_map(id);
    mounts(root).iter().enumerate().find(|(_, mount)| id(mount) == Some(pack)).ok_or_else(|| {
        let help = match closest(pack, ids.clone()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if ids.clone().next().is_none() => "the graph mounts no pack".to_owned(),
            None => format!("the graph mounts {}", listing(ids, "and")),
        };
        format!("`{pack}` is not mounted; {help}")
    })
}

fn splice(text: &str, mount: &Node, version: Option<&str>) -> Option<(Range<usize>, String)> {
    let own = |key| mount.entry(key).filter(|entry| mount.span.contains(entry.key.span));
    let is_flow = text[mount.span.range()].starts_with('{');
    let written = version.map(|version| syntax::inline_yaml(&version.into()));
    Some(match (own(VERSION), written) {
        (Some(entry), Some(written)) => {
            let Range { start, end } = value_range(text, entry)?;
            (start..end, if start == end { format!(" {written}") } else { written })
        }
        (Some(entry), None) => {
            (removal(text, key_start(entry)..value_range(text, entry)?.end, is_flow), "".into())
        }
        (None, written) => {
            let (id, entry) = (own("id")?, format!("{VERSION}: {}", written?));
            let end = value_range(text, id)?.end;
            if is_flow {
                return Some((end..end, format!(", {entry}")));
            }
            let line_end = text[end..].find(LINE_ENDS).map_or(text.len(), |length| end + length);
            let indent = " ".repeat(key_start(id) - line_start(text, key_start(id)));
            (line_end..line_end, format!("{}{indent}{entry}", newline(text)))
        }
    })
}

/// What to cut so that `entry` goes, and its comment stays.
fn removal(text: &str, entry: Range<usize>, is_flow: bool) -> Range<usize> {
    let (before, after) =
        (text[..entry.start].trim_end_matches(SPACES), text[entry.end..].trim_start_matches(SPACES));
    let up_to = |rest: &str| text.len() - rest.len();
    let next_line = after.strip_prefix(newline(text)).or(after.is_empty().then_some(""));
    match (after.strip_prefix(','), next_line) {
        (Some(rest), _) => entry.start..up_to(rest.trim_start_matches(SPACES)),
        _ if is_flow && before.ends_with(',') => before.len() - 1..entry.end,
        (_, Some(rest)) if before.ends_with(LINE_ENDS) => before.len()..up_to(rest),
        (_, Some(rest)) => entry.start..up_to(rest.trim_start_matches(SPACES)),
        (_, None) => entry.start..up_to(after),
    }
}

fn key_start(entry: &Entry) -> usize {
    entry.key.span.start as usize - usize::from(entry.key_style != syntax::Style::Plain)
}

/// Where the value is written: nowhere after the colon if it is empty, and for an alias not at its anchor.
fn value_range(text: &str, entry: &Entry) -> Option<Range<usize>> {
    let after_key = entry.key.span.end as usize;
    let find = |wanted: char| Some(after_key + text[after_key..].find(wanted)?);
    if entry.value.span.start < entry.key.span.start {
        let start = find('*')?;
        let length = text[start..].find(|c: char| c.is_whitespace() || ",}".contains(c));
        return Some(start..length.map_or(text.len(), |length| start + length));
    }
    if entry.value.is_empty() { find(':').map(|at| at + 1..at + 1) } else { Some(entry.value.span.range()) }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(LINE_ENDS).map_or(0, |end| end + 1)
}

fn newline(text: &str) -> &'static str {
    ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n")
}

/// What the whole document must amount to afterwards.
fn expected(root: &Node, place: usize, version: Option<&str>) -> Value {
    let with = |node: &Node, key: &str, value: Option<Value>| {
        let others = node.entries().iter().filter(|entry| entry.key.text != key);
        let others = others.map(|entry| (entry.key.text.clone(), entry.value.value()));
        Value::map(others.chain(value.map(|value| (key.into(), value))))
    };
    let mut values: Vec<_> = mounts(root).iter().map(Node::value).collect();
    values[place] = with(&mounts(root)[place], VERSION, version.map(Value::from));
    with(root, "governance", Some(values.into()))
}

/// A node's kind and config are not judged: they may be those of a plugin that only Stargraph has.
fn ir_problem(root: &Node) -> Option<Diagnostic> {
    let (nodes, mut problems) = (root.get("nodes").map_or(&[][..], Node::items), Vec::new());
    shape::read(root, &ir::SHAPE, "the graph", &mut problems);
    problems.into_iter().find(|it| it.is_error() && !nodes.iter().any(|node| node.span.contains(it.span)))
}

fn on_line(source: &Source, problem: &Diagnostic) -> String {
    format!("line {}: {}", source.position(problem.span.start).line, problem.sentence())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str =
        "\u{feff}ir_version: 1.0.0 # é\nid: &name g\nnodes: [{id: a, kind: plugin}]\ngovernance:\n";

    fn repinned(mounts: &str, version: Option<&str>) -> String {
        let result = repin(&Source::new("", format!("{HEAD}{mounts}")), "p", version);
        result.map_or_else(|why| why, |it| it.text.strip_prefix(HEAD).unwrap().to_owned())
    }

    #[test]
    fn a_pin_and_its_revert_touch_nothing_else() {
        for (plain, pinned) in [
            ("- id: p\n- id: q\n", "- id: p\n  version: \"1.10\"\n- id: q\n"),
            (
                "  -   'id': p # why\r\n# end\r\n",
                "  -   'id': p # why\r\n      version: \"1.10\"\r\n# end\r\n",
            ),
            ("  [{id: q}, { id: \"p\" }]", "  [{id: q}, { id: \"p\", version: \"1.10\" }]"),
            ("- {id: p, requires: {}}", "- {id: p, version: \"1.10\", requires: {}}"),
        ] {
            assert_eq!(repinned(plain, Some("1.10")), pinned);
            assert_eq!(repinned(pinned, None), plain);
        }
    }

    #[test]
    fn a_version_is_found_however_it_is_written() {
        for (old, version, new) in [
            ("- id: p\n  version: '1' # why", Some("v2"), "- id: p\n  version: v2 # why"),
            ("- id: p\n  version:\n", Some("v2"), "- id: p\n  version: v2\n"),
            ("- {id: p, version: *name}", Some("v2"), "- {id: p, version: v2}"),
            ("- id: p\n  version: 1 # why\n", None, "- id: p\n  # why\n"),
            ("- version: 1\n  id: p\n", None, "- id: p\n"),
            (
                "- &base {id: q, version: 1}\n- <<: *base\n  id: p",
                Some("v2"),
                "- &base {id: q, version: 1}\n- <<: *base\n  id: p\n  version: v2",
            ),
        ] {
            assert_eq!(repinned(old, version), new);
        }
    }

    #[test]
    fn what_cannot_be_done_safely_is_refused() {
        for (mounts, version, why) in [
            ("- id: other", Some("1"), "`p` is not mounted; the graph mounts `other`"),
            ("- {id: p, version: null}", None, "`p` is not pinned"),
            (
                "- {id: p, version: &v 1}\n- {id: q, version: *v}",
                Some("2"),
                "the mount of `p` shares its text",
            ),
            ("- {id: p, versoin: 1}", Some("2"), "it is not valid IR: line 5"),
            ("- {id: p", Some("2"), "it is not valid YAML"),
        ] {
            assert!(repinned(mounts, version).starts_with(why), "{}", repinned(mounts, version));
        }
    }
}
