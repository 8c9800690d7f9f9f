//! What a file says about which model answers a node. The runtime weighs that against the flags.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::catalog::Effect;
use crate::graph::{Graph, Node, Options};
use crate::nodes::Site;
use crate::value::Str;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Wanted {
    #[serde(skip_serializing_if = "is_default")]
    pub provider: Option<Str>,
    /// The graph's model, for nodes that name none.
    #[serde(skip_serializing_if = "is_default")]
    pub default_model: Option<Str>,
    /// The server of an `lm:` block.
    #[serde(skip_serializing_if = "is_default")]
    pub default_server: Option<Str>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<Str>,
    #[serde(skip_serializing_if = "is_default")]
    pub api_base: Option<Str>,
    #[serde(skip_serializing_if = "is_default")]
    pub api_key_env: Option<Str>,
}

impl Wanted {
    pub(super) fn at(site: &Site) -> Self {
        let graphs: Vec<_> = site.lineage().map(|site| site.graph).collect();
        graphs.iter().rev().fold(Self::default(), |outer, graph| outer.inside(&graph.options)).by(site.node)
    }

    /// Each node that asks a model, subgraphs included, with its graph and what it wants.
    pub fn all(root: &Graph) -> Vec<(&Graph, &Node, Self)> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(root, Self::default())];
        while let Some((graph, outer)) = pending.pop() {
            let defaults = outer.inside(&graph.options);
            if !seen.insert((std::ptr::from_ref(graph), defaults.clone())) {
                continue;
            }
            for node in graph.nodes.iter().filter(|node| node.fault.is_none()) {
                pending.extend(node.child.as_deref().map(|child| (child, defaults.clone())));
                if node.kind.effect == Effect::Model && node.config.get("stub").flag() != Some(true) {
                    found.push((graph, node, defaults.clone().by(node)));
                }
            }
        }
        found
    }

    /// The model's name as the file has it.
    pub fn name(&self) -> Option<&str> {
        self.model.as_deref().or(self.default_model.as_deref())
    }

    /// A provider and a server both say where to go, so a graph that names one inherits neither.
    fn inside(self, options: &Options) -> Self {
        let (provider, default_server) = match (&options.provider, &options.base_url) {
            (None, None) => (self.provider, self.default_server),
            (provider, server) => (provider.clone(), server.clone()),
        };
        Self { provider, default_server, default_model: options.model.clone().or(self.default_model), ..self }
    }

    fn by(self, node: &Node) -> Self {
        let [model, api_base, api_key_env] =
            ["model", "api_base", "api_key_env"].map(|key| node.config.get(key).as_str().map(Str::from));
        Self { model, api_base, api_key_env, ..self }
    }
}
