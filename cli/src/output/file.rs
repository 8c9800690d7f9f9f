use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Gives an existing file new text in one step. Its permissions stay, and so does a link to it.
pub(crate) fn replace_file(path: &Path, text: &str) -> Result<()> {
    let replace = || -> io::Result<()> {
        let real = fs::canonicalize(path)?;
        let permissions = fs::metadata(&real)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        let mut draft = NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().set_permissions(permissions)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&real).map(drop)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
