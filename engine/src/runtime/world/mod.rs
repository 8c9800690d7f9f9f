//! Performs effects: everything that a run does outside its own state.

use crate::catalog::Effect;
use crate::graph::Graph;
use crate::machine::Stop;
use crate::nodes::{Request, Site};
use crate::preview::is_pure;
use crate::store::Usage;
use crate::value::Value;

#[derive(Default)]
pub struct World {}

pub struct Performed {
    pub value: Value,
    pub usage: Usage,
}

impl World {
    /// Refuses, before its first step, a graph that needs what this world cannot or may not give.
    pub fn admit(&self, graph: &Graph) -> Result<(), String> {
        for graph in graph.with_subgraphs() {
            let cannot_run =
                |node: &&crate::graph::Node| !is_pure(graph, node) && node.kind.effect != Effect::Person;
            if let Some(node) = graph.nodes.iter().find(cannot_run) {
                return Err(format!(
                    "`{}` is a `{}` node, which cannot run yet; `simulate` can show its path",
                    node.id, node.kind_name
                ));
            }
            if let Some(pack) = graph.packs.first() {
                return Err(format!("the pack `{}` cannot be loaded", pack.get("id").value()));
            }
        }
        Ok(())
    }

    pub(super) async fn perform(&self, _site: &Site<'_>, request: &Request) -> Result<Performed, Stop> {
        Err(format!("{request:?} cannot be performed yet").into())
    }
}
