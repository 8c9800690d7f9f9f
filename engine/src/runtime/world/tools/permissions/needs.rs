//! What a graph is sure to ask for, as far as its text tells.

use reqwest::Url;

use super::Grant;
use crate::catalog::{Effect, KindId, Reach, find_tool, is_foreign_tool};
use crate::graph::{Graph, Node};
use crate::shape::{Data, Role, Setting};

#[derive(Clone, Debug)]
pub struct Need {
    pub grant: Grant,
    /// A clause that names the node, such as "`build` runs `std.shell`".
    pub reason: String,
}

pub(crate) fn needs(graph: &Graph) -> Vec<Need> {
    let graphs = graph.with_subgraphs();
    let nodes = graphs.iter().flat_map(|graph| graph.nodes.iter().map(move |node| (*graph, node)));
    nodes.filter(|(_, node)| node.fault.is_none()).flat_map(|(graph, node)| of_node(graph, node)).collect()
}

fn of_node(graph: &Graph, node: &Node) -> Vec<Need> {
    let mut needs = Vec::new();
    let mut need = |grant, does: &str| needs.push(Need { grant, reason: format!("`{}` {does}", node.id) });
    if node.kind.effect == Effect::Python || node.kind.id == KindId::Code {
        need(Grant::Exec, "runs Python");
    }
    let tool = |name: &str| find_tool(graph.dialect.family(), name);
    for name in &node.ports.tools {
        if tool(name).map_or(is_foreign_tool(name), |tool| tool.reach == Reach::Exec) {
            need(Grant::Exec, &format!("runs `{name}`"));
        }
    }
    if let Some(url) = known_url(node.config.get("notify").get("url")) {
        need(Grant::host(&url), "sends a notification there");
    }
    let Some(tool) = node.ports.tools.first().and_then(|name| tool(name)) else { return needs };
    let members = node.config.members().iter().flat_map(|group| group.value.members());
    for argument in members.filter(|member| member.key_role == Role::ToolArgument) {
        let grant = match argument.key.as_str() {
            "path" | "database" | "graph" => known_path(&argument.value).map(|path| Grant::Path(path.into())),
            "url" => known_url(&argument.value).map(|url| Grant::host(&url)),
            _ => None,
        };
        grant.into_iter().for_each(|grant| need(grant, &format!("calls `{}` on it", tool.name)));
    }
    needs
}

/// The part of a path or an address that no state can change: all of it, or up to the last `/` before a placeholder.
fn known_path(setting: &Setting) -> Option<&str> {
    match &setting.data {
        Data::Raw(node) => Some(&node.scalar()?.text),
        Data::Template(template) => match template.text.split_once('{') {
            Some((start, _)) => Some(&start[..=start.rfind('/')?]),
            None => Some(&template.text),
        },
        _ => None,
    }
}

fn known_url(setting: &Setting) -> Option<Url> {
    Url::parse(known_path(setting)?).ok()
}
