//! Calls to tools.

use super::{Request, Site};
use crate::catalog::{Reach, ToolId, builtin_tool, find_tool};
use crate::machine::{Outcome, Output, Stop};
use crate::rules::expression::calculate;
use crate::rules::{Fact, TOOL_CALL_FACT, TOOL_RESULT_FACT};
use crate::value::{Map, Type, Value};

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
    let mut arguments = Map::default();
    for argument in site.config("tool_args").members() {
        let ty =
            tool.and_then(|tool| tool.parameter(&argument.key)).map_or(Type::ANY, |parameter| parameter.ty);
        let value = argument
            .value
            .raw()
            .map_or_else(|| argument.value.resolve(site.state), |node| Ok(node.value_as(ty)));
        arguments.insert(argument.key.text.clone(), value?);
    }
    Ok(Output { tools: vec![name.into()], ..call(site, name, arguments).await?.into() })
}

pub(super) async fn call(site: &Site<'_>, name: &str, arguments: Map) -> Result<Value, Stop> {
    let Some(tool) = find_tool(site.graph.dialect.family(), name) else {
        return site.perform(Request::Tool { name: name.into(), arguments }).await;
    };
    let arguments = tool.complete(arguments)?;
    match tool.id {
        ToolId::Calculator => Ok(Value::map([("result", calculate(&arguments["expression"].to_text())?)])),
        _ => site.perform(Request::Tool { name: tool.name.into(), arguments }).await,
    }
}

impl Request {
    /// Whether performing it may change something, so that doing so twice is not the same as once.
    pub fn has_side_effects(&self) -> bool {
        let Self::Tool { name, arguments } = self else { return matches!(self, Self::Python(_)) };
        match builtin_tool(name) {
            Some(tool) if tool.id == ToolId::HttpRequest => {
                let method = arguments.get("method").and_then(Value::as_str).unwrap_or("GET");
                !["GET", "HEAD", "OPTIONS"].iter().any(|safe| safe.eq_ignore_ascii_case(method))
            }
            Some(tool) => tool.reach > Reach::Reads,
            None => true,
        }
    }
}

/// What rules see of a call. As in Stargraph, `tool_id` has no namespace or version.
pub fn tool_facts(name: &str, arguments: usize, result: &Value) -> [Fact; 2] {
    let unversioned = name.split('@').next().unwrap_or(name);
    let id = ("tool_id", Value::from(unversioned.rsplit('.').next().unwrap_or(name)));
    let mut fields: Vec<&str> =
        result.as_map().into_iter().flat_map(|map| map.keys()).map(|key| key.as_str()).collect();
    fields.sort_unstable();
    [
        Fact {
            name: TOOL_CALL_FACT.into(),
            slots: Value::map([id.clone(), ("args_count", arguments.into())]),
        },
        Fact { name: TOOL_RESULT_FACT.into(), slots: Value::map([id, ("fields", fields.join(",").into())]) },
    ]
}

/// A `write_artifact` node.
pub(super) async fn artifact(_: &Site<'_>) -> Outcome {
    Err("a `write_artifact` node cannot run yet".to_owned().into())
}
