//! Makes broken text parse, and says which line was at fault.
//!
//! The parser notices a slip some lines after it. So each line from there upward is mended in turn,
//! as its author most likely would, and the first mend that lets the parser go on names the cause.

use std::ops::Range;

use super::events::{self, Event, Stop};
use super::pieces::indent;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::limits;

const MOST_MENDS: usize = 8;
const LINES_SEARCHED: usize = 40;
/// Bytes that may be parsed in all while trying mends.
const WORK: usize = 2 << 20;

pub(super) struct Parsed {
    /// Balanced, whatever the text.
    pub(super) events: Box<[Event]>,
    pub(super) problems: Vec<Diagnostic>,
}

/// A splice that may make the text parse. It adds bytes or keeps their number.
struct Mend {
    replaced: Range<usize>,
    text: String,
    blamed: Range<usize>,
    message: String,
}

pub(super) fn read(original: &str) -> Parsed {
    let mut outcome = match events::read(original) {
        Ok(events) => return Parsed { events: events.into(), problems: Vec::new() },
        stopped => stopped,
    };
    let (mut text, mut work) = (original.to_owned(), 0);
    let mut problems = Vec::new();
    // Where bytes were added, and how many, newest last.
    let mut added: Vec<(u32, u32)> = Vec::new();
    let mut events = loop {
        let stop = match outcome {
            Ok(events) => break events,
            Err(stop) => stop,
        };
        let found =
            (problems.len() < MOST_MENDS && !stop.too_deep).then(|| find_mend(&text, &stop, &mut work));
        let mut report = |code, blamed: Range<usize>, message: &str| {
            let [start, end] = [blamed.start, blamed.end].map(|at| in_original(&added, at as u32));
            problems.push(Diagnostic::new(code, Span { start, end }, message));
        };
        let Some((mend, next)) = found.flatten() else {
            match stop.too_deep {
                true => {
                    let message = format!("this is nested more than {} levels deep", limits::NESTING);
                    report(Code::TooLarge, stop.offset..stop.offset, &message);
                }
                false => report(Code::YamlSyntax, content(&text, line_at(&text, stop.offset)), &stop.message),
            }
            break balanced(stop.events);
        };
        report(Code::YamlSyntax, mend.blamed, &mend.message);
        added.push((mend.replaced.end as u32, (mend.text.len() - mend.replaced.len()) as u32));
        text.replace_range(mend.replaced, &mend.text);
        outcome = next;
    };
    events.iter_mut().for_each(|event| event.relocate(|at| in_original(&added, at)));
    Parsed { events: events.into(), problems }
}

fn in_original(added: &[(u32, u32)], offset: u32) -> u32 {
    added
        .iter()
        .rev()
        .fold(offset, |at, (from, len)| if at > *from { at.saturating_sub(*len).max(*from) } else { at })
}

/// The first mend after which the text parses, or else the first that gets well past `stop`.
fn find_mend(text: &str, stop: &Stop, work: &mut usize) -> Option<(Mend, Result<Vec<Event>, Stop>)> {
    let noticed = line_at(text, stop.offset);
    let above = |line: &Range<usize>| line.start.checked_sub(1).map(|end| line_at(text, end));
    let below = (noticed.end < text.len()).then(|| line_at(text, noticed.end + 1));
    let lines = std::iter::successors(Some(noticed.clone()), above).take(LINES_SEARCHED).chain(below);
    let lines: Vec<_> = lines.filter(|line| !content(text, line.clone()).is_empty()).collect();
    let completions = lines.iter().filter_map(|line| complete(text, line.clone()));
    let removals = lines.iter().take(3).map(|line| remove(text, line.clone(), stop));
    let mut partial = None;
    for mend in completions.chain(removals) {
        *work += text.len();
        if *work > WORK {
            break;
        }
        let mended = [&text[..mend.replaced.start], &mend.text, &text[mend.replaced.end..]].concat();
        match events::read(&mended) {
            Ok(events) => return Some((mend, Ok(events))),
            Err(next)
                if partial.is_none() && next.offset > noticed.end + mend.text.len() - mend.replaced.len() =>
            {
                partial = Some((mend, Err(next)));
            }
            Err(_) => {}
        }
    }
    partial
}

/// Finishes a line that has a tab for indentation, an open quote or bracket, or no colon.
fn complete(text: &str, line: Range<usize>) -> Option<Mend> {
    let body = content(text, line.clone());
    let written = &text[body.clone()];
    let append = |ending: String, blamed, message| Mend {
        replaced: body.end..body.end,
        text: ending,
        blamed,
        message,
    };
    let margin = line.start..body.start;
    if text[margin.clone()].contains('\t') {
        let (spaces, message) =
            (text[margin.clone()].replace('\t', "  "), "YAML is indented with spaces, not tabs");
        return Some(Mend {
            replaced: margin.clone(),
            text: spaces,
            blamed: margin,
            message: message.into(),
        });
    }
    let open = left_open(written);
    if let Some((at, opener)) = open.last() {
        let closer = |(_, opener): &(usize, char)| match opener {
            '[' => ']',
            '{' => '}',
            quote => *quote,
        };
        let message = format!("this `{opener}` is never closed");
        return Some(append(open.iter().rev().map(closer).collect(), body.start + at..body.end, message));
    }
    is_word(written).then(|| append(":".into(), body.clone(), missing_colon(written)))
}

/// Whether `text` may be a key that still lacks its colon.
pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text.chars().all(|c| c.is_alphanumeric() || "_-./$".contains(c))
}

pub(super) fn missing_colon(key: &str) -> String {
    format!("expected `:` after `{key}`")
}

fn remove(text: &str, line: Range<usize>, stop: &Stop) -> Mend {
    let blamed = content(text, line.clone());
    let written = &text[blamed.clone()];
    let depth = indent(&text[line.clone()]);
    let mut earlier = text[..line.start].lines().rev().filter(|line| !line.trim().is_empty()).enumerate();
    let lines_up = earlier.find(|(_, line)| indent(line) <= depth).is_none_or(|(distance, line)| {
        let follows_dash = line.trim_start().starts_with("- ") && indent(line) + 2 == depth;
        indent(line) == depth || follows_dash || (distance == 0 && line.trim_end().ends_with(':'))
    });
    let value = written.split_once(": ").map_or("", |(_, value)| value.trim_start());
    let message = if !lines_up && written.contains(':') {
        "this line's indentation matches none of the lines above it".to_owned()
    } else if value.contains(": ") && !value.starts_with(['"', '\'', '{', '[']) {
        "a value that holds `: ` needs quotes".to_owned()
    } else if value.starts_with('{') && !value.ends_with('}') {
        "a value that starts with `{` needs quotes".to_owned()
    } else {
        stop.message.clone()
    };
    Mend { text: " ".repeat(line.len()), replaced: line, blamed, message }
}

/// The quotes and brackets that a line opens and does not close, with their offsets.
fn left_open(line: &str) -> Vec<(usize, char)> {
    let mut open: Vec<(usize, char)> = Vec::new();
    let (mut chars, mut previous) = (line.char_indices(), ':');
    while let Some((at, c)) = chars.next() {
        match (open.last().map(|(_, opener)| *opener), c) {
            (Some('"'), '\\') => _ = chars.next(),
            (Some('"'), '"') | (Some('\''), '\'') | (Some('['), ']') | (Some('{'), '}') => _ = open.pop(),
            (Some('"' | '\''), _) => {}
            (_, '#') if line[..at].ends_with(' ') => break,
            (_, '"' | '\'' | '[' | '{') if ":-,[{".contains(previous) || (previous, c) == ('\'', '\'') => {
                open.push((at, c));
            }
            _ => {}
        }
        previous = if c == ' ' { previous } else { c };
    }
    open
}

/// The line that holds `offset`, without its `\n`.
fn line_at(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    start..text[offset..].find('\n').map_or(text.len(), |at| offset + at)
}

/// A line without the white space around it; empty for a comment.
fn content(text: &str, line: Range<usize>) -> Range<usize> {
    let rest = text[line.clone()].trim_start();
    let start = line.end - rest.len();
    start..start + if rest.starts_with('#') { 0 } else { rest.trim_end().len() }
}

/// Closes whatever was open when reading stopped.
fn balanced(mut events: Vec<Event>) -> Vec<Event> {
    // For each open collection: whether it is a mapping, and how many children it has.
    let mut open: Vec<(bool, usize)> = Vec::new();
    for event in &events {
        if let (Some((_, children)), false) =
            (open.last_mut(), matches!(event, Event::Close(_) | Event::Anchor(_)))
        {
            *children += 1;
        }
        match event {
            Event::OpenList(_) | Event::OpenMap(_) => open.push((matches!(event, Event::OpenMap(_)), 0)),
            Event::Close(_) => _ = open.pop(),
            _ => {}
        }
    }
    for (is_map, children) in open.into_iter().rev() {
        if is_map && children % 2 == 1 {
            events.push(Event::nothing());
        }
        events.push(Event::Close(None));
    }
    events
}
