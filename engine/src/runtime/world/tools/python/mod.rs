//! The user's Python: node classes, state classes, and what only an installed Stargraph has.

mod worker;

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;
use tokio::sync::Mutex;

use super::permissions::Access;
use super::{Definition, Grant, Tools};
use crate::catalog::{Effect, KindId, is_foreign_tool};
use crate::graph::{Graph, Initial, Node, Openness};
use crate::machine::Stop;
use crate::nodes::model::is_vector_store;
use crate::nodes::python::PythonRequest;
use crate::runtime::world::Call;
use crate::sources::{Disk, Sources};
use crate::value::{Map, Value};
use worker::Worker;

/// An OpenAI-compatible server, for Python nodes that call a model through DSPy.
#[derive(Clone, Serialize)]
pub struct ModelServer {
    pub url: String,
    pub model: String,
    pub key: Option<String>,
    pub timeout_s: Option<f64>,
}

#[derive(Default)]
pub(super) struct Python {
    model: Option<ModelServer>,
    worker: Mutex<Option<Arc<Worker>>>,
}

/// One reason for a node to run in Python.
pub(super) enum Use<'a> {
    Class,
    Tool(&'a str),
    /// A part of Stargraph, with the library that it needs.
    Library(&'a str),
}

impl Tools {
    pub(crate) fn lend_model(&mut self, server: ModelServer) {
        self.python.model = Some(server);
    }

    /// The first state of a run. If the graph has Python in it, all of that is loaded now, so that what is
    /// missing stops the run before it starts.
    pub async fn first_state(&self, graph: &Graph, inputs: &Map) -> Result<Map, String> {
        let known = graph.state.initial(inputs)?;
        graph.state.check_choices(inputs)?;
        // A run that is served from a recording needs no Python, and is not asked for `exec`.
        let may_exec = self.permissions.covers(&Grant::Exec);
        let has_python = may_exec && self.load_python(graph).await?;
        let unset = |wanted: Initial| {
            let mut fields = graph.state.fields.values();
            fields
                .find(|field| field.initial == wanted && !inputs.contains_key(&field.name.text))
                .map(|it| &it.name)
        };
        if let Some(name) = unset(Initial::Required) {
            return Err(format!("the field `{name}` has no default; give it with `-i {name}=VALUE`"));
        }
        let computed = unset(Initial::Computed);
        let is_unknown = computed.is_some() || graph.state.openness == Openness::Unknown;
        match (&graph.state.class, computed) {
            (Some(class), _) if has_python || (is_unknown && may_exec) => {
                let arguments =
                    json!({"state_class": class.as_str(), "roots": self.roots(graph), "inputs": inputs});
                let state =
                    self.ask("first_state", arguments).await.map_err(|why| format!("`{class}`: {why}"))?;
                Ok(state.as_map().cloned().unwrap_or(known))
            }
            (_, Some(name)) => Err(format!(
                "only Python can work out the default of `{name}`; pass `--allow exec`, or give it with `-i {name}=VALUE`"
            )),
            _ => Ok(known),
        }
    }

    pub(crate) async fn python(&self, call: Call<'_>, request: &PythonRequest) -> Result<Value, Stop> {
        let (site, guard) = (call.site, self.permissions.guard(call));
        guard.python()?;
        let (method, arguments) = match request {
            PythonRequest::Execute { .. } => {
                let class = site.graph.state.class.as_deref();
                let context = json!({"run_id": call.run_id, "node_id": site.path(), "visit": site.visit});
                let node = self.describe_node(site.graph, site.node);
                (
                    "execute",
                    json!({"node": node, "state_class": class, "state": site.state, "context": context}),
                )
            }
            PythonRequest::Search { path, table, query, count } => {
                let path = guard.path(path.as_str(), Access::Read)?;
                (
                    "search",
                    json!({"path": path.to_string_lossy(), "table": table, "query": query, "count": count}),
                )
            }
        };
        Ok(self.ask(method, arguments).await?)
    }

    pub(super) async fn call_stargraph(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: &Map,
    ) -> Result<Value, String> {
        self.permissions.guard(call).python()?;
        self.ask("call", json!({"name": name, "arguments": arguments})).await
    }

    pub(super) async fn stargraph_definition(&self, name: &str) -> Result<Definition, String> {
        self.ask("describe", json!({"name": name}))
            .await?
            .deserialize_into()
            .map_err(|error| error.to_string())
    }

    /// The one that the settings name, else that of the nearest virtual environment, else the one on `PATH`.
    pub(super) fn interpreter(&self) -> Result<PathBuf, String> {
        if let Some(named) = self.project.tool_settings()?.python {
            return self
                .project
                .require_trust("the Python interpreter")
                .map(|()| self.project.program(named));
        }
        let environments = self.disk().virtual_environments(&self.project.folder).into_iter();
        let mut found =
            environments.flat_map(|venv| ["bin/python", "Scripts/python.exe"].map(|it| venv.join(it)));
        Ok(found.find(|path| path.is_file()).unwrap_or_else(|| "python3".into()))
    }

    /// What `node` needs Python for.
    pub(super) fn python_uses<'a>(&self, node: &'a Node) -> Vec<Use<'a>> {
        let config = &node.config;
        let library = match node.kind.id {
            KindId::Rag if config.get("stores").items().iter().any(is_vector_store) => Some("lancedb"),
            KindId::Tool if config.get("static").get("engine").value() == "duckdb".into() => Some("duckdb"),
            KindId::Ml => {
                config.get("runtime").as_str().map(|it| if it == "onnx" { "onnxruntime" } else { it })
            }
            _ => None,
        };
        let tools =
            node.ports.tools.iter().filter(|name| is_foreign_tool(name) && !self.servers.serves(name));
        let class = (node.kind.effect == Effect::Python).then_some(Use::Class);
        library.map(Use::Library).into_iter().chain(class).chain(tools.map(|name| Use::Tool(name))).collect()
    }

    /// Gives whether there was any.
    async fn load_python(&self, graph: &Graph) -> Result<bool, String> {
        let mut has_python = false;
        for (graph, node) in super::needs::runnable_nodes(graph) {
            for used in self.python_uses(node) {
                let (method, arguments) = match used {
                    Use::Class => ("load", json!({"node": self.describe_node(graph, node)})),
                    Use::Tool(name) => ("describe", json!({"name": name})),
                    Use::Library(name) => ("require", json!({"modules": ["stargraph", name]})),
                };
                self.ask(method, arguments)
                    .await
                    .map_err(|why| format!("`{}` cannot be loaded: {why}", node.id))?;
                has_python = true;
            }
        }
        Ok(has_python)
    }

    /// Starts the worker if none is alive.
    async fn ask(&self, method: &str, arguments: serde_json::Value) -> Result<Value, String> {
        self.permissions.require(&Grant::Exec)?;
        let mut slot = self.python.worker.lock().await;
        let worker = match slot.clone().filter(|worker| worker.is_alive()) {
            Some(worker) => worker,
            None => {
                let worker = Worker::start(&self.interpreter()?, self.permissions.working_dir())?;
                if let Some(server) = &self.python.model {
                    worker.ask("configure", json!(server)).await?;
                }
                slot.insert(worker.into()).clone()
            }
        };
        drop(slot);
        worker.ask(method, arguments).await
    }

    fn describe_node(&self, graph: &Graph, node: &Node) -> serde_json::Value {
        let (id, kind) = (node.id.as_str(), node.kind_name.as_str());
        json!({"graph": graph.name.as_str(), "id": id, "kind": kind, "config": node.config.value(), "roots": self.roots(graph)})
    }

    fn roots(&self, graph: &Graph) -> Vec<String> {
        let roots = self.disk().module_roots(graph.source.folder());
        roots.iter().map(|root| root.to_string_lossy().into_owned()).collect()
    }

    pub(super) fn disk(&self) -> Disk {
        Disk::new(self.permissions.working_dir().to_owned())
    }
}
