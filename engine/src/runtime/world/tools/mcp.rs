//! Tools of the MCP servers that `starpath.toml` names. `SERVER.TOOL` is such a tool.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use rmcp::service::{RoleClient, RunningService, ServiceError, serve_client};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};
use serde::Deserialize;
use tokio::process::Command;
use tokio::sync::Mutex;

use super::{Definition, MOST_BYTES, Project, process, too_large};
use crate::machine::Failure;
use crate::platform::ProcessGroup;
use crate::value::{Map, Str, Value};

const DEFAULT_TIMEOUT_S: u32 = 60;

#[derive(Default, Deserialize)]
pub(super) struct Servers(BTreeMap<String, Server>);

/// `[mcp.NAME]`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Server {
    command: Option<PathBuf>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// The user's variables that it gets beside the plain ones.
    #[serde(default)]
    pass_env: Vec<String>,
    url: Option<String>,
    token_env: Option<String>,
    timeout_s: Option<u32>,
    #[serde(skip)]
    session: Mutex<Option<Arc<Session>>>,
}

struct Session {
    client: RunningService<RoleClient, ()>,
    tools: Vec<Definition>,
    _group: Option<ProcessGroup>,
}

impl Servers {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn token_variables(&self) -> impl Iterator<Item = String> {
        self.0.values().filter_map(|server| server.token_env.clone())
    }

    pub(super) fn serves(&self, tool: &str) -> bool {
        tool.split_once('.').is_some_and(|(server, _)| self.0.contains_key(server))
    }

    pub(super) async fn tools(&self, project: &Project, server: &str) -> Result<Vec<Definition>, String> {
        self.with(project, server, async |session| Ok(session.tools.clone())).await.map_err(String::from)
    }

    pub(super) async fn definition(&self, project: &Project, name: &str) -> Result<Definition, String> {
        let (server, tool) = split(name);
        self.with(project, server, async |session| Ok(session.tool(tool)?.clone()))
            .await
            .map_err(String::from)
    }

    pub(super) async fn call(
        &self,
        project: &Project,
        name: &str,
        arguments: &Map,
    ) -> Result<Value, Failure> {
        let (server, tool) = split(name);
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = Value::from(arguments.clone()).deserialize_into().ok();
        let result = self.with(project, server, async |session| {
            session.tool(tool)?;
            session.client.call_tool(request).await.map_err(|error| match error {
                ServiceError::McpError(_) => error.to_string().into(),
                _ => Failure::cut_off(error.to_string()),
            })
        });
        Ok(read_result(name, &convert(&result.await?)?)?)
    }

    /// Does `work` with a server, which is started if it is not running.
    async fn with<T>(
        &self,
        project: &Project,
        name: &str,
        work: impl AsyncFnOnce(&Session) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        project.require_trust(&format!("the MCP server `{name}`"))?;
        let server = self.0.get(name).ok_or_else(|| format!("there is no MCP server `{name}`"))?;
        let seconds = server.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S);
        let done = tokio::time::timeout(Duration::from_secs(seconds.into()), async {
            let mut slot = server.session.lock().await;
            let session = match slot.clone().filter(|session| !session.client.is_transport_closed()) {
                Some(session) => session,
                None => slot.insert(server.connect(project, name).await?.into()).clone(),
            };
            drop(slot);
            work(&session).await
        });
        let late = format!("no answer within {seconds}s; if that is meant, raise its `timeout_s`");
        let result = done.await.unwrap_or_else(|_| Err(Failure::cut_off(late)));
        result.map_err(|failure| Failure {
            message: format!("the MCP server `{name}`: {}", failure.message),
            ..failure
        })
    }
}

impl Server {
    async fn connect(&self, project: &Project, name: &str) -> Result<Session, String> {
        let (client, group) = match (&self.command, &self.url) {
            (Some(program), None) => {
                let mut command = Command::new(project.program(program.clone()));
                process::with_plain_environment(&mut command)
                    .args(&self.args)
                    .envs(&self.env)
                    .current_dir(project.root());
                for name in &self.pass_env {
                    command.env(name, variable(name)?);
                }
                let (mut child, group) = process::spawn_server(&mut command)?;
                let pipes = child.stdout.take().zip(child.stdin.take()).ok_or("it has no pipes")?;
                (serve_client((), pipes).await, Some(group))
            }
            (None, Some(url)) => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                config.auth_header = self.token_env.as_deref().map(variable).transpose()?;
                (serve_client((), StreamableHttpClientTransport::from_config(config)).await, None)
            }
            _ => return Err("it needs either `command` or `url`".to_owned()),
        };
        let client = client.map_err(|error| format!("cannot connect: {}", super::root_cause(&error)))?;
        let listed =
            client.list_all_tools().await.map_err(|error| format!("cannot list its tools: {error}"))?;
        let define = |tool: rmcp::model::Tool| {
            let (name, schema) = (Str::from(format!("{name}.{}", tool.name)), convert(&tool.input_schema)?);
            Ok(Definition { name, doc: tool.description.unwrap_or_default().into_owned(), schema })
        };
        Ok(Session {
            client,
            tools: listed.into_iter().map(define).collect::<Result<_, String>>()?,
            _group: group,
        })
    }
}

impl Session {
    fn tool(&self, name: &str) -> Result<&Definition, String> {
        self.tools
            .iter()
            .find(|tool| split(&tool.name).1 == name)
            .ok_or_else(|| format!("it has no tool `{name}`"))
    }
}

/// The structured result if there is one; otherwise the `text`, with any other `content` beside it.
fn read_result(name: &str, result: &Value) -> Result<Value, String> {
    let blocks = result.get("content").and_then(Value::as_list).unwrap_or_default().iter().cloned();
    let (texts, others): (Vec<_>, Vec<_>) = blocks.partition(|block| block.get("text").is_some());
    let text = texts.iter().filter_map(|block| block.get("text")?.as_str()).collect::<Vec<_>>().join("\n");
    match result.get("structuredContent") {
        _ if result.size().is_none_or(|size| size > MOST_BYTES) => {
            Err(too_large(&format!("the result of `{name}`"), MOST_BYTES))
        }
        _ if result.get("isError").is_some_and(Value::is_truthy) => Err(format!("`{name}` failed: {text}")),
        Some(data @ Value::Map(_)) => Ok(data.clone()),
        _ if others.is_empty() => Ok(Value::map([("text", text.into())])),
        _ => Ok(Value::map([("text", text.into()), ("content", others.into())])),
    }
}

/// The server and the tool. The authoring format adds `@1` to every tool.
fn split(name: &str) -> (&str, &str) {
    name.strip_suffix("@1").unwrap_or(name).split_once('.').unwrap_or_default()
}

/// Through floats, so that a bound such as `u64::MAX` in a schema is no fault.
fn convert(data: &impl serde::Serialize) -> Result<Value, String> {
    fn value(json: serde_json::Value) -> Value {
        use serde_json::Value as Json;
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => flag.into(),
            Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
            Json::String(text) => text.into(),
            Json::Array(items) => Value::list(items.into_iter().map(value)),
            Json::Object(map) => Value::map(map.into_iter().map(|(key, item)| (key, value(item)))),
        }
    }
    serde_json::to_value(data).map(value).map_err(|error| error.to_string())
}

fn variable(name: &str) -> Result<String, String> {
    std::env::var(name).map_err(|_| format!("it needs {name} to be set"))
}
