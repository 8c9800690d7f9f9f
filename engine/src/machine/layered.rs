//! Rounds that dependencies pick: a layer at a time, less the steps that are skipped.

use std::cell::LazyCell;
use std::time::Duration;

use super::{Command, Ending, Machine, Outcome, Output, Round, Skip, Step, Stop, Transition};
use crate::catalog::KindId;
use crate::graph::{Action, Layers, NodeId, Sink, Strategy};

/// Why a node has no result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fate {
    /// It is this node, which failed, or lies behind it.
    Failed(NodeId),
    /// These routers chose against it, or against what it depends on.
    Unchosen(Vec<NodeId>),
}

impl Machine<'_> {
    pub(super) fn finish_layer(
        &mut self,
        layers: &Layers,
        outcomes: Vec<(NodeId, Outcome)>,
        steps: &mut Vec<Step>,
    ) -> Command {
        // Routers choose before anything merges, since a round sees one state.
        let chosen = outcomes.into_iter().map(|(node, outcome)| {
            let mut step = Step::new(&self.graph.nodes[node].id.text);
            let outcome = outcome.and_then(|output| {
                if self.is_router(node) { self.choose(node, output, &mut step) } else { Ok(output) }
            });
            (node, outcome, step)
        });
        let (mut waiting, mut ending) = (None, None);
        for (id, outcome, mut step) in chosen.collect::<Vec<_>>() {
            let node = &self.graph.nodes[id];
            let merged = outcome.and_then(|output| match self.supposition {
                // A supposed state holds only what rules read, so it may lack the list that an output goes into.
                Some(_) => Ok(()),
                None => Ok(self.memory.absorb(self.graph, node, output, &mut step)?),
            });
            match merged {
                Ok(()) => {}
                Err(Stop::Waiting(pending)) => {
                    waiting.get_or_insert(Ending::Waiting(pending));
                    continue;
                }
                Err(Stop::Failed(mut failure)) => {
                    let partial = failure.partial.take();
                    let path = if let (Sink::Step(path), Some(_)) = (&node.sink, &partial) {
                        path.as_ref()
                    } else {
                        None
                    };
                    // The step has failed already, and that is the cause to report.
                    _ = self.memory.write_record(node, path, partial.into(), "failed", &mut step);
                    let is_fatal = failure.is_fatal;
                    let failed = step.stop(Stop::Failed(failure));
                    self.first_failure = self.first_failure.take().or(failed.error().map(str::to_owned));
                    ending = ending.or(is_fatal.then_some(failed));
                    if !layers.continues_after_failure {
                        self.fates.insert(id, Fate::Failed(id));
                    }
                }
                Err(cancelled) => ending = ending.or(Some(step.stop(cancelled))),
            }
            if self.is_router(id) && !self.fates.contains_key(&id) {
                self.pass_over(layers, id, &step);
            }
            steps.push(step);
        }
        if let Some(ending) = ending.or(waiting) {
            return Command::End(ending);
        }
        self.layer += 1;
        let mut skipped = Vec::new();
        let command = self.enter_layer(layers, &mut skipped);
        steps.last_mut().into_iter().for_each(|step| step.skipped = std::mem::take(&mut skipped));
        command
    }

    /// The first layer from here on in which something runs.
    pub(super) fn enter_layer(&mut self, layers: &Layers, skipped: &mut Vec<Skip>) -> Command {
        let slice = self.supposition.as_ref().and_then(|supposition| supposition.slice.clone());
        while let Some(layer) = slice.as_deref().unwrap_or(&layers.layers).get(self.layer) {
            let mut nodes = Vec::new();
            for node in layer.iter().copied() {
                let Some(fate) = self.fate(layers, node) else {
                    nodes.push(node);
                    continue;
                };
                let reason = match &fate {
                    Fate::Failed(cause) => format!("`{}` failed", self.graph.nodes[*cause].id),
                    Fate::Unchosen(routers) => {
                        format!("`{}` did not choose this branch", self.graph.nodes[routers[0]].id)
                    }
                };
                skipped.push(Skip { node: self.graph.nodes[node].id.text.clone(), reason });
                self.fates.insert(node, fate);
            }
            // The explorer merges runs that stand alike, so it must forget what no longer matters.
            if self.supposition.is_some() {
                let is_ahead = |node: &NodeId| layers.depth[*node] > self.layer;
                self.fates.retain(|node, _| is_ahead(node) || layers.dependents[*node].iter().any(is_ahead));
            }
            if !nodes.is_empty() {
                return Command::Run(Round { nodes, strategy: Strategy::All, delay: Duration::ZERO });
            }
            self.layer += 1;
        }
        Command::End(self.first_failure.clone().map_or(Ending::Done, Ending::Failed))
    }

    /// A router's output is its choice, unless a fixture has made that for it.
    fn choose(&self, router: NodeId, output: Output, step: &mut Step) -> Outcome {
        let target = match output.value.as_str() {
            Some(given) => given,
            None => {
                match self.select(router, true, step)?.1.and_then(|rule| self.graph.rules[rule].route()) {
                    Some(Action::Goto(target)) => target.as_str(),
                    _ => return Err("no condition holds, and there is no `default`".to_owned().into()),
                }
            }
        };
        self.resolve(target)?;
        (step.transition, step.to) = (Transition::Goto, vec![target.into()]);
        Ok(crate::value::Value::from(target).into())
    }

    fn pass_over(&mut self, layers: &Layers, router: NodeId, step: &Step) {
        let is_chosen = |node: NodeId| {
            step.transition == Transition::Goto && step.to[0] == self.graph.nodes[node].id.text
        };
        for node in layers.dependents[router].iter().copied().filter(|node| !is_chosen(*node)) {
            if let Fate::Unchosen(routers) = self.fates.entry(node).or_insert(Fate::Unchosen(Vec::new())) {
                routers.push(router);
            }
        }
    }

    /// Why `node` is skipped, if it is.
    fn fate(&self, layers: &Layers, node: NodeId) -> Option<Fate> {
        let dependencies = &layers.dependencies[node];
        // One walk serves all routers, or a join of many would cost their square.
        let above_arms = LazyCell::new(|| {
            let routers = dependencies.iter().flat_map(|dependency| self.routers_against(*dependency));
            let arms = dependencies.iter().copied().filter(|arm| !self.fates.contains_key(arm));
            let first_layer = routers.map(|router| layers.depth[*router]).min().unwrap_or_default();
            let mut above = layers.ancestors(arms.clone(), first_layer);
            // A router that passes over an optional step chooses the join itself.
            above.extend(arms);
            above
        });
        let joins = |router: &NodeId| above_arms.contains(router);
        let mut against = self.routers_against(node).to_vec();
        for dependency in dependencies {
            match self.fates.get(dependency) {
                Some(failed @ Fate::Failed(_)) => return Some(failed.clone()),
                // A skipped router chooses nothing, and that overrides a join.
                Some(Fate::Unchosen(routers))
                    if self.is_router(*dependency) || !routers.iter().any(joins) =>
                {
                    against.extend(routers)
                }
                _ => {}
            }
        }
        against.sort_unstable();
        against.dedup();
        (!against.is_empty()).then_some(Fate::Unchosen(against))
    }

    fn routers_against(&self, node: NodeId) -> &[NodeId] {
        if let Some(Fate::Unchosen(routers)) = self.fates.get(&node) { routers } else { &[] }
    }

    fn is_router(&self, node: NodeId) -> bool {
        self.graph.nodes[node].kind.id == KindId::Router
    }
}
