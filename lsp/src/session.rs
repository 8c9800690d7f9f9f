//! All that the editor has said so far. A clone is a snapshot.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropey::Rope;
use starpath_engine::ide::{self, Change, File, Workspace};
use starpath_engine::sources::{Disk, Source, Sources};
use tower_lsp::lsp_types::*;

use crate::capabilities::Abilities;
use crate::positions::Lines;

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) workspace: Workspace,
    pub(crate) abilities: Abilities,
    documents: HashMap<PathBuf, Document>,
}

#[derive(Clone)]
struct Document {
    /// As the editor spells it.
    uri: Url,
    version: i32,
    text: Rope,
}

impl Session {
    pub(crate) fn new(params: &InitializeParams) -> Self {
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        let mut roots: Vec<_> =
            folders.chain(&params.root_uri).filter_map(|uri| uri.to_file_path().ok()).collect();
        roots.dedup();
        let working_dir = roots.first().cloned().or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        let workspace = Workspace::new(Disk::new(working_dir), roots);
        Self { workspace, abilities: Abilities::of(params), documents: HashMap::new() }
    }

    /// Like each change, it gives the open files whose answers may now differ.
    pub(crate) fn open(
        &mut self,
        TextDocumentItem { uri, version, text, .. }: TextDocumentItem,
    ) -> Vec<PathBuf> {
        let path = self.path(&uri);
        self.documents.insert(path.clone(), Document { uri, version, text: Rope::from_str(&text) });
        self.workspace.edit(&path, text)
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) -> Vec<PathBuf> {
        let path = self.path(&params.text_document.uri);
        let Some(document) = self.documents.get_mut(&path) else { return Vec::new() };
        document.version = params.text_document.version;
        for TextDocumentContentChangeEvent { range, text, .. } in params.content_changes {
            match range {
                Some(range) => self.abilities.encoding.replace(&mut document.text, range, &text),
                None => document.text = Rope::from_str(&text),
            }
        }
        self.workspace.edit(&path, String::from(&document.text))
    }

    pub(crate) fn close(&mut self, path: &Path) -> Vec<PathBuf> {
        self.documents.remove(path);
        self.workspace.close(path)
    }

    /// A buffer that is no file, such as a new one, gets a made-up name in the working directory.
    pub(crate) fn path(&self, uri: &Url) -> PathBuf {
        let file = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
        file.unwrap_or_else(|| self.workspace.working_dir().join(uri.as_str().replace(['/', ':'], "-")))
    }

    pub(crate) fn uri(&self, path: &Path) -> Url {
        let open = self.documents.get(path).map(|document| document.uri.clone());
        open.unwrap_or_else(|| Url::from_file_path(path).expect("the engine's paths are absolute"))
    }

    /// `None` unless the file is open.
    pub(crate) fn version(&self, path: &Path) -> Option<i32> {
        self.documents.get(path).map(|document| document.version)
    }

    pub(crate) fn file(&self, uri: &Url) -> Option<Arc<File>> {
        self.workspace.file(&self.path(uri))
    }

    pub(crate) fn lines<'a>(&self, source: &'a Source) -> Lines<'a> {
        Lines::new(source, self.abilities.encoding)
    }

    pub(crate) fn location(&self, ide::Location { source, span }: &ide::Location) -> Location {
        Location { uri: self.uri(&source.path), range: self.lines(source).range(*span) }
    }

    /// `None` if a file must be created and the editor cannot do that.
    pub(crate) fn workspace_edit(&self, changes: &[Change]) -> Option<WorkspaceEdit> {
        let edits = |Change { source, edits, .. }: &Change| {
            let lines = self.lines(source);
            edits
                .iter()
                .map(|edit| TextEdit::new(lines.range(edit.span), edit.text.clone()))
                .collect::<Vec<_>>()
        };
        if !self.abilities.creates_files && changes.iter().any(|change| change.is_new) {
            return None;
        }
        if !self.abilities.document_changes {
            return Some(WorkspaceEdit::new(
                changes.iter().map(|it| (self.uri(&it.source.path), edits(it))).collect(),
            ));
        }
        let operations = changes.iter().flat_map(|change| {
            let (uri, version) = (self.uri(&change.source.path), self.version(&change.source.path));
            let create =
                ResourceOp::Create(CreateFile { uri: uri.clone(), options: None, annotation_id: None });
            let edit = TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
                edits: edits(change).into_iter().map(OneOf::Left).collect(),
            };
            change
                .is_new
                .then_some(DocumentChangeOperation::Op(create))
                .into_iter()
                .chain([DocumentChangeOperation::Edit(edit)])
        });
        Some(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(operations.collect())),
            ..WorkspaceEdit::default()
        })
    }
}
