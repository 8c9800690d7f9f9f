use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Sources;

/// Files in memory: all that is needed to load a graph again as it once was.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub working_dir: PathBuf,
    pub files: BTreeMap<PathBuf, Arc<str>>,
    /// By the folder that asked. A folder with no entry is its own only root.
    pub module_roots: BTreeMap<PathBuf, Vec<PathBuf>>,
}

impl Sources for Snapshot {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        self.files.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = self.files.keys().filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let mut entries: Vec<_> = entries.map(|entry| folder.join(entry)).collect();
        entries.dedup();
        entries
    }

    fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    fn module_roots(&self, folder: &Path) -> Vec<PathBuf> {
        self.module_roots.get(folder).cloned().unwrap_or_else(|| vec![folder.to_owned()])
    }
}

/// Reads through to other sources and keeps a [`Snapshot`] of what was read.
pub struct Recorder<'a> {
    inner: &'a dyn Sources,
    snapshot: Mutex<Snapshot>,
}

impl<'a> Recorder<'a> {
    pub fn new(inner: &'a dyn Sources) -> Self {
        let snapshot = Snapshot { working_dir: inner.working_dir().to_owned(), ..Snapshot::default() };
        Self { inner, snapshot: Mutex::new(snapshot) }
    }

    pub fn finish(self) -> Snapshot {
        std::mem::take(&mut self.snapshot())
    }

    fn snapshot(&self) -> MutexGuard<'_, Snapshot> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sources for Recorder<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let text = self.inner.read(path)?;
        self.snapshot().files.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.inner.list(folder)
    }

    fn working_dir(&self) -> &Path {
        self.inner.working_dir()
    }

    fn module_roots(&self, folder: &Path) -> Vec<PathBuf> {
        let roots = self.inner.module_roots(folder);
        self.snapshot().module_roots.insert(folder.to_owned(), roots.clone());
        roots
    }
}
