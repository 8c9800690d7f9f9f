//! The YAML files among, and under, the paths on a command line.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use starpath_engine::sources::{is_yaml, resolve};

/// Each file's absolute path, and whether it was named itself.
///
/// In folders, hidden files are left out, and so is what `.gitignore`, `.ignore` and `.starpathignore` list.
pub(crate) fn yaml_files(here: &Path, paths: &[PathBuf]) -> Result<BTreeMap<PathBuf, bool>> {
    let mut files = BTreeMap::new();
    for named in paths {
        let path = resolve(here, named);
        if !fs::metadata(&path).with_context(|| format!("cannot read {}", named.display()))?.is_dir() {
            files.insert(path, true);
            continue;
        }
        let mut walk = ignore::WalkBuilder::new(&path);
        for entry in walk.require_git(false).add_custom_ignore_filename(".starpathignore").build() {
            match entry.map(ignore::DirEntry::into_path) {
                Ok(path) if is_yaml(&path) && path.is_file() => {
                    files.entry(path).or_insert(false);
                }
                Ok(_) => {}
                Err(error) => crate::output::warn(error),
            }
        }
    }
    Ok(files)
}
