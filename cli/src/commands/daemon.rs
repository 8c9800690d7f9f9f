use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::time::Duration;

use anyhow::{Context, Result};
use starpath_engine::machine::Status;
use starpath_engine::store::Run;

use super::{attach, runs, stop};
use crate::args::StoreArgs;
use crate::detached;
use crate::exit::Exit;

const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process parses only one")]
enum Action {
    /// List the runs that were started with --detach
    List {
        #[command(flatten)]
        store: StoreArgs,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Follow one, and answer its questions
    Attach(attach::Args),
    /// Print what one has written
    Logs {
        /// The run's id, or the start of it
        run_id: String,

        /// Go on printing for as long as it runs
        #[arg(short, long)]
        follow: bool,

        #[command(flatten)]
        store: StoreArgs,
    },
    /// Cancel one
    Stop(stop::Args),
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    match args.action {
        Action::List { store, json } => runs::list(&detached_runs(&store)?, json),
        Action::Logs { run_id, follow, store } => print_log(&store, &run_id, follow),
        Action::Attach(mut args) => {
            args.place.prefer_local();
            attach::execute(args)
        }
        Action::Stop(mut args) => {
            args.place.prefer_local();
            stop::execute(args)
        }
    }
}

fn detached_runs(args: &StoreArgs) -> Result<Vec<Run>> {
    let Some(store) = args.open()? else { return Ok(Vec::new()) };
    let logs = fs::read_dir(detached::logs(store.path())).into_iter().flatten().flatten();
    let mut runs: Vec<_> =
        logs.filter_map(|log| store.exact_run(log.path().file_stem()?.to_str()?).ok()).collect();
    runs.sort_by_key(|run| Reverse(run.started_at));
    Ok(runs)
}

fn print_log(args: &StoreArgs, id: &str, follows: bool) -> Result<Exit> {
    let (store, run) = args.find(id)?;
    let (id, path) = (&run.run_id, detached::log(store.path(), &run.run_id));
    let mut log =
        File::open(path).with_context(|| format!("the run `{id}` has no log; see `starpath runs {id}`"))?;
    let mut goes_on = follows;
    while goes_on {
        io::copy(&mut log, &mut io::stdout())?;
        goes_on = store.exact_run(id)?.status == Status::Running;
        std::thread::sleep(POLL);
    }
    io::copy(&mut log, &mut io::stdout())?;
    Ok(Exit::Done)
}
