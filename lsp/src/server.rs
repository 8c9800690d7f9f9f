//! Which message goes where.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures::future::{OptionFuture, join3};
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::value::to_raw_value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::features::{self, Subject};
use crate::publish::Publisher;
use crate::session::Session;
use crate::transport;
use crate::worker::{Worker, Workers};

#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) client: Client,
    pub(crate) workers: Workers,
    /// Holds the texts that commands show. It is made when first needed, and removed at the end.
    pub(crate) scratch: Arc<OnceLock<std::io::Result<tempfile::TempDir>>>,
    session: Arc<Mutex<Arc<Session>>>,
    publisher: Publisher,
}

impl Server {
    pub(crate) fn new(client: Client) -> Self {
        let (workers, session) = (Workers::start(), Arc::new(Session::new(&InitializeParams::default())));
        let publisher = Publisher::new(workers.clone());
        Self { client, workers, scratch: Arc::default(), session: Arc::new(Mutex::new(session)), publisher }
    }

    fn session(&self) -> MutexGuard<'_, Arc<Session>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn snapshot(&self) -> Arc<Session> {
        self.session().clone()
    }

    /// Makes a change, and refreshes the files that it names. The editor knows to ask again about `edited`.
    pub(crate) fn update(&self, edited: Option<&Url>, change: impl FnOnce(&mut Session) -> Vec<PathBuf>) {
        let earlier = self.snapshot();
        let stale = change(Arc::make_mut(&mut self.session()));
        let (session, client) = (self.snapshot(), self.client.clone());
        let edited = edited.map(|uri| session.path(uri));
        if stale.iter().any(|path| Some(path) != edited.as_ref()) {
            let abilities = session.abilities;
            // A handler that waited for the editor would hold up the edits behind it.
            tokio::spawn(async move {
                _ = join3(
                    OptionFuture::from(abilities.refreshes_hints.then(|| client.inlay_hint_refresh())),
                    OptionFuture::from(abilities.refreshes_lenses.then(|| client.code_lens_refresh())),
                    OptionFuture::from(abilities.refreshes_tokens.then(|| client.semantic_tokens_refresh())),
                )
                .await;
            });
        }
        // Freeing an old analysis takes a while, and its thread then has the memory for the next.
        self.workers.typing.discard(earlier);
        stale.into_iter().for_each(|path| self.publisher.refresh(&session, path));
    }

    /// Answers from the text as it is now. `None` for a file that is not ours.
    async fn ask<T: Send + 'static>(
        &self,
        worker: &Worker,
        document: TextDocumentIdentifier,
        answer: impl FnOnce(Subject) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let session = self.snapshot();
        let job = move || {
            let file = session.file(&document.uri)?;
            answer(Subject { session: &session, file: &file, lines: session.lines(&file.source) })
        };
        worker.run(job).await
    }

    /// As [`Self::ask`], for a result that cannot be an error and may be large. It goes straight to the editor.
    async fn answer<T: Serialize>(
        &self,
        worker: &Worker,
        document: TextDocumentIdentifier,
        answer: impl FnOnce(Subject) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let result = self.ask(worker, document, |it| to_raw_value(&answer(it)?).ok()).await?;
        result.into_iter().for_each(transport::reply_with);
        Ok(None)
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        *self.session() = Arc::new(Session::new(&params));
        let server_info =
            Some(ServerInfo { name: "starpath".into(), version: Some(env!("CARGO_PKG_VERSION").into()) });
        Ok(InitializeResult { capabilities: self.snapshot().abilities.offer(), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        let registrations = self.snapshot().abilities.registrations();
        if !registrations.is_empty() {
            _ = self.client.register_capability(registrations).await;
        }
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.update(Some(&params.text_document.uri.clone()), |session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.update(Some(&params.text_document.uri.clone()), |session| session.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let path = self.snapshot().path(&params.text_document.uri);
        self.update(Some(&params.text_document.uri), |session| {
            [vec![path.clone()], session.close(&path)].concat()
        });
    }

    /// An editor that does not watch files tells of no other moment at which the disk is worth reading again.
    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if !self.snapshot().abilities.watches_files {
            self.update(Some(&params.text_document.uri), |session| session.workspace.disk_changed());
        }
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.update(None, |session| session.workspace.disk_changed());
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths =
            |folders: Vec<WorkspaceFolder>| folders.into_iter().filter_map(|it| it.uri.to_file_path().ok());
        let removed: Vec<_> = paths(params.event.removed).collect();
        self.update(None, |Session { workspace, .. }| {
            workspace.roots.retain(|root| !removed.contains(root));
            workspace.roots.extend(paths(params.event.added));
            Vec::new()
        });
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let at = params.text_document_position;
        self.answer(&self.workers.typing, at.text_document, move |it| it.completion(at.position)).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        let at = params.text_document_position_params;
        self.answer(&self.workers.reading, at.text_document, move |it| it.highlights(at.position)).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let at = params.text_document_position_params;
        self.answer(&self.workers.reading, at.text_document, move |it| it.hover(at.position)).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.answer(&self.workers.reading, at.text_document, move |it| it.definition(at.position)).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let (at, with_declarations) = (params.text_document_position, params.context.include_declaration);
        self.answer(&self.workers.reading, at.text_document, move |it| {
            it.references(at.position, with_declarations)
        })
        .await
    }

    async fn prepare_rename(&self, at: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.ask(&self.workers.reading, at.text_document, move |it| Some(it.prepare_rename(at.position)))
            .await?
            .transpose()
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let (at, name) = (params.text_document_position, params.new_name);
        self.ask(&self.workers.reading, at.text_document, move |it| Some(it.rename(at.position, &name)))
            .await?
            .transpose()
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let CodeActionParams { text_document, range, context, .. } = params;
        self.answer(&self.workers.exploring, text_document, move |it| it.code_actions(range, context)).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.answer(&self.workers.reading, params.text_document, move |it| it.hints(params.range)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.answer(&self.workers.reading, params.text_document, |it| it.lenses()).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.answer(&self.workers.reading, params.text_document, |it| it.links()).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.answer(&self.workers.reading, params.text_document, |it| it.symbols()).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        let session = self.snapshot();
        self.workers.reading.run(move || Some(features::workspace_symbols(&session, &params.query))).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.answer(&self.workers.reading, params.text_document, |it| it.folds()).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        self.answer(&self.workers.reading, params.text_document, |it| Some(it.tokens(None).into())).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.answer(&self.workers.reading, params.text_document, move |it| {
            Some(it.tokens(Some(params.range)).into())
        })
        .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Json>> {
        self.command(params).await
    }
}
