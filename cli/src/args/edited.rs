use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use starpath_engine::sources::{Disk, Sources};

/// The disk, with other text for some files.
pub(crate) struct Edited<'a> {
    pub(crate) disk: &'a Disk,
    pub(crate) texts: BTreeMap<PathBuf, Arc<str>>,
}

impl Sources for Edited<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        self.texts.get(path).cloned().map_or_else(|| self.disk.read(path), Ok)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk.list(folder)
    }

    fn working_dir(&self) -> &Path {
        self.disk.working_dir()
    }

    fn module_roots(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk.module_roots(folder)
    }
}
