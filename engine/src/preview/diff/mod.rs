//! What an edit does to the way that runs go.
//!
//! The explorer proposes scenarios, and only those that `simulate` really routes differently are kept.

mod route;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use route::Route;

use super::explore::{Comparison, Effort, STEPS_BEYOND, compare, explore, nest, replay};
use super::scenario::Draft;
use super::{ERROR_KEY, Simulation, Trace, simulate};
use crate::catalog::Effect;
use crate::diagnostic::Witness;
use crate::graph::{Flow, Graph};
use crate::machine::{Status, Transition};
use crate::value::{Str, Value};

/// Of how many nodes a failure or a rejection is tried.
const SETBACKS: usize = 100;

#[derive(Debug, Default)]
pub struct Diff {
    /// One for each way of parting, shortest first.
    pub differences: Vec<Difference>,
    /// Whether all paths were compared, so that no differences means that there are none.
    pub is_complete: bool,
}

/// A scenario that two versions route differently.
#[derive(Debug)]
pub struct Difference {
    pub witness: Witness,
    /// The number of rounds that they share.
    pub shared: usize,
    pub old: Route,
    pub new: Route,
}

/// For the pairs of subgraphs that have been compared, whether they were proved alike.
type Compared = FxHashMap<[*const Graph; 2], bool>;

pub fn diff(old: &Graph, new: &Graph, effort: Effort) -> Diff {
    diff_within(old, new, effort, &mut Compared::default())
}

fn diff_within(old: &Graph, new: &Graph, effort: Effort, compared: &mut Compared) -> Diff {
    if old.hash() == new.hash() {
        return Diff { differences: Vec::new(), is_complete: true };
    }
    let Comparison { partings, is_complete } = compare(old, new, effort);
    let mut diff = Diff { differences: Vec::new(), is_complete };
    diff.confirm(old, new, partings);
    diff.compare_subgraphs(old, new, effort, compared);
    if !diff.is_complete {
        let samples = [old, new].into_iter().flat_map(|graph| samples(graph, effort));
        diff.differences.extend(samples.filter_map(|witness| difference(old, new, witness)));
    }
    let mut seen = FxHashSet::default();
    diff.differences.sort_by_key(|it| it.shared);
    diff.differences.retain(|difference| seen.insert(difference.turn()));
    diff
}

/// How `new` would have routed a run of `old`, given the same inputs and results, if not as it went.
pub fn reroute(old: &Graph, new: &Graph, run: &Trace) -> Option<Difference> {
    let witness = Draft::from_trace(old, "", run).witness;
    let (old, new) = (Route::of(old, run), Route::of(new, &run_on(new, &witness, run.steps.len())?));
    // A run that was stopped from outside says nothing of what would have followed.
    let has_failed_step = run.steps.iter().any(|step| step.transition == Transition::Fail);
    let is_cut_short = old.status == Status::Waiting || (old.status == Status::Failed && !has_failed_step);
    let shared = old.parts_from(&new).filter(|shared| !is_cut_short || *shared < old.rounds.len())?;
    Some(Difference { witness, shared, old, new })
}

impl Difference {
    /// What tells this way of parting from others. In a layer, what both versions do alike has no part in that.
    fn turn(&self) -> [Vec<Str>; 5] {
        let Self { old, new, shared, .. } = self;
        let next = |route: &Route, other: &Route| only_in(route.round(*shared), other.round(*shared));
        let rules = [old, new].map(|route| route.rules_before(*shared));
        match old.rounds[..*shared].last() {
            Some(last) if last.len() == 1 => {
                [last.clone(), rules[0].to_vec(), rules[1].to_vec(), next(old, new), next(new, old)]
            }
            _ => [
                Vec::new(),
                only_in(rules[0], rules[1]),
                only_in(rules[1], rules[0]),
                next(old, new),
                next(new, old),
            ],
        }
    }
}

/// The `names` that are not among `others`.
pub fn only_in(names: &[Str], others: &[Str]) -> Vec<Str> {
    let others: FxHashSet<_> = others.iter().collect();
    names.iter().filter(|name| !others.contains(name)).cloned().collect()
}

impl Diff {
    /// A scenario that shows nothing leaves open whether the versions differ there.
    fn confirm(&mut self, old: &Graph, new: &Graph, witnesses: impl IntoIterator<Item = Witness>) {
        for witness in witnesses {
            let difference = difference(old, new, witness);
            self.is_complete &= difference.is_some();
            self.differences.extend(difference);
        }
    }

    fn compare_subgraphs(&mut self, old: &Graph, new: &Graph, effort: Effort, compared: &mut Compared) {
        let exploration = std::cell::LazyCell::new(|| explore(old, effort));
        for (id, node) in old.nodes.iter().enumerate() {
            let inner = match (&node.child, new.node(&node.id).map(|twin| (twin, &twin.child))) {
                (Some(before), Some((twin, Some(after)))) => {
                    // Other settings hand the subgraph other values.
                    self.is_complete &=
                        node.config.only(is_not_a_file).value() == twin.config.only(is_not_a_file).value();
                    let pair = [before, after].map(Arc::as_ptr);
                    // An edit is shown at its first use, or uses inside uses would multiply.
                    match compared.get(&pair) {
                        Some(&are_alike) => Diff { differences: Vec::new(), is_complete: are_alike },
                        None => {
                            let inner = diff_within(before, after, effort, compared);
                            compared.insert(pair, inner.is_complete && inner.differences.is_empty());
                            inner
                        }
                    }
                }
                (Some(_), Some((_, None))) | (None, Some((_, Some(_)))) => Diff::default(),
                _ => continue,
            };
            self.is_complete &= inner.is_complete;
            if !inner.differences.is_empty() && exploration.can_run(id) {
                let outer =
                    exploration.example_of_node(id).map(|example| example.witness).unwrap_or_default();
                self.confirm(
                    old,
                    new,
                    inner.differences.into_iter().map(|it| nest(old, &outer, &node.id, it.witness)),
                );
            }
        }
    }
}

fn is_not_a_file(key: &str) -> bool {
    !matches!(key, "spec" | "workflow_path")
}

/// Scenarios that fire every rule, and some in which a step fails or a person says no.
fn samples(graph: &Graph, effort: Effort) -> Vec<Witness> {
    let exploration = explore(graph, effort);
    let setbacks =
        graph.nodes.iter().enumerate().filter_map(|(id, node)| match (node.kind.effect, &graph.flow) {
            (Effect::Person, _) => Some((id, Value::from("rejected"))),
            (Effect::Model | Effect::Tool, Flow::Layers(_)) => {
                Some((id, Value::map([(ERROR_KEY, "it failed".into())])))
            }
            _ => None,
        });
    let setbacks = setbacks.take(SETBACKS).filter_map(|(id, fixture)| {
        let mut witness = exploration.example_of_node(id)?.witness;
        witness.fixtures.insert(graph.nodes[id].id.text.clone(), fixture);
        Some(witness)
    });
    let cover = exploration.cover().into_iter().map(|example| example.witness);
    [Witness::default()].into_iter().chain(cover).chain(setbacks).collect()
}

fn difference(old: &Graph, new: &Graph, witness: Witness) -> Option<Difference> {
    // A node that fails on made-up data in the old version gets a fixture in both.
    let mut completed = replay(old, suited(old, &witness), old.nodes.len(), |_| false)?;
    completed.witness.inputs = witness.inputs;
    let (before, after) = (
        Route::of(old, &completed.trace),
        Route::of(new, &run_on(new, &completed.witness, old.nodes.len())?),
    );
    Some(Difference {
        shared: before.parts_from(&after)?,
        witness: completed.witness,
        old: before,
        new: after,
    })
}

/// It is cut off where [`replay`] is for the same `steps`, or a very long run would seem to differ.
fn run_on(graph: &Graph, witness: &Witness, steps: usize) -> Option<Trace> {
    simulate(
        graph,
        &Simulation { max_steps: steps + STEPS_BEYOND, ..Simulation::from(&suited(graph, witness)) },
    )
    .ok()
}

/// Less the inputs that only the other version takes.
fn suited(graph: &Graph, witness: &Witness) -> Witness {
    let mut witness = witness.clone();
    witness
        .inputs
        .retain(|field, value| graph.state.may_hold(field) && graph.state.type_of(field).admits(value));
    witness
}

#[cfg(test)]
mod tests;
