use anyhow::Result;
use starpath_engine::machine::Status;
use starpath_engine::store::{Filter, Run};

use crate::args::StoreArgs;
use crate::args::recording::{self, RecordArgs};
use crate::exit::Exit;
use crate::output::{
    self,
    runs::{self, Transcript},
};

#[derive(clap::Args)]
#[command(mut_arg("record", |record| record.requires("run_id")))]
pub(crate) struct Args {
    /// Show this run's transcript. The start of an id is enough
    run_id: Option<String>,

    /// Only runs with this text in their id, graph, question or error
    #[arg(long, value_name = "TEXT", conflicts_with = "run_id")]
    search: Option<String>,

    /// Only runs that are running, waiting, done, failed, cancelled or interrupted
    #[arg(long, value_parser = status, conflicts_with = "run_id")]
    status: Option<Status>,

    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 20, conflicts_with = "run_id")]
    limit: usize,

    #[command(flatten)]
    store: StoreArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    record: RecordArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let Some(id) = &args.run_id else {
        let filter = Filter { search: args.search, status: args.status, ..Filter::default() };
        let runs = args.store.open()?.map(|store| store.inbox(&filter, args.limit)).transpose()?;
        return list(&runs.unwrap_or_default(), args.json);
    };
    let (store, run) = args.store.find(id)?;
    if let Some(wanted) = args.record.options()? {
        recording::save(Some(&wanted), &store, &run)?;
        output::note(format_args!("wrote {}", output::relative(&wanted.file)));
        return Ok(Exit::Done);
    }
    let transcript = Transcript::read(&store, run)?;
    if args.json { output::print_json(&transcript.json()) } else { output::print(transcript.text()) }?;
    Ok(Exit::Done)
}

pub(super) fn list(runs: &[Run], as_json: bool) -> Result<Exit> {
    match runs {
        _ if as_json => output::print_json(&runs)?,
        [] => output::note("no runs"),
        _ => output::print(runs::table(runs))?,
    }
    Ok(Exit::Done)
}

/// Also takes the names that other tools have for a status.
pub(crate) fn status(name: &str) -> Result<Status, impl std::error::Error + use<>> {
    match name {
        "completed" | "success" => "done",
        "canceled" => "cancelled",
        "paused" => "waiting",
        "pending" => "running",
        name => name,
    }
    .parse()
}
