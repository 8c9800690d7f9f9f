//! The models and tools of a run.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use starpath_engine::graph::Graph;
use starpath_engine::runtime::Program;
use starpath_engine::runtime::world::models::LOCAL;
use starpath_engine::runtime::world::recording::{PlaybackOptions, ToolMode};
use starpath_engine::runtime::world::tools::Grant;
use starpath_engine::runtime::world::{World, WorldOptions};
use starpath_engine::sources::{Disk, Sources};
use starpath_engine::value::Str;

use super::disk;
use super::permissions::PermissionArgs;
use super::place::refuse_on_server;
use super::recording::{RecordArgs, absolute};

#[derive(clap::Args, Clone, Default)]
pub(crate) struct WorldArgs {
    /// The provider: openai, anthropic, google, ollama, local, mock, or one from starpath.toml
    #[arg(short, long, value_name = "NAME", help_heading = "Models")]
    provider: Option<String>,

    /// The model for nodes that name none, as NAME or PROVIDER/NAME
    #[arg(short, long, value_name = "NAME", group = "any_model", value_parser = NonEmptyStringValueParser::new(), help_heading = "Models")]
    model: Option<String>,

    /// The provider's address
    #[arg(long, value_name = "URL", group = "any_url", value_parser = address, help_heading = "Models")]
    base_url: Option<String>,

    /// The address of an OpenAI-compatible server; short for `--provider local --base-url URL`
    #[arg(long, value_name = "URL", group = "any_url", requires = "any_model", value_parser = address, help_heading = "Models")]
    lm_url: Option<String>,

    /// The model on that server
    #[arg(long, value_name = "NAME", group = "any_model", requires = "any_url", value_parser = NonEmptyStringValueParser::new(), help_heading = "Models")]
    lm_model: Option<String>,

    /// The provider's key, in place of its environment variable. It is never stored
    #[arg(long, value_name = "KEY", help_heading = "Models")]
    lm_key: Option<String>,

    /// Seconds that a model's server may stay silent [default: 300]
    #[arg(long, value_name = "SEC", value_parser = seconds, help_heading = "Models")]
    lm_timeout: Option<f64>,

    /// Stop the run once it has spent this many dollars
    #[arg(short, long, visible_alias = "spend-limit", value_name = "USD", value_parser = amount, help_heading = "Models")]
    budget: Option<f64>,

    /// Show replies as they arrive
    #[arg(long, help_heading = "Models")]
    stream: bool,

    /// Take replies from this recording, and call no model
    #[arg(long, value_name = "FILE", value_parser = absolute, conflicts_with = "record", help_heading = "Recordings")]
    mock_responses: Option<PathBuf>,

    #[command(flatten)]
    record: RecordArgs,

    #[command(flatten)]
    permissions: PermissionArgs,
}

impl WorldArgs {
    /// The same flags, but a missing permission is asked for only if `can_ask`.
    pub(crate) fn asking(&self, can_ask: bool) -> Self {
        let mut flags = self.clone();
        flags.permissions.never_asks = !can_ask;
        flags
    }

    /// Refuses, before its first step, a graph that needs what is not configured or not allowed.
    pub(crate) fn world(&self, graph: &Graph) -> Result<World> {
        self.resumed(graph, WorldOptions::default())
    }

    /// As [`world`](Self::world), with `stored` for what the flags leave open.
    pub(crate) fn resumed(&self, graph: &Graph, stored: WorldOptions) -> Result<World> {
        build(self.options()?.or(stored), graph, &disk()?, &self.permissions)
    }

    /// As [`resumed`](Self::resumed), but it asks nobody, and works in the folder where `program` was loaded.
    pub(crate) fn unattended(&self, program: &Program, stored: WorldOptions) -> Result<World> {
        let disk = Disk::new(program.sources.working_dir.clone());
        build(self.options()?.or(stored), &program.graph, &disk, &self.asking(false).permissions)
    }

    /// Whether a graph in the working directory may start programs.
    pub(crate) fn allows_exec(&self) -> Result<bool> {
        let disk = disk()?;
        Ok(self.permissions.tools(&disk, disk.working_dir())?.allows(&Grant::Exec))
    }

    /// What a later command must repeat, since permissions are not stored.
    pub(crate) fn permission_flags(&self) -> String {
        self.permissions.flags()
    }

    pub(crate) fn records(&self) -> Result<bool> {
        Ok(self.record.options()?.is_some())
    }

    /// A server's operator decides on models and permissions.
    pub(crate) fn refuse_on_server(&self) -> Result<()> {
        let (models, permissions) = (self.is_given()?, !self.permission_flags().is_empty());
        refuse_on_server(&[("a flag for models or recordings", models), ("--allow or --trust", permissions)])
    }

    /// Whether any of these flags is given, those about permissions included.
    pub(crate) fn has_any(&self) -> Result<bool> {
        Ok(self.is_given()? || !self.permission_flags().is_empty())
    }

    /// Whether any flag about models or recordings is given.
    fn is_given(&self) -> Result<bool> {
        Ok(self.options()? != WorldOptions::default())
    }

    fn options(&self) -> Result<WorldOptions> {
        Ok(WorldOptions {
            provider: self.provider.as_deref().or(self.lm_url.as_ref().map(|_| LOCAL)).map(Str::from),
            model: self.model.as_ref().or(self.lm_model.as_ref()).map(Str::from),
            base_url: self.base_url.as_ref().or(self.lm_url.as_ref()).map(Str::from),
            key: self.lm_key.clone(),
            timeout_s: self.lm_timeout,
            budget_usd: self.budget,
            stream: self.stream,
            record: self.record.options()?,
            playback: self.mock_responses.clone().map(|file| PlaybackOptions {
                file,
                tools: ToolMode::Live,
                ..PlaybackOptions::default()
            }),
        })
    }
}

pub(crate) fn build(
    options: WorldOptions,
    graph: &Graph,
    disk: &Disk,
    permissions: &PermissionArgs,
) -> Result<World> {
    let tools = permissions.tools(disk, graph.source.folder())?;
    let mut world = World::new(options, graph, tools).map_err(Error::msg)?;
    for needs in [world.tool_needs(graph), world.model_needs(graph)] {
        permissions.obtain(&mut world.tools, needs.map_err(Error::msg)?)?;
    }
    Ok(world)
}

fn address(text: &str) -> Result<String> {
    let host = text.split("://").last().and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let mut query =
        text.split(['?', '&']).skip(1).filter_map(|pair| Some(pair.split_once('=')?.0.to_lowercase()));
    let has_key = query.any(|name| ["key", "token", "secret", "password"].iter().any(|it| name.contains(it)));
    ensure!(
        !host.contains('@') && !has_key,
        "an address is stored with its run, so give the key with --lm-key"
    );
    Ok(text.to_owned())
}

pub(crate) fn amount(text: &str) -> Result<f64> {
    let amount = text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or_else(|| Error::msg("expected a number that is not negative, such as 2.50"))
}

fn seconds(text: &str) -> Result<f64> {
    amount(text)
        .ok()
        .filter(|seconds| *seconds > 0.0)
        .ok_or_else(|| Error::msg("expected a number above zero"))
}
