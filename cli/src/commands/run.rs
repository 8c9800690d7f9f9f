mod named;
mod task;

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use serde_json::json;
use starpath_engine::graph::Graph;
use starpath_engine::runtime::world::World;
use starpath_engine::runtime::{Execution, Program, Report, Start};
use starpath_engine::sources::is_yaml;
use starpath_engine::value::{Map, Type};
use starpath_engine::{limits, platform};

use super::{block_on, simulate};
use crate::args::place::refuse_on_server;
use crate::args::world::WorldArgs;
use crate::args::{self, Inputs, PlaceArgs, StoreArgs};
use crate::browser::{self, Viewer};
use crate::client::Client;
use crate::detached;
use crate::exit::Exit;
use crate::follow::{Home, Local, Remote, ViewArgs, follow};
use crate::place::Place;
use crate::server::graphs::Description;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats, or a name that `starpath list` shows
    graph: Option<PathBuf>,

    #[command(flatten)]
    inputs: Inputs,

    /// The journal's file. Runs are always kept, so without a path this changes nothing
    #[arg(long, value_name = "PATH", num_args = 0..=1)]
    checkpoint: Option<Option<PathBuf>>,

    /// Run whatever can be loaded; a faulty node then fails when it is reached
    #[arg(long)]
    no_check: bool,

    /// Run nothing, and print which rules fire, as `simulate` does
    #[arg(long, conflicts_with_all = ["record", "mock_responses"])]
    inspect: bool,

    /// Fail when a node is visited more often than this
    #[arg(long, value_name = "N", default_value_t = limits::DEFAULT_MAX_VISITS, value_parser = clap::value_parser!(u32).range(1..))]
    max_visits: u32,

    /// Print the run's id and return, while the run goes on
    #[arg(long, conflicts_with = "inspect")]
    detach: bool,

    #[arg(long = detached::FLAG, hide = true, requires = "detach")]
    detached: bool,

    /// Show the run in the browser too
    #[arg(long, conflicts_with = "inspect")]
    open: bool,

    #[command(flatten)]
    place: PlaceArgs,

    #[command(flatten)]
    world: WorldArgs,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten)]
    task: task::TaskArgs,
}

pub(super) fn execute(mut args: Args) -> Result<Exit> {
    match args.checkpoint.take().flatten() {
        Some(path) if is_yaml(&path) && args.graph.is_none() => args.graph = Some(path),
        Some(path) if is_yaml(&path) => bail!("{} is YAML, and cannot be the journal", path.display()),
        Some(_) if args.place.store.is_given() => {
            bail!("--checkpoint PATH names the journal, so name no other")
        }
        Some(path) => args.place.store.db = Some(path),
        None => {}
    }
    let path = args.task.graph(args.graph.take())?;
    if let Some(path) = path.clone().filter(|_| args.inspect) {
        let (inputs, max_visits, json) = (args.inputs, args.max_visits, args.view.open()?.is_json());
        return simulate::execute(simulate::Args {
            graph: named::locate(path)?,
            fixtures: None,
            inputs,
            explain: false,
            json,
            max_visits,
        });
    }
    match args.place.resolve()? {
        Place::Server(client) => {
            let path =
                path.context("a prompt works on the files here, not on a server; pass `--env local`")?;
            block_on(args.on_server(&client, &path.to_string_lossy()))
        }
        Place::Local(_) if args.detach && args.open => {
            bail!("a detached run has no server to show it; look at it with `starpath runs ID --open`")
        }
        Place::Local(_) if args.detach && !args.detached => detached::spawn(),
        Place::Local(store) => args.here(path.map(named::locate).transpose()?.as_deref(), &store),
    }
}

impl Args {
    fn here(self, path: Option<&Path>, store: &StoreArgs) -> Result<Exit> {
        let (mut view, mut viewer) = (self.view.open()?, None);
        view.permissions = self.world.permission_flags();
        let flags = self.world.asking(view.can_ask());
        let program = path.map_or_else(|| self.task.program(&flags), args::load)?;
        require_runnable(&program.graph, self.no_check)?;
        let mut inputs = self.inputs.read(&program.graph.state)?;
        inputs.extend(self.task.inputs(&program.graph.state)?);
        let world = flags.world(&program.graph)?;
        let report = block_on(async {
            let mut execution = begin(program, &inputs, self.max_visits, &world, store).await?;
            let store = execution.store().clone();
            if self.detach {
                execution.commit()?;
                detached::leave(
                    store.path(),
                    &Report::stored(&store, execution.record().clone())?,
                    view.is_json(),
                )?;
                view.is_detached = true;
            } else if self.open {
                execution.commit()?;
                viewer = Some(Viewer::open(store.path(), &execution.record().run_id, self.world)?);
            }
            if path.is_none() && view.can_ask() {
                platform::outlast_terminal()?;
            }
            follow(Local::new(execution, &world), &view).await
        })?;
        viewer.map_or(Ok(()), Viewer::wait)?;
        self.task.exit(&report)
    }

    async fn on_server(self, client: &Client, name: &str) -> Result<Exit> {
        self.world.refuse_on_server()?;
        refuse_on_server(&[
            ("--no-check", self.no_check),
            ("--max-visits", self.max_visits != limits::DEFAULT_MAX_VISITS),
        ])?;
        let (graphs, view) =
            (client.graphs().await.map_err(|error| anyhow!("{error:#}"))?, self.view.open()?);
        let advice =
            if Path::new(name).is_file() { "; to run that file here, pass `--env local`" } else { "" };
        let graph =
            Description::find(&graphs, name).map_err(|why| anyhow!("on {} {why}{advice}", client.url()))?;
        let is_typed =
            |name: &str| graph.inputs.iter().any(|input| input.name == name && input.ty != Type::ANY.name());
        let run = client
            .start(json!({"graph_id": graph.graph_id, "params": self.inputs.unread(|name| !is_typed(name))?}))
            .await?;
        if self.open {
            browser::open(client.url(), &run.run_id);
        }
        if self.detach {
            let report = client.transcript(&run.run_id).await?.into();
            return detached::announce(&report, view.is_json(), Home::Server(client.url()))
                .map(|()| Exit::Done);
        }
        let mut remote = Remote::new(client, run);
        remote.defaults =
            graph.inputs.iter().map(|input| (input.name.clone(), input.default.clone())).collect();
        Ok(follow(remote, &view).await?.run.status.into())
    }
}

pub(super) fn require_runnable(graph: &Graph, is_unchecked: bool) -> Result<()> {
    match is_unchecked {
        true => args::require_loadable(graph),
        false => args::require_clean(graph, "; mend that, or pass --no-check"),
    }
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
    let view = view.open()?;
    block_on(async {
        follow(Local::new(begin(program, inputs, max_visits, world, store).await?, world), &view).await
    })
}

async fn begin(
    program: Program,
    inputs: &Map,
    max_visits: u32,
    world: &World,
    store: &StoreArgs,
) -> Result<Execution> {
    let state = world.tools.first_state(&program.graph, inputs).await.map_err(Error::msg)?;
    let mut start = Start::new(state, inputs, max_visits);
    world.describe(&program.graph, &mut start.setup);
    start.keys = world.keys();
    Ok(Execution::start(store.create()?, program, start)?)
}
