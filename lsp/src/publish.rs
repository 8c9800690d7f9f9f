//! Diagnostics: the quick ones after each edit, and all of them once the paths are explored.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use starpath_engine::check::Report;
use starpath_engine::ide::File;
use tokio::task::AbortHandle;
use tower_lsp::Client;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Diagnostic, TextDocumentIdentifier};

use crate::features;
use crate::session::Session;
use crate::worker::Workers;

/// How long quick findings that tell nothing new wait for the rest, which would otherwise flicker.
const PATIENCE: Duration = Duration::from_millis(100);

/// What one open file brings about: its own diagnostics, and those of its subgraphs that are not open.
type Findings = BTreeMap<PathBuf, Vec<Diagnostic>>;

#[derive(Clone)]
pub(crate) struct Publisher {
    client: Client,
    workers: Workers,
    files: Arc<Mutex<HashMap<PathBuf, Published>>>,
}

#[derive(Default)]
struct Published {
    /// Ending it keeps the findings of an older text from being shown.
    task: Option<AbortHandle>,
    shown: Findings,
    /// The messages of the last quick findings.
    quick: Option<Vec<String>>,
}

enum PreviewChanged {}

impl Notification for PreviewChanged {
    type Params = TextDocumentIdentifier;
    const METHOD: &str = "starpath/previewChanged";
}

impl Publisher {
    pub(crate) fn new(client: Client, workers: Workers) -> Self {
        Self { client, workers, files: Arc::default() }
    }

    /// Brings the diagnostics of a file up to date, or clears them if it is closed.
    pub(crate) fn refresh(&self, session: &Arc<Session>, path: PathBuf) {
        let (publisher, session, key) = (self.clone(), session.clone(), path.clone());
        let task = tokio::spawn(async move {
            // After a fault in the analysis, no findings are better than old ones.
            if publisher.publish(&session, &path).await.is_err() {
                publisher.show(&session, &path, Findings::new()).await;
            }
        });
        let earlier = self.files().entry(key).or_default().task.replace(task.abort_handle());
        earlier.inspect(AbortHandle::abort);
    }

    async fn publish(&self, session: &Arc<Session>, path: &Path) -> Result<()> {
        let (snapshot, owned) = (session.clone(), path.to_owned());
        let analysis = self.workers.typing.run(move || {
            let file = snapshot.version(&owned).and_then(|_| snapshot.workspace.file(&owned))?;
            Some((findings(&snapshot, &file.quick_findings()), file))
        });
        let Some((quick, file)) = analysis.await? else {
            self.show(session, path, Findings::new()).await;
            self.files().remove(path);
            return Ok(());
        };
        let messages: Vec<_> = quick.values().flatten().map(|it| it.message.clone()).collect();
        let last = self.files().entry(path.to_owned()).or_default().quick.replace(messages.clone());
        let is_news = last.map_or(!messages.is_empty(), |last| last != messages);

        let (snapshot, explored) = (session.clone(), file.clone());
        let all =
            async move { self.workers.exploring.run(move || findings(&snapshot, explored.findings())).await };
        let mut all = std::pin::pin!(all);
        let in_time = if is_news { None } else { tokio::time::timeout(PATIENCE, &mut all).await.ok() };
        let first = in_time.clone().and_then(Result::ok).unwrap_or(quick);
        self.show(session, path, first.clone()).await;
        self.announce(session, &file).await;
        if in_time.is_none()
            && let Ok(all) = all.await
            && all != first
        {
            self.show(session, path, all).await;
        }
        Ok(())
    }

    /// Shows what `owner` brings about, and clears what it no longer does.
    async fn show(&self, session: &Session, owner: &Path, mut findings: Findings) {
        let earlier = {
            let mut files = self.files();
            let shown = &mut files.entry(owner.to_owned()).or_default().shown;
            // They stay on record until they are cleared, in case this is cut short.
            let earlier: Vec<_> = shown.keys().cloned().collect();
            shown.extend(findings.keys().map(|path| (path.clone(), Vec::new())));
            earlier
        };
        let kept = findings.clone();
        for path in earlier.into_iter().filter(|path| path == owner || session.version(path).is_none()) {
            let by_another = self.files().iter().find_map(|(other, it)| {
                it.shown.get(&path).filter(|_| other != owner && path != owner).cloned()
            });
            findings.entry(path).or_insert(by_another.unwrap_or_default());
        }
        for (path, diagnostics) in findings {
            let version = session.version(&path).filter(|_| session.abilities.diagnostic_versions);
            self.client.publish_diagnostics(session.uri(&path), diagnostics, version).await;
        }
        self.files().entry(owner.to_owned()).or_default().shown = kept;
    }

    async fn announce(&self, session: &Session, file: &File) {
        if session.abilities.wants_preview_changes {
            let graph = TextDocumentIdentifier::new(session.uri(&file.graph.source.path));
            self.client.send_notification::<PreviewChanged>(graph).await;
        }
    }

    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, Published>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first report is the open file's own.
fn findings(session: &Session, reports: &[Report]) -> Findings {
    let is_unseen =
        |report: &&Report| session.version(&report.source.path).is_none() && !report.diagnostics.is_empty();
    let convert = |Report { source, diagnostics }: &Report| {
        let lines = session.lines(source);
        (
            source.path.clone(),
            diagnostics.iter().map(|it| features::diagnostic(session, source, &lines, it)).collect(),
        )
    };
    reports.iter().take(1).chain(reports.iter().skip(1).filter(is_unseen)).map(convert).collect()
}
