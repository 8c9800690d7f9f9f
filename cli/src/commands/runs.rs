use anyhow::{Result, bail};
use serde_json::{Value as Json, json};
use starpath_engine::machine::Status;
use starpath_engine::store::{Filter, Run};

use super::block_on;
use crate::args::filter::status;
use crate::args::recording::{self, RecordArgs};
use crate::args::{PlaceArgs, scenarios};
use crate::browser::{self, Viewer};
use crate::client::Client;
use crate::exit::Exit;
use crate::output::{self, runs};
use crate::place::Place;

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

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Show the run in the browser
    #[arg(long, requires = "run_id", conflicts_with = "record")]
    open: bool,

    /// Add the run to its graph's test file, as a scenario with this name
    #[arg(long, value_name = "NAME", requires = "run_id", conflicts_with_all = ["record", "open", "json"])]
    save_scenario: Option<String>,

    #[command(flatten)]
    place: PlaceArgs,

    #[command(flatten)]
    record: RecordArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let place = args.place.resolve()?;
    let Some(id) = &args.run_id else {
        let filter =
            Filter { search: args.search, statuses: args.status.into_iter().collect(), ..Filter::default() };
        let runs = block_on(place.inbox(&filter, args.limit))?;
        return match &place {
            Place::Server(client) if args.json => {
                output::print_json(
                    &runs.iter().map(|run| linked(json!(run), run, client)).collect::<Vec<_>>(),
                )?;
                Ok(Exit::Done)
            }
            _ => list(&runs, args.json),
        };
    };
    let find_locally = |flag: &str| match &place {
        Place::Local(store) => store.find(id),
        Place::Server(_) => bail!("{flag} reads the journal, so use it where the server runs"),
    };
    if let Some(name) = &args.save_scenario {
        let (store, run) = find_locally("--save-scenario")?;
        scenarios::save_run(&store, &run, name)?;
        return Ok(Exit::Done);
    }
    if let Some(wanted) = args.record.options()? {
        let (store, run) = find_locally("--record")?;
        recording::save(Some(&wanted), &store, &run)?;
        output::note(format_args!("wrote {}", output::relative(&wanted.file)));
        return Ok(Exit::Done);
    }
    let transcript = block_on(place.transcript(id))?;
    match &place {
        _ if !args.json => output::print(transcript.text()),
        Place::Local(_) => output::print_json(&transcript.json()),
        Place::Server(client) => output::print_json(&linked(transcript.json(), &transcript.run, client)),
    }?;
    match &place {
        _ if !args.open => {}
        Place::Local(store) => {
            Viewer::open(&store.path(), &transcript.run.run_id, Default::default())?.wait()?
        }
        Place::Server(client) => browser::open(client.url(), &transcript.run.run_id),
    }
    Ok(Exit::Done)
}

fn linked(mut json: Json, run: &Run, client: &Client) -> Json {
    json["url"] = browser::link(client.url(), &run.run_id).into();
    json
}

pub(super) fn list(runs: &[Run], as_json: bool) -> Result<Exit> {
    match runs {
        _ if as_json => output::print_json(&runs)?,
        [] => output::note("no runs"),
        _ => output::print(runs::table(runs))?,
    }
    Ok(Exit::Done)
}
