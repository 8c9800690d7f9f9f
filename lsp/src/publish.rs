//! Diagnostics: the quick ones after each edit, and all of them once the paths are explored.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value as Json, json};
use starpath_engine::check::Report;
use starpath_engine::ide::File;
use tokio::task::AbortHandle;
use tower_lsp::lsp_types::notification::{Notification, PublishDiagnostics};
use tower_lsp::lsp_types::{Diagnostic, PublishDiagnosticsParams};

use crate::features;
use crate::session::Session;
use crate::transport::notify;
use crate::worker::Workers;

/// How long quick findings that tell nothing new wait for the rest, which would otherwise flicker.
const PATIENCE: Duration = Duration::from_millis(100);

/// Exploring waits for a pause in typing, the longer the larger the file: 150 ms for 2,000 nodes.
const PAUSE_PER_BYTE: Duration = Duration::from_nanos(200);

/// What one open file brings about: its own diagnostics, and those of the files that it uses,
/// unless they are open and have their own.
type Findings = BTreeMap<PathBuf, Vec<Diagnostic>>;

#[derive(Clone)]
pub(crate) struct Publisher {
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
    type Params = Json;
    const METHOD: &str = "starpath/previewChanged";
}

impl Published {
    /// Tells whether showing just these quick findings would be no news, and might hide others for a moment.
    fn note(&mut self, quick: &Findings) -> bool {
        let messages: Vec<_> = quick.values().flatten().map(|it| it.message.clone()).collect();
        let shows_more = self.shown.values().flatten().count() > messages.len();
        let would_flicker =
            self.quick.as_ref().map_or(messages.is_empty(), |last| *last == messages && shows_more);
        self.quick = Some(messages);
        would_flicker
    }
}

impl Publisher {
    pub(crate) fn new(workers: Workers) -> Self {
        Self { workers, files: Arc::default() }
    }

    /// Brings the diagnostics of a file up to date, or clears them if it is closed.
    pub(crate) fn refresh(&self, session: &Arc<Session>, path: PathBuf) {
        let (snapshot, owned) = (session.clone(), path.clone());
        let analysis = self.workers.typing.run(move || {
            let file = snapshot.version(&owned).map(|_| snapshot.workspace.file(&owned))?;
            let reports = file
                .as_ref()
                .map_or_else(|| snapshot.workspace.stray_findings(&owned), |it| it.quick_findings());
            Some((findings(&snapshot, &reports), file))
        });
        let (publisher, session, owned) = (self.clone(), session.clone(), path.clone());
        let task = tokio::spawn(async move {
            match analysis.await {
                Ok(Some((quick, Some(file)))) => publisher.publish(&session, file, quick).await,
                Ok(Some((stray, None))) => publisher.show(&session, &owned, stray),
                _ => {
                    publisher.show(&session, &owned, Findings::new());
                    publisher.files().remove(&owned);
                }
            }
        });
        let earlier = self.files().entry(path).or_default().task.replace(task.abort_handle());
        earlier.inspect(AbortHandle::abort);
    }

    async fn publish(&self, session: &Arc<Session>, file: Arc<File>, quick: Findings) {
        let (path, graph) = (file.source.path.clone(), session.uri(&file.graph.source.path));
        let pause = PAUSE_PER_BYTE * file.source.text.len() as u32;
        let would_flicker = self.files().entry(path.clone()).or_default().note(&quick);
        let snapshot = session.clone();
        let mut all = pin!(async {
            tokio::time::sleep(pause).await;
            self.workers.exploring.run(move || findings(&snapshot, file.findings())).await
        });
        let in_time =
            if would_flicker { tokio::time::timeout(pause + PATIENCE, &mut all).await.ok() } else { None };
        let first = in_time.clone().and_then(Result::ok).unwrap_or(quick);
        self.show(session, &path, first.clone());
        if session.abilities.wants_preview_changes {
            notify::<PreviewChanged>(json!({"uri": graph, "document": session.uri(&path)}));
        }
        if in_time.is_none()
            && let Ok(all) = all.await
            && all != first
        {
            self.show(session, &path, all);
        }
    }

    /// Shows what `owner` brings about, and clears what nothing does any longer.
    fn show(&self, session: &Session, owner: &Path, findings: Findings) {
        let mut files = self.files();
        let mut touched = std::mem::replace(&mut files.entry(owner.to_owned()).or_default().shown, findings);
        touched.extend(files[owner].shown.keys().map(|path| (path.clone(), Vec::new())));
        let speaks_for_itself = |path: &Path| files.get(path).is_some_and(|it| it.shown.contains_key(path));
        for path in touched.keys().filter(|path| *path == owner || !speaks_for_itself(path)) {
            let mut owners = [&files[owner]].into_iter().chain(files.values());
            let diagnostics = owners.find_map(|it| it.shown.get(path)).cloned().unwrap_or_default();
            let version = session.version(path).filter(|_| session.abilities.diagnostic_versions);
            notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                session.uri(path),
                diagnostics,
                version,
            ));
        }
    }

    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, Published>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first report is the open file's own.
fn findings(session: &Session, reports: &[Report]) -> Findings {
    let has_its_own = |path: &Path| session.version(path).is_some() && session.workspace.file(path).is_some();
    let is_unseen = |report: &&Report| !report.diagnostics.is_empty() && !has_its_own(&report.source.path);
    let convert = |Report { source, diagnostics }: &Report| {
        let lines = session.lines(source);
        (
            source.path.clone(),
            diagnostics.iter().map(|it| features::diagnostic(session, source, &lines, it)).collect(),
        )
    };
    reports.iter().take(1).chain(reports.iter().skip(1).filter(is_unseen)).map(convert).collect()
}
