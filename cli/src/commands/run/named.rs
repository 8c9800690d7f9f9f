//! The graph that a bare name stands for, as `starpath list` shows it.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};

use crate::output;
use crate::server::graphs::{self, Description};

/// A path stands for itself.
pub(super) fn locate(path: PathBuf) -> Result<PathBuf> {
    ensure!(
        path.extension().is_none_or(|extension| extension != "ts"),
        "starpath runs graphs written in YAML, not TypeScript; `starpath new` lists some to start from"
    );
    if path.is_file() || path.extension().is_some() || path.iter().count() > 1 {
        return Ok(path);
    }
    let all: Vec<_> = graphs::load(&[".".into()])?.iter().map(|it| Description::of(&it.graph)).collect();
    let found = Description::find(&all, &path.to_string_lossy())
        .map_err(|why| anyhow!("{why}\nto run a prompt, pass it with --prompt"))?;
    if let Some(twin) = all.iter().find(|it| it.graph_id == found.graph_id && it.path != found.path) {
        let [one, other] = [found, twin].map(|graph| output::relative(&graph.path));
        bail!("{one} and {other} are both named `{}`; name the file", found.graph_id);
    }
    Ok(found.path.clone())
}
