use anyhow::{Context, Result};
use jiff::{Span, ZonedDateTime};
use starpath_engine::store::{Run, Store};

use super::runs;
use crate::args::StoreArgs;
use crate::detached;
use crate::exit::Exit;
use crate::output::{self, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Delete the runs that have stood still for this long, such as `30d` or `12h`. Running and waiting runs stay
    #[arg(long, value_name = "AGE")]
    older_than: Span,

    /// List those runs, and delete nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    store: StoreArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (store, time) =
        (args.store.open()?, ZonedDateTime::now().checked_sub(args.older_than.abs())?.timestamp());
    let stale = store.as_ref().map(|store| store.stale_runs(time)).transpose()?.unwrap_or_default();
    if args.dry_run {
        return runs::list(&stale, false);
    }
    let deleted = store.map_or(Ok(0), |store| delete(&store, stale))?;
    output::print_line(format_args!("deleted {}", count(deleted, "run")))?;
    Ok(Exit::Done)
}

fn delete(store: &Store, runs: Vec<Run>) -> Result<usize> {
    let deleted = store.delete(runs)?;
    for log in deleted.iter().map(|run| detached::log(store.path(), &run.run_id)).filter(|log| log.exists()) {
        std::fs::remove_file(&log).with_context(|| format!("cannot delete {}", log.display()))?;
    }
    Ok(deleted.len())
}
