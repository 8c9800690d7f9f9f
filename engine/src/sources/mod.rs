//! Where text comes from: the disk, an editor's buffers, or the copy stored with a run.

#[expect(clippy::disallowed_methods, reason = "all reading of files comes through here")]
mod disk;
mod settings;
mod snapshot;
mod source;

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub use disk::Disk;
pub use settings::{SETTINGS_FILE, Settings};
pub use snapshot::{Recorder, Snapshot};
pub use source::{Position, Source};

/// Everything that loading a graph may look at. Paths are absolute.
pub trait Sources: Sync {
    fn read(&self, path: &Path) -> io::Result<Arc<str>>;

    /// The file at `path`, if it can be read.
    fn source(&self, path: &Path) -> Option<Arc<Source>> {
        Some(Source::new(path, self.read(path).ok()?))
    }

    /// The entries of a folder, in order; none if it cannot be read.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    fn yaml_files_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder).into_iter().filter(|path| is_yaml(path)).collect()
    }

    /// Those in its subfolders too, as far as they are known, and neither hidden nor ignored by Git.
    fn yaml_files_under(&self, folder: &Path) -> Vec<PathBuf> {
        self.yaml_files_in(folder)
    }

    fn working_dir(&self) -> &Path;

    /// The folders in which a graph in `folder` finds Python modules, in order.
    fn module_roots(&self, folder: &Path) -> Vec<PathBuf>;
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
}

/// `path` as seen from `base`, with `.` and `..` worked out.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            other => resolved.push(other),
        }
    }
    resolved
}
