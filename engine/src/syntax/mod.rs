//! YAML text to a tree with spans, also when the text is half typed.
//!
//! Text becomes `events`, which `build` turns into a tree. Text that does not parse is cut into
//! `pieces`, so that `repair` works on little and a broken piece cannot hide the others. An editor
//! keeps a [`Cache`] of those pieces, and a keystroke parses only the one that changed.

mod build;
mod events;
mod pieces;
mod repair;
mod scalar;
mod splice;
mod text;
mod tree;
mod write;

pub use pieces::Cache;
pub use splice::{add_entries, add_items};
pub use text::Text;
pub use tree::{Entry, Kind, Node, Scalar, Style};
pub use write::{Tree, inline_yaml, to_yaml};

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::limits;

const NO_BREAK_SPACE: char = '\u{a0}';

/// A parsed file, with aliases and merge keys worked out.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub root: Node,
    pub problems: Vec<Diagnostic>,
    /// The parts of the text that did not parse as written. What the tree holds there is a guess.
    pub damaged: Vec<Span>,
}

pub fn parse(text: &str) -> Document {
    refuse_if_too_large(text)
        .or_else(|| parse_whole(text))
        .unwrap_or_else(|| assemble(text, &mut Cache::default()))
}

/// The same result as [`parse`], but quicker when `cache` has seen similar text.
pub fn reparse(text: &str, cache: &mut Cache) -> Document {
    refuse_if_too_large(text).unwrap_or_else(|| {
        let pieced = assemble(text, cache);
        // A cut inside a quote or a bracket breaks pieces of a file that is sound.
        let may_be_sound =
            pieced.damaged.first().is_some_and(|damage| pieces::parses_from(text, damage.start as usize));
        may_be_sound.then(|| parse_whole(text)).flatten().unwrap_or(pieced)
    })
}

fn assemble(text: &str, cache: &mut Cache) -> Document {
    let mut document = cache.assemble(text);
    // Text that was pasted from a web page has them, and they look like any other space.
    for problem in document.problems.iter_mut().filter(|problem| problem.code == Code::YamlSyntax) {
        let (before, marked) =
            (&text[..text.floor_char_boundary(problem.span.start as usize)], problem.span.range());
        if before.ends_with(NO_BREAK_SPACE) || text.get(marked).is_some_and(|it| it.contains(NO_BREAK_SPACE))
        {
            problem.message += "; YAML does not take the no-break space here for a space";
        }
    }
    document
}

fn parse_whole(text: &str) -> Option<Document> {
    let start = content_start(text);
    let events = events::read(&text[start..]).ok()?;
    let mut builder = build::Builder::default();
    builder.feed(&events, start as u32);
    Some(builder.finish())
}

fn refuse_if_too_large(text: &str) -> Option<Document> {
    (text.len() > limits::FILE_BYTES).then(|| {
        let message = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
        Document::refused(Diagnostic::new(Code::TooLarge, Span::default(), message))
    })
}

/// The offset after the byte order mark, if there is one.
fn content_start(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}

impl Document {
    fn refused(problem: Diagnostic) -> Self {
        let everything = Span { start: 0, end: u32::MAX };
        Self { root: Node::empty(Span::default()), problems: vec![problem], damaged: vec![everything] }
    }
}

#[cfg(test)]
mod tests;
