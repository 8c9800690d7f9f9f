//! The protocol's requests, each as a call of the engine and a translation of its answer.

mod editing;
mod reading;
mod structure;

pub(crate) use editing::{action_kind, diagnostic};
pub(crate) use structure::{TOKEN_MODIFIERS, TOKEN_TYPES, workspace_symbols};

use starpath_engine::ide::File;
use tower_lsp::jsonrpc::{Error, ErrorCode};
use tower_lsp::lsp_types::{MarkupContent, MarkupKind, Position};

use crate::positions::Lines;
use crate::session::Session;

/// The file that a request is about.
pub(crate) struct Subject<'a> {
    pub(crate) session: &'a Session,
    pub(crate) file: &'a File,
    pub(crate) lines: Lines<'a>,
}

impl Subject<'_> {
    fn offset(&self, position: Position) -> u32 {
        self.lines.offset(position)
    }
}

/// The protocol's `RequestFailed`: the request was in order, and the message is for the user.
pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: message.into().into(), data: None }
}

fn markup(markdown: String, is_understood: bool) -> MarkupContent {
    if is_understood {
        return MarkupContent { kind: MarkupKind::Markdown, value: markdown };
    }
    let lines = markdown.lines().filter(|line| !line.starts_with("```"));
    MarkupContent {
        kind: MarkupKind::PlainText,
        value: lines.collect::<Vec<_>>().join("\n").replace("**", ""),
    }
}
