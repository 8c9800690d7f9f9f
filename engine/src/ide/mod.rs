//! What an editor asks about files: offsets in, plain data out.
//!
//! A [`Workspace`] is the disk with the editor's buffers over it. It gives a [`File`] for each graph,
//! test file and fixture file, and every feature is a function of those two.

mod actions;
mod completion;
mod cursor;
mod file;
mod fixture_files;
mod folding;
mod hints;
mod hover;
mod lenses;
mod names;
mod navigation;
mod outline;
mod preview;
mod rename;
mod tokens;
mod workspace;

use std::sync::Arc;

pub use actions::{Action, ActionKind, actions, fix_all};
pub use completion::{Completion, Completions, complete};
pub use file::File;
pub use folding::{Fold, folds};
pub use hints::{Hint, hints};
pub use hover::{Hover, hover};
pub use lenses::{Lens, LensCommand, lenses};
pub use names::Usage;
pub use navigation::{definition, highlights, links, references};
pub use outline::{Item, outline, search};
pub(crate) use preview::before_round;
pub use preview::{Preview, TestResult, test};
pub use rename::{prepare_rename, rename};
pub use tokens::{Token, tokens};
pub use workspace::Workspace;

use crate::diagnostic::{Edit, Span};
use crate::sources::Source;

/// A span, and the text that it is a span of.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
}

/// Edits to one file. They do not overlap.
#[derive(Clone, Debug)]
pub struct Change {
    pub source: Arc<Source>,
    /// Whether the file must be created first.
    pub is_new: bool,
    pub edits: Vec<Edit>,
}

/// What a name stands for, which decides its icon and its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Node,
    Rule,
    Field,
    Label,
    Kind,
    Function,
    Argument,
    Variable,
    Keyword,
    Key,
    File,
    Folder,
    Scenario,
}

#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
