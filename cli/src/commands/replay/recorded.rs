//! `replay GRAPH -r FILE`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use starpath_engine::runtime::world::recording::PlaybackOptions;
use starpath_engine::value::Str;

use crate::args::recording::{TOOLS_HELP, Tools, absolute, playback};
use crate::args::world::WorldArgs;
use crate::args::{self, Inputs, StoreArgs};
use crate::commands::run;
use crate::exit::Exit;
use crate::follow::ViewArgs;

#[derive(clap::Args)]
#[group(id = "of_recording", requires = "recording")]
#[command(next_help_heading = "Recordings")]
pub(super) struct Args {
    /// Run the graph with the replies in this recording. A request that it lacks fails the run
    #[arg(short, long, value_name = "FILE", value_parser = absolute,
        conflicts_with_all = ["mutation", "from_step", "graph", "diff", "live", "mock_responses"])]
    recording: Option<PathBuf>,

    /// Give a placeholder for a reply that the recording lacks
    #[arg(long)]
    allow_default_fallback: bool,

    #[arg(long, value_enum, value_name = "MODE", help = TOOLS_HELP)]
    tools: Option<Tools>,

    /// Run this step live, and all that follows from it
    #[arg(long, value_name = "STEP")]
    live_from: Option<Str>,

    /// Run this step live even if the recording has its reply
    #[arg(long, value_name = "STEP")]
    force_live: Vec<Str>,

    /// AgentLoom's switch for its traces. Here every replay is in the journal
    #[arg(long, hide = true)]
    observability: bool,
}

impl Args {
    pub(super) fn is_given(&self) -> bool {
        self.recording.is_some()
    }
}

pub(super) fn execute(
    args: Args,
    graph: &Path,
    inputs: &Inputs,
    world: &WorldArgs,
    store: &StoreArgs,
    json: bool,
) -> Result<Exit> {
    let Args { recording, allow_default_fallback: allows_fallback, tools, live_from, force_live, .. } = args;
    let (file, program) = (recording.unwrap_or_default(), args::load(graph)?);
    let rest = PlaybackOptions { allows_fallback, live_from, force_live, ..PlaybackOptions::default() };
    let (has_cut, inputs) = (rest.has_cut(), inputs.read(&program.graph.state));
    args::require_loadable(&program.graph)?;
    let world = world.resumed(&program.graph, playback(file.clone(), tools, rest))?;
    if let Some(record) = &world.options.record {
        ensure!(has_cut, "--record needs --live-from or --force-live: without them nothing new is recorded");
        ensure!(
            record.file.canonicalize().ok() != file.canonicalize().ok(),
            "--record needs a file of its own"
        );
    }
    let max_visits = world.recording().map(|recording| recording.max_visits()).unwrap_or_default();
    Ok(run::start(program, &inputs?, max_visits, &world, store, ViewArgs::plain(json))?.run.status.into())
}
