//! Calls to tools and to Python, under the run's permissions.

mod arguments;
mod artifact;
mod builtin;
mod files;
mod folders;
mod http;
mod mcp;
mod needs;
mod notify;
mod permissions;
mod process;
mod programs;
mod python;
mod search;
mod settings;
mod sql;
mod web;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Client, Url};

use super::Call;
pub use crate::catalog::Definition;
use crate::catalog::{builtin_tool, find_tool, is_foreign_tool};
use crate::machine::{Failure, Pending};
use crate::nodes::WRITE_ARTIFACT;
use crate::value::{Map, Value};
use arguments::Arguments;
pub use artifact::Artifact;
use http::{Network, Request};
use mcp::Servers;
use permissions::{Access, Permissions};
pub use permissions::{Grant, Need, Project, TrustStore};
pub use python::ModelServer;
use python::Python;

/// How long a request or a query may take where nothing says otherwise.
const PATIENCE: Duration = Duration::from_secs(30);
/// The most that a tool takes in from a file, a server or a program.
const MOST_BYTES: usize = 16 << 20;

/// The tools of one run. Making them starts nothing, and dropping them stops all that they started.
#[derive(Default)]
pub struct Tools {
    project: Project,
    permissions: Permissions,
    network: Network,
    python: Python,
    servers: Servers,
}

impl Tools {
    /// Tools that may do what the defaults, `grants` and a trusted `project` allow.
    pub fn new(working_dir: &Path, project: Project, mut grants: Vec<Grant>) -> Result<Self, String> {
        grants.extend(project.grants()?.into_iter().filter(|_| project.is_trusted));
        let (permissions, servers) =
            (Permissions::new(working_dir, grants), project.settings.section("mcp")?);
        Ok(Self { project, permissions, servers, ..Self::default() })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn allow(&mut self, grant: Grant) {
        self.permissions.allow(grant);
    }

    pub fn allows(&self, grant: &Grant) -> bool {
        self.permissions.covers(grant)
    }

    /// From now on, what is not allowed is put to `ask` before it is refused. The run stands still meanwhile.
    pub fn ask_with(&mut self, ask: fn(&Need) -> bool) {
        self.permissions.ask = Some(ask);
    }

    /// Fails, naming the flag, unless `grant` is allowed.
    pub(super) fn require(&self, grant: &Grant) -> Result<(), String> {
        self.permissions.require(grant)
    }

    /// A client for an address that a graph chose. It connects to what was checked here, and follows no redirect.
    pub(super) async fn client_for(&self, url: &Url) -> Result<&Client, String> {
        self.network.client_for(&self.permissions, url).await
    }

    /// Where `path` leads, if it may be read. It need not exist.
    pub(super) fn readable(&self, call: Call, path: &str) -> Result<PathBuf, String> {
        self.permissions.guard(call).path(path, Access::Read)
    }

    pub(super) fn read_file(&self, call: Call, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        files::read_whole(&self.permissions.guard(call), path, limit)
    }

    /// The bytes at `url`, and their media type if the server names one.
    pub(super) async fn download(
        &self,
        call: Call<'_>,
        url: &str,
        limit: usize,
    ) -> Result<(Vec<u8>, Option<String>), String> {
        let (guard, request) = (self.permissions.guard(call), Request::get(url, PATIENCE, limit)?);
        let response = self.network.send(&guard, request).await?.successful()?.whole()?;
        let media_type = response.content_type().split(';').next().map(|it| it.trim().to_owned());
        Ok((response.body, media_type.filter(|it| !it.is_empty())))
    }

    /// What a model is told about a tool.
    pub(super) async fn definition(&self, name: &str) -> Result<Definition, String> {
        match builtin_tool(name) {
            Some(tool) => Ok(tool.definition()),
            None if self.servers.serves(name) => self.servers.definition(&self.project, name).await,
            None if is_foreign_tool(name) => self.stargraph_definition(name).await,
            None => Err(no_tool(name)),
        }
    }

    /// The tools of all the project's MCP servers, which are started for this.
    pub async fn served(&self) -> Result<Vec<Definition>, String> {
        let asked = self.servers.names().map(|server| self.servers.tools(&self.project, server));
        Ok(futures::future::try_join_all(asked).await?.concat())
    }

    /// The variables that the settings name as keys, and those that may be handed out.
    pub(super) fn key_variables(&self) -> impl Iterator<Item = String> {
        let search = self.project.tool_settings().ok().and_then(|settings| settings.web_search?.api_key_env);
        self.servers.token_variables().chain(search).chain(self.permissions.variables())
    }

    pub(super) async fn call(&self, call: Call<'_>, name: &str, arguments: &Map) -> Result<Value, Failure> {
        match find_tool(call.site.graph.dialect.family(), name) {
            Some(tool) => self.call_builtin(call, tool, Arguments(arguments)).await,
            None if name == WRITE_ARTIFACT => Ok(artifact::write(call, Arguments(arguments))?),
            None if self.servers.serves(name) => self.servers.call(&self.project, name, arguments).await,
            None if is_foreign_tool(name) => Ok(self.call_stargraph(call, name, arguments).await?),
            None => Err(no_tool(name).into()),
        }
    }

    pub(super) async fn notify(&self, call: Call<'_>, pending: &Pending) -> Result<(), String> {
        notify::send(&self.network, &self.permissions.guard(call), call, pending).await
    }
}

/// Does slow work off the thread on which the run's other nodes wait.
async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}

fn no_tool(name: &str) -> String {
    format!("there is no tool `{name}`; `starpath tools` lists those that there are")
}

pub(super) fn root_cause(error: &(impl Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error as &dyn Error), |cause| (*cause).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

pub(super) fn too_large(what: &str, limit: usize) -> String {
    match limit >> 20 {
        0 => format!("{what} is larger than {limit} bytes"),
        mebibytes => format!("{what} is larger than {mebibytes} MiB"),
    }
}
