//! Recordings to play, and recordings to write.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use starpath_engine::runtime::world::WorldOptions;
use starpath_engine::runtime::world::recording::{PlaybackOptions, RecordOptions, Recording, ToolMode};
use starpath_engine::store::{Run, Store};

#[derive(clap::Args, Clone, Default)]
pub(crate) struct RecordArgs {
    /// Write the run's replies to this file, for `replay GRAPH -r FILE`
    #[arg(long, value_name = "FILE", value_parser = absolute, help_heading = "Recordings")]
    record: Option<PathBuf>,

    /// Also record what tools and Python nodes gave
    #[arg(long, requires = "record", help_heading = "Recordings")]
    record_tools: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Tools {
    /// Run every tool
    Live,
    /// Run none, and serve the recorded results
    Replay,
    /// Run every tool, and fail when a result differs from the recorded one
    Verify,
}

pub(crate) const TOOLS_HELP: &str =
    "What to do with tool calls [default: serve recorded results, and run the tools that only read]";

impl RecordArgs {
    /// Refuses now, before anything is paid for, a file that could not be written then.
    pub(crate) fn options(&self) -> Result<Option<RecordOptions>> {
        let Some(file) = self.record.clone() else { return Ok(None) };
        let is_free = file.metadata().ok().is_none_or(|it| it.is_file() && it.len() == 0);
        ensure!(
            is_free || Recording::read(&file).is_ok(),
            "{} is not a recording, so it is not overwritten",
            file.display()
        );
        draft(&file).with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Some(RecordOptions { file, has_tools: self.record_tools }))
    }
}

/// The options of a strict replay of `file`.
pub(crate) fn playback(file: PathBuf, tools: Option<Tools>, rest: PlaybackOptions) -> WorldOptions {
    let tools = tools.map_or(ToolMode::Safe, |tools| match tools {
        Tools::Live => ToolMode::Live,
        Tools::Replay => ToolMode::Replay,
        Tools::Verify => ToolMode::Verify,
    });
    WorldOptions {
        playback: Some(PlaybackOptions { file, tools, answers: true, ..rest }),
        ..WorldOptions::default()
    }
}

/// Writes the recording of `run`, if one is wanted. The file is whole at every moment.
pub(crate) fn save(wanted: Option<&RecordOptions>, store: &Store, run: &Run) -> Result<()> {
    let Some(RecordOptions { file, has_tools }) = wanted else { return Ok(()) };
    let json = serde_json::to_string_pretty(&Recording::of_run(store, run, *has_tools)?)?;
    let write = || {
        let mut draft = draft(file)?;
        writeln!(draft, "{json}")?;
        anyhow::Ok(draft.persist(file)?)
    };
    write().map(drop).with_context(|| format!("cannot write {}", file.display()))
}

/// A path that stays true when a resumed run enters its own folder.
pub(crate) fn absolute(path: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(path)
}

fn draft(file: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    tempfile::NamedTempFile::new_in(folder)
}
