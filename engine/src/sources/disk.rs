use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use super::{Sources, is_yaml, resolve};
use crate::limits;

/// The file system and this process's environment.
#[derive(Clone, Debug)]
pub struct Disk {
    working_dir: PathBuf,
}

impl Disk {
    pub fn new(working_dir: PathBuf) -> Self {
        Self { working_dir }
    }

    /// The virtual environments that a graph in `folder` may use: the active one first.
    pub fn virtual_environments(&self, folder: &Path) -> Vec<PathBuf> {
        let nearby = folder.ancestors().flat_map(|parent| [parent.join(".venv"), parent.join("venv")]);
        let active = env::var_os("VIRTUAL_ENV").map(PathBuf::from);
        active.into_iter().chain(nearby).filter(|venv| venv.is_dir()).collect()
    }
}

impl Sources for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        // A graph can name any path, and reading a pipe or a device might never end.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a file"));
        }
        if metadata.len() > limits::FILE_BYTES as u64 {
            let message = format!("it is larger than {} MiB", limits::FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let text = String::from_utf8(fs::read(path)?).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            io::Error::new(
                io::ErrorKind::InvalidData,
                format!("line {line} is not UTF-8; save the file as UTF-8"),
            )
        });
        text.map(Arc::from)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
        paths.sort();
        paths
    }

    fn yaml_files_under(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = ignore::WalkBuilder::new(folder).require_git(false).build().flatten();
        entries.map(ignore::DirEntry::into_path).filter(|path| is_yaml(path)).collect()
    }

    fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    fn module_roots(&self, folder: &Path) -> Vec<PathBuf> {
        let real = fs::canonicalize(folder).ok().filter(|real| real != folder);
        let parents = folder.ancestors().chain(real.iter().flat_map(|real| real.ancestors()));
        let mut roots: Vec<_> = parents.flat_map(|parent| [parent.to_owned(), parent.join("src")]).collect();
        let python_path = env::var_os("PYTHONPATH").unwrap_or_default();
        roots.extend(env::split_paths(&python_path).map(|path| resolve(&self.working_dir, path)));
        for venv in self.virtual_environments(folder) {
            let libraries = self.list(&venv.join("lib")).into_iter().chain([venv.join("Lib")]);
            roots.extend(libraries.map(|library| library.join("site-packages")));
        }
        roots.retain(|root| root.is_dir());
        roots
    }
}
