//! What a graph is sure to ask for, as far as its text tells.

use reqwest::Url;

use super::permissions::Permissions;
use super::search::SearchService;
use super::{Grant, Need, Tools};
use crate::catalog::{KindId, Reach, ToolId, find_tool};
use crate::graph::{Graph, Node};
use crate::shape::{Data, Role, Setting};

impl Tools {
    /// What the tools and the Python of `graph` must be allowed. Fails for a tool that is not set up.
    pub(crate) fn needs(&self, graph: &Graph) -> Result<Vec<Need>, String> {
        let mut needs = Vec::new();
        for (graph, node) in runnable_nodes(graph) {
            let wanted = self.wanted_by(graph, node)?.into_iter();
            needs.extend(wanted.map(|(grant, does)| Need { grant, reason: format!("`{}` {does}", node.id) }));
        }
        Ok(needs)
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
        let offer = unmet.iter().find(|need| offered.covers(&need.grant));
        let distrust = offer
            .and_then(|need| self.project.require_trust(&format!("\nthe permission `{}`", need.grant)).err());
        format!("this graph needs more than it is allowed; pass{}", lines.chain(distrust).collect::<String>())
    }

    fn wanted_by(&self, graph: &Graph, node: &Node) -> Result<Vec<(Grant, String)>, String> {
        let mut wanted = Vec::new();
        if node.kind.id == KindId::Code || !self.python_uses(node).is_empty() {
            wanted.push((Grant::Exec, "runs Python".to_owned()));
        }
        if let Some(url) = known_url(node.config.get("notify").get("url")) {
            wanted.push((Grant::host(&url), "sends a notification there".to_owned()));
        }
        for name in &node.ports.tools {
            match find_tool(graph.dialect.family(), name) {
                Some(tool) if tool.reach == Reach::Exec => {
                    wanted.push((Grant::Exec, format!("runs `{}`", tool.name)))
                }
                // A model that is only offered the search may do without, and is told if it tries.
                Some(tool) if tool.id == ToolId::WebSearch && node.kind.id == KindId::Tool => {
                    _ = SearchService::choose(&self.project)?.request("", 1)?
                }
                Some(tool) => {
                    wanted.extend(places(node).map(|grant| (grant, format!("calls `{}` on it", tool.name))))
                }
                None if self.servers.serves(name) => {
                    self.project.require_trust(&format!("the tool `{name}`"))?
                }
                None => {}
            }
        }
        Ok(wanted)
    }
}

/// The nodes of a graph and of its subgraphs, but for those that fail before they ask for anything.
pub(super) fn runnable_nodes(graph: &Graph) -> Vec<(&Graph, &Node)> {
    let nodes = graph
        .with_subgraphs()
        .into_iter()
        .flat_map(|graph| graph.nodes.iter().map(move |node| (graph, node)));
    nodes.filter(|(_, node)| node.fault.is_none()).collect()
}

/// The paths and hosts in the arguments that a node gives its tool.
fn places(node: &Node) -> impl Iterator<Item = Grant> {
    let members = node.config.members().iter().flat_map(|group| group.value.members());
    members.filter(|member| member.key_role == Role::ToolArgument).filter_map(|argument| {
        match argument.key.as_str() {
            "path" | "database" | "graph" => known_path(&argument.value).map(|path| Grant::Path(path.into())),
            "url" => known_url(&argument.value).map(|url| Grant::host(&url)),
            _ => None,
        }
    })
}

/// What no state can change of a path or an address: all of it, or up to the last `/` before a placeholder.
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
    Url::parse(known_path(setting)?).ok().filter(|url| url.has_host())
}
