use std::net::{TcpListener, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use starpath_engine::runtime::world::WorldOptions;
use starpath_engine::{limits, platform};

use crate::args::StoreArgs;
use crate::args::world::WorldArgs;
use crate::exit::Exit;
use crate::output::{self, count};
use crate::server::graphs::Graphs;
use crate::server::{self, Access, Audit, Config, Policy, Server};

pub(super) const PORT: u16 = 8000;
pub(super) const CALLBACK_PORT: u16 = 8642;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph that callers may run, or a folder of them; repeat for more
    #[arg(long, value_name = "PATH", num_args = 1..)]
    graph: Vec<PathBuf>,

    /// The address to listen on. Any but a loopback one needs tokens
    #[arg(long, default_value = "127.0.0.1")]
    host: String,

    /// 0 takes any that is free [default: 8000, or 8642 for callback-server]
    #[arg(long)]
    port: Option<u16>,

    /// Answer under any host name, and only to callers with a token
    #[arg(long)]
    behind_proxy: bool,

    /// `cleared` needs tokens, and serves no graph with side effects
    #[arg(long, value_enum, default_value_t, env = "STARGRAPH_PROFILE")]
    profile: Profile,

    /// Let callers repeat side effects, by a live fork or by resuming a call that was cut off
    #[arg(long)]
    allow_side_effects: bool,

    /// Let callers fork a run with another version of a pack
    #[arg(long)]
    allow_pack_mutation: bool,

    #[command(flatten)]
    store: StoreArgs,

    /// Append each run's events, and who did what, to this file as lines of JSON
    #[arg(long, value_name = "PATH")]
    audit_log: Option<PathBuf>,

    /// The most runs that execute at once. Those that wait for an answer do not count
    #[arg(long, value_name = "N", default_value_t = server::MAX_RUNS, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    max_runs: u32,

    /// The largest body of a request
    #[arg(long, value_name = "BYTES", default_value_t = server::MAX_BODY)]
    max_body: usize,

    /// Fail a run when a node is visited more often than this
    #[arg(long, value_name = "N", default_value_t = limits::DEFAULT_MAX_VISITS, value_parser = clap::value_parser!(u32).range(1..))]
    max_visits: u32,

    /// Serve whatever can be loaded; a faulty node then fails when it is reached
    #[arg(long)]
    no_check: bool,

    /// Changes nothing: starpath sends no telemetry
    #[arg(long, hide_short_help = true)]
    lite: bool,

    #[command(flatten)]
    world: WorldArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Profile {
    #[default]
    OssDefault,
    Cleared,
}

pub(super) fn execute(args: Args, default_port: u16) -> Result<Exit> {
    let (policy, graphs) = (args.policy()?, Graphs::load(&args.graph)?);
    ensure!(!args.world.records()?, "--record is for one run; use `starpath runs ID --record FILE`");
    for program in graphs.all() {
        super::run::require_runnable(&program.graph, args.no_check)?;
        let admitted = policy
            .admit(&program.graph)
            .and_then(|()| args.world.unattended(program, WorldOptions::default()));
        admitted.with_context(|| output::relative(&program.graph.source.path))?;
    }
    let place = (args.host.trim_matches(['[', ']']), args.port.unwrap_or(default_port));
    let unusable = || format!("cannot listen on {}, port {}", place.0, place.1);
    let addresses: Vec<_> = place.to_socket_addrs().with_context(unusable)?.collect();
    let is_local = !args.behind_proxy && addresses.iter().all(|address| address.ip().is_loopback());
    let (access, store) =
        (Access { is_local, needs_token: !is_local || policy.is_cleared }, args.store.create()?);
    if access.needs_token && store.tokens()?.is_empty() {
        let advice = format!("make one with `starpath token create NAME{}`", output::db_flag(store.path()));
        ensure!(is_local, "a server that other machines can reach needs tokens; {advice}");
        output::warn(format_args!("under `cleared` every caller needs a token; {advice}"));
    }
    let audit = Audit::open(args.audit_log)?;
    let listener = TcpListener::bind(&*addresses).with_context(unusable)?;
    let (url, served) = (format!("http://{}", listener.local_addr()?), count(graphs.all().len(), "graph"));
    let Args { world, max_runs, max_visits, max_body, .. } = args;
    let server =
        Server::new(Config { graphs, world, access, audit, policy, max_runs, max_visits, max_body }, store)?;
    platform::allow_many_files();
    server.block_on(async {
        let interrupted = platform::interrupted();
        server.take_over().await;
        output::note(format_args!("serving {served}; runs are kept in {}", args.store.path().display()));
        output::print_line(format_args!("listening on {url}"))?;
        server.serve(listener, interrupted).await
    })?;
    Ok(Exit::Done)
}

impl Args {
    fn policy(&self) -> Result<Policy> {
        let is_cleared = self.profile == Profile::Cleared;
        let flags = [
            ("--allow-pack-mutation", self.allow_pack_mutation),
            ("--allow-side-effects", self.allow_side_effects),
        ];
        if let Some((flag, _)) = flags.iter().find(|(_, is_given)| *is_given && is_cleared) {
            bail!("the profile `cleared` forbids {flag}");
        }
        Ok(Policy {
            is_cleared,
            repeats_side_effects: self.allow_side_effects,
            mutates_packs: self.allow_pack_mutation,
        })
    }
}
