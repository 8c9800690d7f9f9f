//! Calls to tools and to Python, under the run's permissions.

mod files;
#[expect(dead_code, reason = "the tools that send come next")]
mod http;
#[expect(dead_code, reason = "the tools that write and run come next")]
mod permissions;

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Client, Url};

use super::Call;
pub use crate::catalog::Definition;
use crate::catalog::{Tool, builtin_tool};
use crate::graph::Graph;
use crate::machine::{Pending, Stop};
use crate::nodes::python::PythonRequest;
use crate::value::{Map, Value};
#[allow(unused_imports, reason = "for the models")]
pub(super) use http::root_cause;
use http::{Network, Request};
use permissions::{Access, Permissions};
pub use permissions::{Grant, Need, Project, TrustStore};

/// How long a request may take where nothing says otherwise.
const PATIENCE: Duration = Duration::from_secs(30);

/// The tools of one run. Making them starts nothing, and dropping them stops all that they started.
#[derive(Default)]
pub struct Tools {
    project: Project,
    permissions: Permissions,
    network: Network,
}

impl Tools {
    /// Tools that may do what the defaults, `grants` and a trusted `project` allow.
    pub fn new(working_dir: &Path, project: Project, mut grants: Vec<Grant>) -> Result<Self, String> {
        grants.extend(project.grants()?.into_iter().filter(|_| project.is_trusted));
        Ok(Self { permissions: Permissions::new(working_dir, grants), project, network: Network::default() })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// What the tools and the Python of `graph` are sure to ask for.
    pub fn needs(&self, graph: &Graph) -> Result<Vec<Need>, String> {
        Ok(permissions::needs(graph))
    }

    /// Those of `needs` that are not allowed, each grant once.
    pub fn unmet(&self, needs: Vec<Need>) -> Vec<Need> {
        let (mut permissions, mut unmet) = (self.permissions.clone(), Vec::new());
        for Need { grant, reason } in needs {
            if !permissions.covers(&grant) {
                unmet.push(Need { grant: permissions.plain(&grant), reason });
                permissions.allow(grant);
            }
        }
        unmet
    }

    /// Why a run with these unmet needs does not start, and what would let it.
    pub fn refusal(&self, unmet: &[Need]) -> String {
        let lines = unmet.iter().map(|need| format!("\n  {}: {}", need.grant.flag(), need.reason));
        let offered =
            Permissions::new(self.permissions.working_dir(), self.project.grants().unwrap_or_default());
        let distrust = unmet
            .iter()
            .find(|need| offered.covers(&need.grant))
            .and_then(|need| self.project.require_trust(&format!("\nThe permission `{}`", need.grant)).err());
        format!("this graph needs more than it is allowed; pass{}", lines.chain(distrust).collect::<String>())
    }

    pub fn allow(&mut self, grant: Grant) {
        self.permissions.allow(grant);
    }

    /// Fails, naming the flag, unless `grant` is allowed.
    pub fn require(&self, grant: &Grant) -> Result<(), String> {
        self.permissions.require(grant)
    }

    /// A client for an address that a graph chose. It reaches only what was checked here, and follows no redirect.
    pub async fn client_for(&self, url: &Url) -> Result<&Client, String> {
        self.network.client_for(&self.permissions, url).await
    }

    /// Where `path` leads, if it may be read. It need not exist.
    pub fn readable(&self, call: Call, path: &str) -> Result<PathBuf, String> {
        self.permissions.guard(call).path(path, Access::Read)
    }

    pub fn read_file(&self, call: Call, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        files::read_whole(&self.permissions.guard(call), path, limit)
    }

    /// The bytes at `url`, and their media type if the server names one.
    pub async fn download(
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
    pub async fn definition(&self, name: &str) -> Result<Definition, String> {
        builtin_tool(name).map(Tool::definition).ok_or_else(|| format!("there is no tool `{name}`"))
    }

    pub(super) async fn call(&self, _: Call<'_>, name: &str, _: &Map) -> Result<Value, Stop> {
        Err(format!("`{name}` cannot be called yet").into())
    }

    pub(super) async fn python(&self, _: Call<'_>, _: &PythonRequest) -> Result<Value, Stop> {
        Err("Python cannot be called yet".to_owned().into())
    }

    pub(super) async fn notify(&self, _: Call<'_>, _: &Pending) -> Result<(), String> {
        Ok(())
    }

    /// The first state of a run, with the defaults that only Python can work out.
    pub async fn first_state(&self, graph: &Graph, inputs: &Map) -> Result<Map, String> {
        graph.state.initial(inputs)
    }
}

pub(super) fn too_large(what: &str, limit: usize) -> String {
    match limit >> 20 {
        0 => format!("{what} is larger than {limit} bytes"),
        mebibytes => format!("{what} is larger than {mebibytes} MiB"),
    }
}
