//! Hover, navigation and the preview.

use serde_json::json;
use starpath_engine::ide::{self, Usage};
use tower_lsp::lsp_types::*;

use super::{Subject, markup};
use crate::commands::COMMANDS;

impl Subject<'_> {
    pub(crate) fn hover(&self, position: Position) -> Option<Hover> {
        let hover = ide::hover(self.file, self.offset(position))?;
        let contents = HoverContents::Markup(markup(hover.markdown, self.session.abilities.markdown_hover));
        Some(Hover { contents, range: Some(self.lines.range(hover.span)) })
    }

    pub(crate) fn definition(&self, position: Position) -> Option<GotoDefinitionResponse> {
        let places = ide::definition(&self.session.workspace, self.file, self.offset(position));
        Some(GotoDefinitionResponse::Array(places.iter().map(|place| self.session.location(place)).collect()))
    }

    pub(crate) fn references(&self, position: Position, with_declarations: bool) -> Option<Vec<Location>> {
        let uses = ide::references(&self.session.workspace, self.file, self.offset(position));
        let wanted = uses.iter().filter(|(_, usage)| with_declarations || *usage != Usage::Declares);
        Some(wanted.map(|(place, _)| self.session.location(place)).collect())
    }

    pub(crate) fn highlights(&self, position: Position) -> Option<Vec<DocumentHighlight>> {
        let highlights =
            ide::highlights(self.file, self.offset(position)).into_iter().map(|(span, usage)| {
                let kind = match usage {
                    Usage::Declares => DocumentHighlightKind::TEXT,
                    Usage::Writes => DocumentHighlightKind::WRITE,
                    Usage::Reads => DocumentHighlightKind::READ,
                };
                DocumentHighlight { range: self.lines.range(span), kind: Some(kind) }
            });
        Some(highlights.collect())
    }

    pub(crate) fn links(&self) -> Option<Vec<DocumentLink>> {
        let links =
            ide::links(&self.session.workspace, self.file).into_iter().map(|(span, place)| DocumentLink {
                range: self.lines.range(span),
                target: Some(self.session.uri(&place.source.path)),
                tooltip: None,
                data: None,
            });
        Some(links.collect())
    }

    pub(crate) fn hints(&self, range: Range) -> Option<Vec<InlayHint>> {
        let hints = ide::hints(self.file, self.lines.span(range)).into_iter().map(|hint| InlayHint {
            position: self.lines.position(hint.offset),
            label: hint.label.into(),
            tooltip: Some(hint.tooltip.into()),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        });
        Some(hints.collect())
    }

    pub(crate) fn lenses(&self) -> Option<Vec<CodeLens>> {
        let lenses = ide::lenses(self.file).into_iter().filter_map(|lens| {
            let (_, name) = COMMANDS.iter().find(|(command, _)| *command == lens.command)?;
            let mut argument = json!({"textDocument": {"uri": self.session.uri(&self.file.source.path)}});
            if let Some(scenario) = lens.scenario {
                argument["scenario"] = json!(scenario);
            }
            let command = Command::new(lens.title, (*name).to_owned(), Some(vec![argument]));
            Some(CodeLens { range: self.lines.range(lens.span), command: Some(command), data: None })
        });
        Some(lenses.collect())
    }
}
