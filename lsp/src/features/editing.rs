//! Diagnostics, and the requests that change text.

use starpath_engine::diagnostic::{self as engine, Code, Severity};
use starpath_engine::ide::{self, Action, ActionKind, Category};
use starpath_engine::sources::Source;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::{Subject, markup, refusal};
use crate::commands::APPLY_EDIT;
use crate::positions::Lines;
use crate::session::Session;

pub(crate) fn diagnostic(
    session: &Session,
    source: &Source,
    lines: &Lines,
    finding: &engine::Diagnostic,
) -> Diagnostic {
    let related = finding.related.iter().map(|(span, message)| DiagnosticRelatedInformation {
        location: Location::new(session.uri(&source.path), lines.range(*span)),
        message: message.clone(),
    });
    let is_dead = matches!(finding.code, Code::DeadRule | Code::UnreachableNode);
    Diagnostic {
        range: lines.range(finding.span),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(finding.code.to_string())),
        source: Some("starpath".into()),
        message: finding.sentence(),
        related_information: (session.abilities.related_information && !finding.related.is_empty())
            .then(|| related.collect()),
        tags: (session.abilities.diagnostic_tags && is_dead).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}

impl Subject<'_> {
    pub(crate) fn completion(&self, position: Position) -> Option<CompletionResponse> {
        let completions = ide::complete(&self.session.workspace, self.file, self.offset(position));
        let (range, abilities) = (self.lines.range(completions.span), &self.session.abilities);
        let items = completions.items.into_iter().enumerate().map(|(place, item)| {
            let snippet = item.snippet.filter(|_| abilities.snippets);
            let doc = (!item.doc.is_empty()).then(|| markup(item.doc.into(), abilities.markdown_completion));
            CompletionItem {
                kind: Some(completion_kind(item.category, abilities.all_completion_kinds)),
                detail: (!item.detail.is_empty()).then(|| item.detail.into()),
                documentation: doc.map(Documentation::MarkupContent),
                sort_text: Some(format!("{place:03}")),
                insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
                text_edit: Some(
                    TextEdit::new(range, snippet.or(item.text).unwrap_or_else(|| item.label.to_string()))
                        .into(),
                ),
                label: item.label.into(),
                ..CompletionItem::default()
            }
        });
        Some(CompletionList { is_incomplete: completions.is_incomplete, items: items.collect() }.into())
    }

    pub(crate) fn code_actions(
        &self,
        range: Range,
        context: CodeActionContext,
    ) -> Option<CodeActionResponse> {
        let is_wanted = |kind: ActionKind| {
            let covers =
                |only: &Vec<CodeActionKind>| only.iter().any(|it| action_kind(kind).starts_with(it.as_str()));
            let is_idle = context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
            context.only.as_ref().map_or(kind != ActionKind::FixAll || !is_idle, covers)
        };
        let workspace = &self.session.workspace;
        let mut actions = ide::actions(workspace, self.file, self.lines.span(range));
        actions.retain(|action| is_wanted(action.kind));
        actions.extend(is_wanted(ActionKind::FixAll).then(|| ide::fix_all(workspace, self.file)).flatten());
        Some(actions.into_iter().filter_map(|action| self.code_action(action)).collect())
    }

    fn code_action(&self, Action { title, kind, change, finding }: Action) -> Option<CodeActionOrCommand> {
        let Self { session, file, lines } = self;
        let edit = session.workspace_edit(&[change])?;
        if !session.abilities.code_action_literals {
            return Some(Command::new(title, APPLY_EDIT.into(), Some(vec![serde_json::json!(edit)])).into());
        }
        Some(CodeActionOrCommand::CodeAction(CodeAction {
            title,
            kind: Some(action_kind(kind).into()),
            diagnostics: finding.map(|finding| vec![diagnostic(session, &file.source, lines, &finding)]),
            edit: Some(edit),
            is_preferred: (session.abilities.preferred_actions && kind == ActionKind::Fix).then_some(true),
            ..CodeAction::default()
        }))
    }

    pub(crate) fn prepare_rename(&self, position: Position) -> Result<PrepareRenameResponse> {
        let span = ide::prepare_rename(&self.session.workspace, self.file, self.offset(position))
            .map_err(refusal)?;
        Ok(PrepareRenameResponse::Range(self.lines.range(span)))
    }

    pub(crate) fn rename(&self, position: Position, name: &str) -> Result<WorkspaceEdit> {
        let changes =
            ide::rename(&self.session.workspace, self.file, self.offset(position), name).map_err(refusal)?;
        Ok(self.session.workspace_edit(&changes).unwrap_or_default())
    }
}

pub(crate) fn action_kind(kind: ActionKind) -> &'static str {
    match kind {
        ActionKind::Fix | ActionKind::Remedy => "quickfix",
        ActionKind::Rewrite => "refactor.rewrite",
        ActionKind::FixAll => "source.fixAll.starpath",
    }
}

fn completion_kind(category: Category, knows_all: bool) -> CompletionItemKind {
    match category {
        Category::Node | Category::Rule | Category::Scenario => CompletionItemKind::CLASS,
        Category::Field => CompletionItemKind::FIELD,
        Category::Label if knows_all => CompletionItemKind::ENUM_MEMBER,
        Category::Label => CompletionItemKind::VALUE,
        Category::Kind => CompletionItemKind::INTERFACE,
        Category::Function => CompletionItemKind::FUNCTION,
        Category::Argument | Category::Variable => CompletionItemKind::VARIABLE,
        Category::Keyword => CompletionItemKind::KEYWORD,
        Category::Key => CompletionItemKind::PROPERTY,
        Category::Folder if knows_all => CompletionItemKind::FOLDER,
        Category::File | Category::Folder => CompletionItemKind::FILE,
    }
}
