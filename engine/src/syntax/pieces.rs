//! Cuts a file before each top-level key and each of their items, and parses the pieces apart.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::build::Builder;
use super::events::Event;
use super::repair::{self, Parsed};
use super::{Document, Scalar, Style, content_start};
use crate::diagnostic::{Code, Diagnostic, Span};

/// The pieces of the text that was parsed last.
#[derive(Default)]
pub struct Cache {
    pieces: FxHashMap<Box<str>, Cached>,
    generation: u64,
}

struct Cached {
    parsed: Arc<Parsed>,
    generation: u64,
}

/// A top-level key: all of it, or its own line and then the items below.
struct Section {
    head: Range<usize>,
    items: Vec<Range<usize>>,
    is_list: bool,
}

impl Cache {
    pub(super) fn assemble(&mut self, text: &str) -> Document {
        self.generation += 1;
        let mut builder = Builder::default();
        match sections(text) {
            Some(sections) => self.feed_sections(text, &sections, &mut builder),
            None => {
                let range = content_start(text)..text.len();
                let whole = self.piece(text, &range, &mut builder);
                builder.feed(&whole.events, range.start as u32);
            }
        }
        self.pieces.retain(|_, cached| cached.generation == self.generation);
        builder.finish()
    }

    fn feed_sections(&mut self, text: &str, sections: &[Section], builder: &mut Builder) {
        builder.feed(&[Event::OpenMap(sections[0].head.start as u32)], 0);
        for section in sections {
            let head = self.piece(text, &section.head, builder);
            let (base, entry) = (section.head.start as u32, contents(&head, false, &section.head, builder));
            let (Some(first), [key @ Event::Scalar(_), Event::Scalar(_)]) = (section.items.first(), &*entry)
            else {
                builder.feed(&entry, base);
                continue;
            };
            let start = (first.start + indent(&text[first.clone()])) as u32;
            builder.feed(std::slice::from_ref(key), base);
            builder.feed(&[if section.is_list { Event::OpenList(start) } else { Event::OpenMap(start) }], 0);
            for range in &section.items {
                let item = self.piece(text, range, builder);
                let events = contents(&item, section.is_list, range, builder);
                builder.feed(&events, range.start as u32);
            }
            builder.feed(&[Event::Close(None)], 0);
        }
        builder.feed(&[Event::Close(None)], 0);
    }

    /// Parses one piece, unless it is known, and passes its problems on.
    fn piece(&mut self, text: &str, range: &Range<usize>, builder: &mut Builder) -> Arc<Parsed> {
        let (piece, generation) = (&text[range.clone()], self.generation);
        let parsed = match self.pieces.get_mut(piece) {
            Some(cached) => {
                cached.generation = generation;
                cached.parsed.clone()
            }
            None => {
                let parsed = Arc::new(repair::read(piece));
                self.pieces.insert(piece.into(), Cached { parsed: parsed.clone(), generation });
                parsed
            }
        };
        if !parsed.problems.is_empty() {
            let moved = |problem: &Diagnostic| Diagnostic {
                span: problem.span.shifted(range.start as u32),
                ..problem.clone()
            };
            builder.problems.extend(parsed.problems.iter().map(moved));
            builder.damaged.push(Span::new(range.start, range.end));
        }
        parsed
    }
}

/// Whether the text parses once the pieces before `offset` are left out. A real slip stops this at once.
pub(super) fn parses_from(text: &str, offset: usize) -> bool {
    let sections = sections(text).unwrap_or_default();
    let Some(Section { head, items, .. }) = sections.iter().rfind(|it| it.head.start <= offset) else {
        return true;
    };
    let resume = items.iter().rfind(|item| item.start <= offset).map_or(head.end, |item| item.start);
    super::events::read(&[&text[head.clone()], &text[resume..]].concat()).is_ok()
}

/// The events inside the list or mapping that a piece must be.
fn contents<'a>(
    parsed: &'a Parsed,
    is_list: bool,
    range: &Range<usize>,
    builder: &mut Builder,
) -> Cow<'a, [Event]> {
    let (span, message, salvaged) = match (&parsed.events[..], is_list) {
        ([Event::OpenList(_), inner @ .., Event::Close(None)], true)
        | ([Event::OpenMap(_), inner @ .., Event::Close(None)], false) => return inner.into(),
        _ if !parsed.problems.is_empty() => return Cow::default(),
        ([key @ Event::Scalar(Scalar { text, style: Style::Plain })], false) if repair::is_word(text) => {
            (Some(text.span), repair::missing_colon(text), vec![key.clone(), Event::nothing()])
        }
        (events, _) => {
            let span =
                if let Some(Event::Scalar(scalar)) = events.first() { Some(scalar.text.span) } else { None };
            let message =
                if is_list { "expected a list item, starting with `- `" } else { "expected `key: value`" };
            (span, message.to_owned(), Vec::new())
        }
    };
    let whole = Span::new(range.start, range.end);
    builder.problems.push(Diagnostic::new(
        Code::YamlSyntax,
        span.map_or(whole, |it| it.shifted(whole.start)),
        message,
    ));
    builder.damaged.push(whole);
    salvaged.into()
}

/// `None` unless the file is one block mapping at the left margin.
fn sections(text: &str) -> Option<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    // The indentation of the items of the last section, once its first line has shown it to have some.
    let mut items: Option<Option<usize>> = None;
    let mut start = content_start(text);
    for line in text[start..].split_inclusive('\n') {
        let (range, depth) = (start..start + line.len(), indent(line));
        let content = line[depth..].trim_end();
        start = range.end;
        let is_item = content == "-" || content.starts_with("- ");
        let is_void = content.is_empty() || content.starts_with('#');
        if depth == 0 && !is_void && !is_item {
            if content == "---" && sections.is_empty() {
                continue;
            }
            if !content.starts_with(|c: char| c.is_alphanumeric() || "_\"'".contains(c)) {
                return None;
            }
            items = opens_block(content).then_some(None);
            sections.push(Section { head: range, items: Vec::new(), is_list: false });
            continue;
        }
        let Some(section) = sections.last_mut() else { if is_void { continue } else { return None } };
        if items == Some(None) && !is_void {
            section.is_list = is_item;
            items = (is_item || !content.starts_with(['[', '{'])).then_some(Some(depth));
        }
        if items == Some(Some(depth)) && !is_void && is_item == section.is_list {
            section.items.push(range);
        } else {
            section.items.last_mut().unwrap_or(&mut section.head).end = range.end;
        }
    }
    (!sections.is_empty()).then_some(sections)
}

/// Whether a line is a key and nothing more.
fn opens_block(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, rest)| {
        key.chars().all(|c| c.is_alphanumeric() || c == '_')
            && (rest.is_empty() || rest.starts_with(' ') && rest.trim_start().starts_with('#'))
    })
}

pub(super) fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b' ').count()
}
