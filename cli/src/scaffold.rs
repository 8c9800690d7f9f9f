//! Writes the files of `cli/templates`, never over anything.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::exit::Failure;
use crate::output;

/// The text of a file under `cli/templates`.
macro_rules! template {
    ($($part:expr),+) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates", $("/", $part),+))
    };
}
pub(crate) use template;

pub(crate) fn require_absent(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(_) => Err(Failure(format!("{} exists already; nothing was written", path.display())).into()),
        Err(_) => Ok(()),
    }
}

/// Writes none of the files if one of them exists.
pub(crate) fn write(files: &[(PathBuf, &str)]) -> Result<()> {
    files.iter().try_for_each(|(path, _)| require_absent(path))?;
    for (path, text) in files {
        let create = || -> io::Result<()> {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create_new(path)?.write_all(text.as_bytes())
        };
        create().with_context(|| format!("cannot write {}", path.display()))?;
        output::print_line(format_args!("wrote {}", path.display()))?;
    }
    Ok(())
}

/// A path as one word of a shell command.
pub(crate) fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
