//! The HTTP server: a thin layer on the runtime and the journal, which holds all that must outlast it.

mod access;
mod audit;
mod feeds;
pub(crate) mod graphs;
mod keeper;
mod refusal;
mod routes;
mod runner;

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Result, bail};
use axum::serve::ListenerExt;
use starpath_engine::graph::Graph;
use starpath_engine::limits;
use starpath_engine::store::{Run, Store};

pub(crate) use access::Access;
pub(crate) use audit::Audit;
use feeds::Feeds;
use graphs::Graphs;
use keeper::Keeper;
use refusal::Refusal;
use runner::Runner;

use crate::args::world::WorldArgs;

pub(crate) const MAX_RUNS: u32 = 1024;
pub(crate) const MAX_BODY: usize = 4 << 20;

/// Threads for reading the journal and looking up names, beside one for each run that executes.
const SPARE_THREADS: usize = 256;
/// As much as the main thread has, where the command line executes a run.
const STACK_BYTES: usize = 8 << 20;

/// What the operator has decided.
pub(crate) struct Config {
    pub(crate) graphs: Graphs,
    pub(crate) world: WorldArgs,
    pub(crate) access: Access,
    pub(crate) audit: Audit,
    pub(crate) policy: Policy,
    pub(crate) max_runs: u32,
    pub(crate) max_visits: u32,
    pub(crate) max_body: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Policy {
    /// No graph may have side effects.
    pub(crate) is_cleared: bool,
    /// A fork or a resumed run may have side effects that its run has had, or may have had.
    pub(crate) repeats_side_effects: bool,
    pub(crate) mutates_packs: bool,
}

pub(crate) struct Server {
    config: Config,
    /// Where runs write.
    store: Arc<Store>,
    /// The same journal. It sees only what is committed, and never waits for the disk.
    reader: Store,
    runner: Runner,
    feeds: Feeds,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            graphs: Graphs::default(),
            world: WorldArgs::default(),
            access: Access { is_local: true, needs_token: false },
            audit: Audit::default(),
            policy: Policy::default(),
            max_runs: MAX_RUNS,
            max_visits: limits::DEFAULT_MAX_VISITS,
            max_body: MAX_BODY,
        }
    }
}

impl Policy {
    pub(crate) fn admit(self, graph: &Graph) -> Result<()> {
        match graphs::side_effect(graph).filter(|_| self.is_cleared) {
            Some(node) => bail!("`{}` has side effects, which the profile `cleared` forbids", node.id),
            None => Ok(()),
        }
    }
}

impl Server {
    pub(crate) fn new(config: Config, store: Arc<Store>) -> Result<Arc<Self>> {
        let (reader, runner) = (Store::create(store.path())?, Runner::new(config.max_runs));
        Ok(Arc::new(Self { config, store, reader, runner, feeds: Feeds::default() }))
    }

    /// Runs `work` with the threads that the server needs.
    pub(crate) fn block_on(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.max_blocking_threads(self.config.max_runs as usize + SPARE_THREADS);
        let runtime = builder.thread_stack_size(STACK_BYTES).enable_all().build()?;
        let result = runtime.block_on(work);
        runtime.shutdown_background();
        result
    }

    /// Takes up the runs that an earlier server left, and from then on keeps their timeouts.
    pub(crate) async fn take_over(self: &Arc<Self>) {
        let mut keeper = Keeper::new(self.clone());
        keeper.sweep().await;
        tokio::spawn(keeper.keep());
    }

    pub(crate) async fn serve(
        self: &Arc<Self>,
        listener: TcpListener,
        end: impl Future<Output = ()>,
    ) -> Result<()> {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?
            .tap_io(|connection| _ = connection.set_nodelay(true));
        tokio::select! {
            served = axum::serve(listener, routes::all(self.clone())) => served?,
            () = end => self.runner.close().await,
        }
        Ok(())
    }

    /// Does work that touches the disk, away from the threads that answer requests.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let server = self.clone();
        tokio::task::spawn_blocking(move || work(&server)).await.map_err(Refusal::internal)?
    }

    /// The run with just this id. A program that cuts one short has made a mistake.
    fn run(&self, id: &str) -> Result<Run, Refusal> {
        Ok(self.reader.exact_run(id)?)
    }
}
