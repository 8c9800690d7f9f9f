//! What the editor says that it supports, and what the server offers.

use serde_json::{Value as Json, json};
use starpath_engine::ide::ActionKind;
use tower_lsp::lsp_types::{InitializeParams, Registration, ServerCapabilities, TextDocumentSyncKind};

use crate::commands::{APPLY_EDIT, COMMANDS};
use crate::features::{TOKEN_MODIFIERS, TOKEN_TYPES, action_kind};
use crate::positions::Encoding;

const INCREMENTAL: TextDocumentSyncKind = TextDocumentSyncKind::INCREMENTAL;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Abilities {
    pub(crate) encoding: Encoding,
    pub(crate) snippets: bool,
    pub(crate) markdown_hover: bool,
    pub(crate) markdown_completion: bool,
    /// Whether it knows more than the kinds of the protocol's first version.
    pub(crate) all_completion_kinds: bool,
    pub(crate) nested_symbols: bool,
    pub(crate) related_information: bool,
    pub(crate) diagnostic_tags: bool,
    pub(crate) diagnostic_versions: bool,
    pub(crate) code_action_literals: bool,
    pub(crate) preferred_actions: bool,
    pub(crate) prepares_rename: bool,
    pub(crate) document_changes: bool,
    pub(crate) creates_files: bool,
    pub(crate) folding_limit: Option<usize>,
    pub(crate) watches_files: bool,
    pub(crate) syncs_on_request: bool,
    pub(crate) refreshes_hints: bool,
    pub(crate) refreshes_lenses: bool,
    pub(crate) refreshes_tokens: bool,
    pub(crate) shows_documents: bool,
    pub(crate) runs_commands: bool,
    pub(crate) wants_preview_changes: bool,
}

impl Abilities {
    pub(crate) fn of(params: &InitializeParams) -> Self {
        let (client, options) = (json!(params.capabilities), json!(params.initialization_options));
        let at = |pointer: &str| client.pointer(pointer).unwrap_or(&Json::Null);
        let has = |pointer: &str| !matches!(at(pointer), Json::Null | Json::Bool(false));
        let lists =
            |pointer: &str, item: Json| at(pointer).as_array().is_some_and(|items| items.contains(&item));
        let document_changes = has("/workspace/workspaceEdit/documentChanges");
        Self {
            encoding: if lists("/general/positionEncodings", "utf-8".into()) {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            markdown_hover: lists("/textDocument/hover/contentFormat", "markdown".into()),
            markdown_completion: lists(
                "/textDocument/completion/completionItem/documentationFormat",
                "markdown".into(),
            ),
            all_completion_kinds: has("/textDocument/completion/completionItemKind/valueSet"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            diagnostic_tags: lists("/textDocument/publishDiagnostics/tagSupport/valueSet", 1.into()),
            diagnostic_versions: has("/textDocument/publishDiagnostics/versionSupport"),
            code_action_literals: has("/textDocument/codeAction/codeActionLiteralSupport"),
            preferred_actions: has("/textDocument/codeAction/isPreferredSupport"),
            prepares_rename: has("/textDocument/rename/prepareSupport"),
            document_changes,
            creates_files: document_changes
                && lists("/workspace/workspaceEdit/resourceOperations", "create".into()),
            folding_limit: at("/textDocument/foldingRange/rangeLimit").as_u64().map(|limit| limit as usize),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            syncs_on_request: has("/textDocument/synchronization/dynamicRegistration"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            shows_documents: has("/window/showDocument/support"),
            runs_commands: options["clientCommands"] == true,
            wants_preview_changes: options["previewNotifications"] == true,
        }
    }

    /// What the editor is asked to tell of, besides the open YAML files.
    pub(crate) fn registrations(&self) -> Vec<Registration> {
        let mut wanted = Vec::new();
        if self.watches_files {
            let watchers = json!({"watchers": [{"globPattern": "**/*.{yaml,yml,py,clp,toml,json}"}]});
            wanted.push(("workspace/didChangeWatchedFiles", watchers));
        }
        if self.syncs_on_request {
            let used =
                ["**/*.{py,clp}", "**/starpath.toml"].map(|it| json!({"scheme": "file", "pattern": it}));
            let methods = ["textDocument/didOpen", "textDocument/didChange", "textDocument/didClose"];
            wanted.extend(methods.map(|it| (it, json!({"documentSelector": used, "syncKind": INCREMENTAL}))));
        }
        let registration = |(method, options): (&str, Json)| Registration {
            id: method.into(),
            method: method.into(),
            register_options: Some(options),
        };
        wanted.into_iter().map(registration).collect()
    }

    pub(crate) fn offer(&self) -> ServerCapabilities {
        let action_kinds = [ActionKind::Fix, ActionKind::Rewrite, ActionKind::FixAll].map(action_kind);
        let commands = COMMANDS.iter().map(|(_, name)| *name).filter(|_| !self.runs_commands);
        let offer = json!({
            "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": {"openClose": true, "change": INCREMENTAL, "save": true},
            "completionProvider": {"triggerCharacters": [" ", "{", "[", "(", ".", "/", "'", "\"", "?"]},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": if self.prepares_rename { json!({"prepareProvider": true}) } else { json!(true) },
            "codeActionProvider": if self.code_action_literals { json!({"codeActionKinds": action_kinds}) } else { json!(true) },
            "inlayHintProvider": true,
            "codeLensProvider": {},
            "executeCommandProvider": {"commands": commands.chain([APPLY_EDIT]).collect::<Json>()},
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "foldingRangeProvider": true,
            "documentLinkProvider": {},
            "semanticTokensProvider": {
                "legend": {"tokenTypes": TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": TOKEN_MODIFIERS},
                "full": true,
                "range": true,
            },
            "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
        });
        serde_json::from_value(offer).expect("these are capabilities of the protocol")
    }
}
