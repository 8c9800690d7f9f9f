use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail};
use starpath_engine::limits;
use starpath_engine::runtime::world::World;
use starpath_engine::runtime::{Execution, Program, Report, Start};
use starpath_engine::value::Map;

use super::{block_on, simulate};
use crate::args::world::WorldArgs;
use crate::args::{self, Inputs, StoreArgs};
use crate::exit::Exit;
use crate::follow::{ViewArgs, follow};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats
    graph: Option<PathBuf>,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    store: StoreArgs,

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

    #[command(flatten)]
    world: WorldArgs,

    #[command(flatten)]
    view: ViewArgs,
}

pub(super) fn execute(mut args: Args) -> Result<Exit> {
    match args.checkpoint.take().flatten() {
        Some(path) if is_yaml(&path) && args.graph.is_none() => args.graph = Some(path),
        Some(path) if is_yaml(&path) => bail!("{} is YAML, and cannot be the journal", path.display()),
        path => args.store.db = path.or(args.store.db),
    }
    let path = args.graph.context("name the graph to run, as in `starpath run graph.yaml`")?;
    if args.inspect {
        let (inputs, max_visits, json) = (args.inputs, args.max_visits, args.view.open()?.is_json());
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
    match args.no_check {
        true => args::require_loadable(&program.graph)?,
        false => args::require_clean(&program.graph, "; mend that, or pass --no-check")?,
    }
    let (inputs, world) = (args.inputs.read(&program.graph.state)?, args.world.world(&program.graph)?);
    Ok(start(program, &inputs, args.max_visits, &world, &args.store, args.view)?.run.status.into())
}

/// Starts a run, follows it, and prints how it ends.
pub(super) fn start(
    program: Program,
    inputs: &Map,
    max_visits: u32,
    world: &World,
    store: &StoreArgs,
    view: ViewArgs,
) -> Result<Report> {
    block_on(async {
        let state = world.tools.first_state(&program.graph, inputs).await.map_err(Error::msg)?;
        let (view, mut start) = (view.open()?, Start::new(state, inputs, max_visits));
        world.describe(&program.graph, &mut start.setup);
        start.keys.extend(world.options.key.clone());
        follow(Execution::start(store.create()?, program, start)?, world, &view).await
    })
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    })
}
