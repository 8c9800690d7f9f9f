use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, bail};
use starpath_engine::graph::Initial;
use starpath_engine::limits;
use starpath_engine::runtime::{self, Event, Start};
use starpath_engine::value::Map;

use super::{block_on, simulate};
use crate::args::world::WorldArgs;
use crate::args::{self, Inputs, StoreArgs};
use crate::exit::Exit;
use crate::output::log::{self, Log};
use crate::output::summary::{self, Tally};
use crate::output::{self, inert, progress, style};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats
    graph: Option<PathBuf>,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    world: WorldArgs,

    /// The journal's file. Runs are always kept, so without a path this changes nothing
    #[arg(long, value_name = "PATH", num_args = 0..=1)]
    checkpoint: Option<Option<PathBuf>>,

    /// Run whatever can be loaded; a faulty node then fails when it is reached
    #[arg(long)]
    no_check: bool,

    /// Run nothing, and print which rules fire, as `simulate` does
    #[arg(long)]
    inspect: bool,

    /// Fail when a node is visited more often than this
    #[arg(long, value_name = "N", default_value_t = limits::DEFAULT_MAX_VISITS, value_parser = clap::value_parser!(u32).range(1..))]
    max_visits: u32,

    /// Append each event to this file as a line of JSON
    #[arg(long, value_name = "PATH")]
    log_file: Option<PathBuf>,

    /// Show no progress
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,

    /// Show what each step writes
    #[arg(short, long)]
    verbose: bool,

    /// Leave out the summary
    #[arg(long)]
    no_summary: bool,

    /// Print the summary as JSON
    #[arg(long, conflicts_with = "no_summary")]
    summary_json: bool,

    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(mut args: Args) -> Result<Exit> {
    match args.checkpoint.take().flatten() {
        Some(path) if is_yaml(&path) && args.graph.is_none() => args.graph = Some(path),
        Some(path) if is_yaml(&path) => bail!("{} is YAML, and cannot be the journal", path.display()),
        path => args.store.db = path.or(args.store.db),
    }
    let path = args.graph.context("name the graph to run, as in `starpath run graph.yaml`")?;
    if args.inspect {
        let Args { inputs, json, max_visits, .. } = args;
        return simulate::execute(simulate::Args {
            graph: path,
            fixtures: None,
            inputs,
            explain: false,
            json,
            max_visits,
        });
    }
    let program = args::load(&path)?;
    let graph = &program.graph;
    if args.no_check {
        args::require_loadable(graph)?
    } else {
        args::require_clean(graph, "; mend that, or pass --no-check")?
    }
    let inputs = args.inputs.read(&graph.state)?;
    if let Some(field) = graph
        .state
        .fields
        .values()
        .find(|it| !matches!(it.initial, Initial::Value(_)) && !inputs.contains_key(&it.name.text))
    {
        bail!(
            "the field `{0}` has no default that starpath can read; give it with `-i {0}=VALUE`",
            field.name
        );
    }
    let initial = |inputs: &Map| graph.state.initial(inputs).map_err(|why| anyhow!(why));
    let (defaults, world) = (initial(&Map::default())?, args.world.world(graph)?);
    let (log, store) = (args.log_file.as_deref().map(Log::open).transpose()?, args.store.create()?);
    let start = Start::new(initial(&inputs)?, args.max_visits);
    let (id, tally) = (start.id.clone(), Mutex::new(Tally::default()));
    let observer = |event: Event| {
        let Event::Step { number, step } = event else { return };
        tally.lock().unwrap_or_else(PoisonError::into_inner).add(step);
        if let Some(log) = &log {
            _ = log.append(&log::transition(&id, number, step));
        }
        if !args.quiet {
            progress::step(number, step, args.verbose);
        }
    };
    let report =
        block_on(async { Ok(runtime::run(store.clone(), &program, start, &world, &observer).await?) })?;
    if let Some(log) = &log {
        log.append(&log::ending(&id, &report)).context("cannot write the log")?;
    }
    let (tally, status) =
        (tally.into_inner().unwrap_or_else(PoisonError::into_inner), report.ending.status());
    report
        .ending
        .error()
        .into_iter()
        .for_each(|why| output::note(format_args!("{} {}", style::bad("error:"), inert(why))));
    report.ending.pending().into_iter().for_each(|pending| output::note(inert(&pending.question.prompt)));
    if args.summary_json {
        output::print_json_line(&summary::json(&id, &report, &tally, &defaults, store.path()))?;
    } else if !args.no_summary && !args.json {
        output::print(summary::text(&report, &tally, &defaults))?;
    }
    match args.json {
        true => {
            output::print_json_line(&summary::result_json(&id, &report.ending, &report.state, report.usage))?
        }
        false => output::print_line(format_args!("run_id={id} status={status}"))?,
    }
    Ok(status.into())
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    })
}
