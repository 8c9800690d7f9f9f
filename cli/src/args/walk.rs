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
        let mut found = walk(&path, true);
        // A folder that is ignored as a whole, as in a virtual environment, is still wanted if it is named.
        if found.is_empty() {
            found = walk(&path, false);
        }
        for path in found {
            files.entry(path).or_insert(false);
        }
    }
    Ok(files)
}

fn walk(folder: &Path, heeds_parents: bool) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.parents(heeds_parents).require_git(false).add_custom_ignore_filename(".starpathignore");
    let entries = walk.build().filter_map(|entry| entry.map_err(crate::output::warn).ok());
    entries.map(ignore::DirEntry::into_path).filter(|path| is_yaml(path) && path.is_file()).collect()
}
