//! Names inside the output of a step: a subworkflow's is its own state, and a router's is a step's id.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Meaning, Mentions, Usage};
use crate::catalog::KindId;
use crate::diagnostic::Name;
use crate::graph::{Graph, Node, NodeId, Sink};
use crate::value::{Hop, Str};

/// For each graph that was asked about, the routers and subworkflows that write each field.
#[derive(Default)]
pub(in crate::ide) struct Outputs(FxHashMap<*const Graph, FxHashMap<Str, Vec<NodeId>>>);

impl Outputs {
    /// The step whose output a path into the state leads to, and the rest of the path.
    pub(in crate::ide) fn giver<'g, 'p>(
        &mut self,
        graph: &'g Graph,
        path: &'p [Name],
    ) -> Option<(&'g Node, &'p [Name])> {
        if let [steps, id, output, rest @ ..] = path
            && steps.text == "steps"
            && output.text == "output"
        {
            return Some((graph.node(id)?, rest));
        }
        let (field, keys) = path.split_first()?;
        let writers = self.0.entry(graph).or_insert_with(|| writers(graph)).get(&field.text)?;
        writers.iter().map(|id| &graph.nodes[*id]).find_map(|node| {
            let Sink::Step(Some(output)) = &node.sink else { return None };
            let (lead, rest) = keys.split_at_checked(output.hops.len())?;
            let is_there = lead.iter().zip(&output.hops).all(|(key, hop)| *hop == Hop::Key(key.text.clone()));
            is_there.then_some((node, rest))
        })
    }
}

fn writers(graph: &Graph) -> FxHashMap<Str, Vec<NodeId>> {
    let mut writers = FxHashMap::<_, Vec<_>>::default();
    for (id, node) in graph.nodes.iter().enumerate() {
        if let (Sink::Step(Some(output)), KindId::Router | KindId::Subworkflow) = (&node.sink, node.kind.id) {
            writers.entry(output.field.clone()).or_default().push(id);
        }
    }
    writers
}

impl Mentions {
    /// Notes the field or the step with which a path into the state begins.
    pub(super) fn add_root(&mut self, graph: &Arc<Graph>, path: &[Name]) {
        match path {
            [steps, id, ..] if steps.text == "steps" => {
                self.add(graph, id.clone(), Meaning::Node, Usage::Reads)
            }
            [field, ..] => self.add(graph, field.clone(), Meaning::Field, Usage::Reads),
            [] => {}
        }
    }

    /// Notes the names further along a path, and those among the `values` that it is said to hold.
    pub(super) fn add_inside(&mut self, graph: &Arc<Graph>, path: &[Name], values: &[Name]) {
        match self.outputs.giver(graph, path) {
            Some((Node { child: Some(child), .. }, rest)) => {
                self.add_root(child, rest);
                self.add_inside(child, rest, values);
            }
            Some((node, [])) if node.kind.id == KindId::Router => {
                for id in values.iter().filter(|id| graph.node(id).is_some()) {
                    self.add(graph, id.clone(), Meaning::Node, Usage::Reads);
                }
            }
            _ => {}
        }
    }
}
