//! The part of a workflow on which it depends whether some steps run, and what they choose.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::Model;
use super::play::Extent;
use super::values::Var;
use crate::graph::{Layers, NodeId};

pub(super) struct Slicer<'a> {
    model: &'a Model<'a>,
    layers: &'a Layers,
    writers: FxHashMap<Var, Vec<NodeId>>,
}

impl<'a> Slicer<'a> {
    pub(super) fn new(model: &'a Model<'a>, layers: &'a Layers) -> Self {
        let mut writers: FxHashMap<Var, Vec<NodeId>> = FxHashMap::default();
        for (node, results) in model.plans[0].results.iter().enumerate() {
            results.writes.iter().for_each(|write| writers.entry(write.var).or_default().push(node));
        }
        Self { model, layers, writers }
    }

    /// `goals`, what they depend on, and the steps that write what the routers among all these read.
    pub(super) fn around(&self, goals: &[NodeId]) -> Extent {
        let (plan, depth) = (&self.model.plans[0], &self.layers.depth);
        let mut pending: Vec<_> = goals.iter().copied().filter(|goal| depth[*goal] != usize::MAX).collect();
        let mut slice =
            vec![Vec::new(); pending.iter().map(|goal| depth[*goal] + 1).max().unwrap_or_default()];
        let (mut taken, mut traced) = (FxHashSet::default(), FxHashMap::default());
        while let Some(node) = pending.pop() {
            if !taken.insert(node) {
                continue;
            }
            slice[depth[node]].push(node);
            pending.extend(&self.layers.dependencies[node]);
            for var in plan.graph.rules_at(node).flat_map(|rule| &plan.readings[rule].vars) {
                let traced_to: &mut usize = traced.entry(*var).or_default();
                if *traced_to < depth[node] {
                    *traced_to = depth[node];
                    pending.extend(
                        self.writers.get(var).into_iter().flatten().filter(|it| depth[**it] < depth[node]),
                    );
                }
            }
        }
        slice.iter_mut().for_each(|layer| layer.sort_unstable());
        Extent { slice: Some(slice.into()), ..Extent::default() }
    }
}
