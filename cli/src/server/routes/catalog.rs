//! What the server offers.

use std::collections::BTreeSet;

use axum::Json;
use serde_json::json;
use starpath_engine::catalog::{Reach, builtin_tool};
use starpath_engine::graph::Graph;
use starpath_engine::syntax;

use super::extract::Id;
use super::{Refusal, Reply, Result, State};
use crate::server::graphs::Description;

pub(super) async fn graphs(server: State) -> Result<Json<Vec<Description>>> {
    server
        .blocking(|server| {
            Ok(Json(server.config.graphs.all().iter().map(|it| Description::of(&it.graph)).collect()))
        })
        .await
}

/// The tools and stores that the served graphs use. starpath has no skills.
pub(super) async fn registry(server: State, Id(kind): Id) -> Reply {
    let graphs = server.config.graphs.all().iter().flat_map(|program| program.graph.with_subgraphs());
    let nodes = graphs.flat_map(|graph: &Graph| &graph.nodes);
    Ok(Json(match &*kind {
        "tools" => {
            let names: BTreeSet<_> =
                nodes.flat_map(|node| &node.ports.tools).map(|name| &*name.text).collect();
            names.into_iter().map(tool).collect()
        }
        "stores" => {
            let stores =
                nodes.filter_map(|node| node.config.get("stores").value().as_list().map(<[_]>::to_vec));
            json!(stores.flatten().collect::<Vec<_>>())
        }
        "skills" => json!([]),
        _ => {
            return Err(Refusal::unknown(format!(
                "there is no registry `{kind}`; try `tools`, `stores` or `skills`"
            )));
        }
    }))
}

pub(super) async fn openapi() -> Json<serde_json::Value> {
    let mut document = json!(syntax::parse(include_str!("openapi.yaml")).root.value());
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    Json(document)
}

/// With the fields of Stargraph's tool specs, as far as they are known before a tool is called.
fn tool(id: &str) -> serde_json::Value {
    let tool = builtin_tool(id);
    let (namespace, name) = tool.map_or(id, |tool| &tool.name).split_once('.').unwrap_or(("", id));
    let side_effects = match tool.map_or(Reach::External, |tool| tool.reach) {
        Reach::None => "none",
        Reach::Reads => "read",
        Reach::Writes => "write",
        Reach::External | Reach::Exec => "external",
    };
    json!({
        "name": name,
        "namespace": namespace,
        "version": "1",
        "description": tool.map(|tool| &tool.doc),
        "input_schema": tool.map(|tool| tool.definition().schema),
        "side_effects": side_effects,
    })
}
