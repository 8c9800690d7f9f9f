//! Events to a tree: aliases, merge keys, duplicate keys and the limits.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::events::Event;
use super::{Document, Entry, Kind, Node, Scalar, Style};
use crate::diagnostic::{Code, Diagnostic, Name, Span};
use crate::limits;
use crate::value::Str;

/// An alias of a long text costs its readers as much as many short values.
const BYTES_PER_VALUE: usize = 64;
/// Up to this many keys, comparing them all is quicker than hashing.
const FEW_KEYS: usize = 12;

#[derive(Default)]
pub(super) struct Builder {
    /// The finished children of all open collections; a mapping's are key, value, key, value.
    children: Vec<Node>,
    /// Those of the mapping being closed. It is kept for its capacity.
    entries: Vec<Entry>,
    open: Vec<Open>,
    anchors: FxHashMap<Str, Anchored>,
    next_anchor: Option<Str>,
    values: usize,
    /// The end of the last thing read, which for an alias is not the end of its value.
    end: u32,
    refusal: Option<Diagnostic>,
    pub(super) problems: Vec<Diagnostic>,
    pub(super) damaged: Vec<Span>,
}

struct Open {
    is_map: bool,
    start: u32,
    first_child: usize,
    values_before: usize,
    height: usize,
    anchor: Option<Str>,
}

#[derive(Clone)]
struct Anchored {
    node: Node,
    values: usize,
    height: usize,
}

impl Builder {
    /// Takes the events of text that starts at offset `base`.
    pub(super) fn feed(&mut self, events: &[Event], base: u32) {
        for event in events {
            if self.refusal.is_some() {
                return;
            }
            match event {
                Event::Scalar(scalar) => self.scalar(scalar.clone(), base),
                Event::OpenList(start) => self.open(false, base + start),
                Event::OpenMap(start) => self.open(true, base + start),
                Event::Close(end) => self.close(end.map(|end| base + end)),
                Event::Anchor(name) => self.next_anchor = Some(name.clone()),
                Event::Alias(name) => self.alias(name, name.span.shifted(base)),
            }
        }
    }

    pub(super) fn finish(mut self) -> Document {
        if let Some(refusal) = self.refusal {
            return Document::refused(refusal);
        }
        let root = self.children.pop().unwrap_or_else(|| Node::empty(Span::default()));
        Document { root, problems: self.problems, damaged: self.damaged }
    }

    fn scalar(&mut self, mut scalar: Scalar, base: u32) {
        let content = scalar.text.span.shifted(base);
        let quote = u32::from(matches!(scalar.style, Style::SingleQuoted | Style::DoubleQuoted));
        let mut span = Span { start: content.start - quote, end: content.end + quote };
        scalar.text.span = content;
        if span.is_empty() {
            // Where the parser puts a missing value depends on what follows; the key's end does not.
            let at = self.open.last().map_or(0, |open| open.start).max(self.end);
            span = Span { start: at, end: at };
            scalar.text.span = span;
        }
        let (values, anchor) = (1 + scalar.text.len() / BYTES_PER_VALUE, self.next_anchor.take());
        self.count(values, 0, span);
        self.add(Anchored { node: Node { span, kind: Kind::Scalar(scalar) }, values, height: 0 }, anchor);
    }

    fn alias(&mut self, name: &str, span: Span) {
        let target = self.anchors.get(name).cloned().unwrap_or_else(|| {
            let message = format!("no anchor `&{name}` is complete before this alias");
            self.problems.push(Diagnostic::new(Code::YamlSyntax, span, message));
            let from = self.open.last().map_or(0, |open| open.start);
            self.damaged.push(Span { start: from, end: span.end });
            Anchored { node: Node::empty(span), values: 1, height: 0 }
        });
        self.count(target.values, target.height, span);
        self.add(target, None);
    }

    fn open(&mut self, is_map: bool, start: u32) {
        let (first_child, values_before, anchor) =
            (self.children.len(), self.values, self.next_anchor.take());
        self.count(1, 1, Span { start, end: start });
        self.open.push(Open { is_map, start, first_child, values_before, height: 1, anchor });
    }

    fn close(&mut self, bracket: Option<u32>) {
        let Some(open) = self.open.pop() else { return };
        self.end = bracket.unwrap_or(self.end).max(open.start);
        let kind = match open.is_map {
            true => Kind::Map(self.entries(open.first_child)),
            false => Kind::List(self.children.drain(open.first_child..).collect()),
        };
        let node = Node { span: Span { start: open.start, end: self.end }, kind };
        self.add(
            Anchored { node, values: self.values - open.values_before, height: open.height },
            open.anchor,
        );
    }

    fn count(&mut self, values: usize, height: usize, span: Span) {
        self.values += values;
        self.end = self.end.max(span.end);
        let message = if self.values > limits::VALUES {
            format!("the file holds more than {} values once its aliases are expanded", limits::VALUES)
        } else if self.open.len() + height > limits::NESTING {
            format!("this is nested more than {} levels deep", limits::NESTING)
        } else {
            return;
        };
        self.refusal = Some(Diagnostic::new(Code::TooLarge, span, message));
    }

    fn add(&mut self, value: Anchored, anchor: Option<Str>) {
        if let Some(parent) = self.open.last_mut() {
            parent.height = parent.height.max(value.height + 1);
        }
        if let Some(name) = anchor {
            self.anchors.insert(name, value.clone());
        }
        self.children.push(value.node);
    }

    fn entries(&mut self, first_child: usize) -> Arc<[Entry]> {
        let (entries, mut merged) = (&mut self.entries, Vec::new());
        let mut children = self.children.drain(first_child..);
        while let Some(key) = children.next() {
            let value =
                children.next().unwrap_or_else(|| Node::empty(Span { start: key.span.end, ..key.span }));
            match key.kind {
                Kind::Scalar(Scalar { text, style: Style::Plain }) if text.value == "<<" => {
                    // As in Python, a second `<<` wins over the first.
                    merged.splice(0..0, merge_sources(&value, text.span, &mut self.problems));
                }
                Kind::Scalar(Scalar { text, style }) => {
                    entries.push(Entry { key: Name::new(text.value, text.span), key_style: style, value });
                }
                _ => self.problems.push(
                    Diagnostic::new(Code::YamlSyntax, key.span, "a key cannot be a list or a mapping")
                        .with_help("if this is text that starts with a brace or a bracket, put it in quotes"),
                ),
            }
        }
        drop(children);
        remove_duplicates(entries, &mut self.problems);
        if merged.is_empty() {
            entries.drain(..).collect()
        } else {
            merge(&merged, std::mem::take(entries)).into()
        }
    }
}

fn merge_sources(value: &Node, key: Span, problems: &mut Vec<Diagnostic>) -> Vec<Node> {
    let sources = if value.is_map() { std::slice::from_ref(value) } else { value.items() };
    if (sources.is_empty() && !value.is_empty()) || !sources.iter().all(Node::is_map) {
        problems.push(Diagnostic::new(Code::WrongType, key, "`<<` merges a mapping, or a list of mappings"));
    }
    sources.to_vec()
}

/// As in Python: inherited keys come first, a local value wins, then the earliest source.
fn merge(sources: &[Node], local: Vec<Entry>) -> Vec<Entry> {
    let inherited = sources.iter().rev().flat_map(Node::entries).cloned();
    let by_key: indexmap::IndexMap<Str, Entry> =
        inherited.chain(local).map(|entry| (entry.key.text.clone(), entry)).collect();
    by_key.into_values().collect()
}

/// Reports each repeated key. As in Python, the last value stands at the first key's place.
fn remove_duplicates(entries: &mut Vec<Entry>, problems: &mut Vec<Diagnostic>) {
    let distinct = if entries.len() <= FEW_KEYS {
        (1..entries.len()).all(|at| entries[..at].iter().all(|other| other.key.text != entries[at].key.text))
    } else {
        entries.iter().map(|entry| &entry.key.text).collect::<FxHashSet<_>>().len() == entries.len()
    };
    if distinct {
        return;
    }
    let mut by_key = indexmap::IndexMap::new();
    for entry in entries.drain(..) {
        let key = entry.key.clone();
        if let Some(earlier) = by_key.insert(key.text.clone(), entry) {
            let problem = Diagnostic::new(Code::DuplicateKey, key.span, format!("`{key}` is given twice"));
            problems.push(
                problem.with_related(earlier.key.span, "also given here").with_help("keep one of them"),
            );
        }
    }
    entries.extend(by_key.into_values());
}
