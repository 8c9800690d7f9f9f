//! Calls to tools.

use super::python::PythonRequest;
use super::quoting::{COMMAND_VALUES, render_body, render_command, render_url};
use super::{Request, Site, invoke};
use crate::catalog::{Reach, ToolId, builtin_tool, find_tool};
use crate::machine::{Outcome, Output, Stop};
use crate::rules::expression::calculate;
use crate::rules::{Fact, TOOL_CALL_FACT, TOOL_RESULT_FACT};
use crate::shape::{Data, Member};
use crate::value::{Map, Type, Value};

/// The tool behind a `write_artifact` node.
pub(crate) const WRITE_ARTIFACT: &str = "write_artifact";

/// A Stargraph `tool` node.
pub(super) async fn node(site: &Site<'_>) -> Outcome {
    let name = site.config("tool").as_str().unwrap_or_default();
    let tool = find_tool(site.graph.dialect.family(), name);
    let mut arguments = Map::default();
    for fixed in site.config("static").members() {
        let ty = tool.and_then(|tool| tool.parameter(&fixed.key)).map_or(Type::ANY, |parameter| parameter.ty);
        arguments.extend(fixed.value.raw().map(|node| (fixed.key.text.clone(), node.value_as(ty))));
    }
    for input in site.config("inputs").members() {
        arguments.insert(input.key.text.clone(), site.read(&input.value)?.clone());
    }
    let count = arguments.len();
    let result = call(site, name, arguments).await?;
    Ok(Output {
        tools: vec![name.into()],
        facts: tool_facts(name, count, &result).into(),
        ..site.output("out", result)
    })
}

/// An AgentLoom `tool` step.
pub(super) async fn step(site: &Site<'_>) -> Outcome {
    let name = site.config("tool_name").as_str().unwrap_or_default();
    let tool = find_tool(site.graph.dialect.family(), name);
    let (mut arguments, mut values) = (Map::default(), Map::default());
    for Member { key, value, .. } in site.config("tool_args").members() {
        let ty = tool.and_then(|tool| tool.parameter(key)).map_or(Type::ANY, |parameter| parameter.ty);
        let value = match (&value.data, tool.map(|tool| tool.id), key.as_str()) {
            (Data::Raw(node), ..) => node.value_as(ty),
            (Data::Template(it), Some(ToolId::Shell), "command") => {
                render_command(it, site.state, &mut values)?.into()
            }
            (Data::Template(it), Some(ToolId::HttpRequest), "url") => render_url(it, site.state)?.into(),
            (Data::Template(it), Some(ToolId::HttpRequest), "body") => render_body(it, site.state)?,
            _ => value.resolve(site.state)?,
        };
        arguments.insert(key.text.clone(), value);
    }
    let result = match tool.filter(|_| !values.is_empty()) {
        Some(tool) => {
            let mut arguments = tool.complete(arguments)?;
            arguments.insert(COMMAND_VALUES.into(), values.into());
            site.perform(Request::Tool { name: tool.name.clone(), arguments }).await?
        }
        None => call(site, name, arguments).await?,
    };
    Ok(Output { tools: vec![name.into()], ..result.into() })
}

pub(super) async fn call(site: &Site<'_>, name: &str, arguments: Map) -> Result<Value, Stop> {
    let Some(tool) = find_tool(site.graph.dialect.family(), name) else {
        return site.perform(Request::Tool { name: name.into(), arguments }).await;
    };
    let arguments = tool.complete(arguments)?;
    let perform = |arguments| site.perform(Request::Tool { name: tool.name.clone(), arguments });
    match tool.id {
        ToolId::Calculator => Ok(Value::map([("result", calculate(&arguments["expression"].to_text())?)])),
        ToolId::GraphInvoke => {
            let inputs = arguments.get("inputs").and_then(Value::as_map).cloned().unwrap_or_default();
            invoke::run(site, &perform(arguments).await?, &inputs).await
        }
        _ => perform(arguments).await,
    }
}

impl Request {
    /// Whether performing it may change something, so that doing so twice is not the same as once.
    pub fn has_side_effects(&self) -> bool {
        let Self::Tool { name, arguments } = self else {
            return matches!(self, Self::Python(PythonRequest::Execute { .. }));
        };
        match builtin_tool(name) {
            Some(tool) if tool.id == ToolId::HttpRequest => {
                let method = arguments.get("method").and_then(Value::as_str).unwrap_or("GET");
                !["GET", "HEAD", "OPTIONS"].iter().any(|safe| safe.eq_ignore_ascii_case(method))
            }
            // The effects of the graph's own nodes are requests of their own.
            Some(tool) if tool.id == ToolId::GraphInvoke => false,
            Some(tool) => tool.reach > Reach::Reads,
            None => true,
        }
    }
}

/// What rules see of a call. As in Stargraph, `tool_id` has no namespace or version.
pub fn tool_facts(name: &str, arguments: usize, result: &Value) -> [Fact; 2] {
    let unversioned = name.split('@').next().unwrap_or(name);
    let id = ("tool_id", Value::from(unversioned.rsplit('.').next().unwrap_or(name)));
    let fields = result.as_map().map_or(0, Map::len);
    [
        Fact {
            name: TOOL_CALL_FACT.into(),
            slots: Value::map([id.clone(), ("args_count", arguments.into())]),
        },
        Fact { name: TOOL_RESULT_FACT.into(), slots: Value::map([id, ("fields", fields.into())]) },
    ]
}

/// A `write_artifact` node.
pub(super) async fn artifact(site: &Site<'_>) -> Outcome {
    let content = match site.read(site.config("content_field"))? {
        text @ Value::Text(_) => text.clone(),
        data => data.to_json().into(),
    };
    let described = ["name", "content_type", "metadata"].map(|key| (key.into(), site.config(key).value()));
    let arguments = described.into_iter().chain([("content".into(), content)]).collect();
    let reference = site.perform(Request::Tool { name: WRITE_ARTIFACT.into(), arguments }).await?;
    Ok(site.output("output_field", reference))
}
