//! What can be typed at the cursor.

mod clips;
mod context;
mod keys;
mod paths;
mod scenarios;
mod values;

use super::cursor::{Cursor, Place};
use super::{Category, File, Workspace};
use crate::diagnostic::Span;
use crate::sources::Source;
use crate::value::Str;
use context::Context;

/// Typed at the cursor where nothing stands yet, so that the parser tells what it would be.
const PROBE: &str = "probe";
/// Past this many, the editor is told to ask again once more is typed.
const MOST_ITEMS: usize = 100;

#[derive(Debug, Default)]
pub struct Completions {
    /// What an item replaces. It holds the cursor, and is on one line.
    pub span: Span,
    /// The likeliest first.
    pub items: Vec<Completion>,
    pub is_incomplete: bool,
}

#[derive(Debug)]
pub struct Completion {
    pub label: Str,
    pub category: Category,
    pub detail: Str,
    pub doc: Str,
    /// What to insert, if not the label.
    pub text: Option<String>,
    /// What to insert instead where the editor knows tab stops, and indents the lines after the first.
    pub snippet: Option<String>,
}

pub fn complete(workspace: &Workspace, file: &File, offset: u32) -> Completions {
    let at = |source: &Source, root, added: usize| {
        let mut cursor = Cursor::find(source, root, file.shape(), offset)?;
        cursor.span.end = cursor.span.end.saturating_sub(added as u32).max(offset);
        let context = Context::new(workspace, file, cursor, offset);
        Some(match context.cursor.place {
            Place::Key | Place::FirstKeyOfList => keys::complete(&context),
            Place::Value(shape) => values::complete(&context, shape),
        })
    };
    let probed;
    let mut completions = match at(&file.source, &file.syntax.root, 0) {
        Some(completions) => completions,
        None => {
            let (before, after) = file.source.text.split_at(offset as usize);
            let source = Source::new(&file.source.path, [before, PROBE, after].concat());
            probed = file.parse_variant(&source.text);
            at(&source, &probed.root, PROBE.len()).unwrap_or_default()
        }
    };
    if completions.items.len() > MOST_ITEMS {
        completions.narrow(file.source.slice(Span { end: offset, ..completions.span }));
    }
    completions
}

impl Completions {
    fn new(span: Span, items: impl IntoIterator<Item = Completion>) -> Self {
        Self { span, items: items.into_iter().collect(), is_incomplete: false }
    }

    fn narrow(&mut self, typed: &str) {
        self.items.retain(|item| super::outline::fits(&item.label, typed));
        self.items.sort_by_key(|item| !item.label.starts_with(typed));
        self.items.truncate(MOST_ITEMS);
        self.is_incomplete = true;
    }
}

impl Completion {
    fn new(label: impl Into<Str>, category: Category) -> Self {
        Self {
            label: label.into(),
            category,
            detail: Str::default(),
            doc: Str::default(),
            text: None,
            snippet: None,
        }
    }

    fn each<'a>(labels: impl IntoIterator<Item = &'a str>, category: Category) -> Vec<Self> {
        labels.into_iter().map(|label| Self::new(label, category)).collect()
    }

    fn with_detail(self, detail: impl Into<Str>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    fn with_doc(self, doc: impl Into<Str>) -> Self {
        Self { doc: doc.into(), ..self }
    }

    /// Changes what is inserted.
    fn spelled(self, spell: impl FnOnce(&str) -> String) -> Self {
        Self { text: Some(spell(self.text.as_deref().unwrap_or(&self.label))), ..self }
    }
}

#[cfg(test)]
mod tests;
