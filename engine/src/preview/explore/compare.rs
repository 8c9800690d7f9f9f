//! Runs two versions of a graph in step, on the same inputs and results, until they part ways.

use std::mem::discriminant;

use super::model::{Gives, Model, Results};
use super::play::Extent;
use super::search::{Budget, Mode, search};
use super::values::Source;
use super::{Effort, Next};
use crate::catalog::{Effect, KindId};
use crate::diagnostic::Witness;
use crate::graph::{Flow, Graph, Node, Rule};
use crate::preview::is_pure;
use crate::value::Value;

/// The most ways of parting that are turned into witnesses.
const PARTINGS: usize = 200;

#[derive(Default)]
pub(in crate::preview) struct Comparison {
    /// Shortest first. One that rests on a guess may show nothing.
    pub(in crate::preview) partings: Vec<Witness>,
    /// Whether the versions can part in no other way.
    pub(in crate::preview) is_complete: bool,
}

/// Subgraphs count as single nodes here.
pub(in crate::preview) fn compare(old: &Graph, new: &Graph, effort: Effort) -> Comparison {
    if discriminant(&old.flow) != discriminant(&new.flow) {
        return Comparison::default();
    }
    let mut model = Model::new(&[old, new]);
    let is_comparable = share_results(&mut model) && start_alike(&model) && fail_alike(old, new);
    if is_comparable && is_the_same_workflow(old, new) {
        return Comparison { partings: Vec::new(), is_complete: true };
    }
    let paths = search(&model, &Extent::default(), Mode::Survey, &mut Budget::new(old, effort));
    let mut partings: Vec<_> =
        (0..paths.moves.len()).filter(|id| paths.moves[*id].to == Next::Diverged).collect();
    partings.sort_by_key(|id| !paths.is_certain(*id));
    Comparison {
        is_complete: is_comparable && paths.is_exhaustive && partings.len() <= PARTINGS,
        partings: partings
            .iter()
            .take(PARTINGS)
            .map(|id| model.witness(&paths, &paths.way_through(*id)))
            .collect(),
    }
}

/// Lets each node of the old version give the labels of both. False if results differ in another way.
fn share_results(model: &mut Model) -> bool {
    let [old, new] = &mut model.plans[..] else { return false };
    let (mut are_alike, mut is_computed, mut computes_alike) = (true, false, true);
    for (node, results) in old.graph.nodes.iter().zip(&mut old.results) {
        let Some(id) = new.graph.node_id(&node.id) else { continue };
        let (twin, others) = (&new.graph.nodes[id], &new.results[id]);
        let is_worked_out = is_pure(old.graph, node) || is_pure(new.graph, twin);
        let asks = |node: &Node| node.kind.effect == Effect::Person;
        are_alike &= asks(node) == asks(twin) && node.fault.is_some() == twin.fault.is_some();
        are_alike &= node.timeout_target().is_some() == twin.timeout_target().is_some();
        are_alike &= merge(results, others, !is_worked_out);
        is_computed |=
            is_worked_out && results.writes.iter().any(|write| matches!(write.gives, Gives::Any(_)));
        computes_alike &= !is_worked_out || work(node) == work(twin);
    }
    let answers = [&*old, &*new].map(|plan| {
        let asking = (0..plan.graph.rules.len()).filter_map(|rule| plan.answers.get(&rule));
        asking.map(|answer| &answer.writes).collect::<Vec<_>>()
    });
    are_alike && answers[0] == answers[1] && (computes_alike || !is_computed)
}

fn merge(results: &mut Results, others: &Results, is_a_choice: bool) -> bool {
    results.may_fail |= others.may_fail;
    let mut are_alike = results.is_opaque == others.is_opaque && results.writes.len() == others.writes.len();
    for write in &mut results.writes {
        match (others.writes.iter().find(|other| other.var == write.var), &mut write.gives) {
            (Some(other), Gives::OneOf(labels)) if is_a_choice && let Gives::OneOf(more) = &other.gives => {
                let added: Vec<_> = more.iter().filter(|label| !labels.contains(label)).cloned().collect();
                labels.extend(added);
            }
            (other, _) => are_alike &= other == Some(write),
        }
    }
    are_alike
}

/// What a pure node's output depends on, beside the state.
fn work(node: &Node) -> (Value, Option<String>) {
    let is_idle = matches!(node.kind.id, KindId::Nothing | KindId::Router);
    (if is_idle { Value::Null } else { node.config.value() }, node.child.as_ref().map(|child| child.hash()))
}

/// Whether a run with no inputs begins with the same values, as far as rules can tell.
fn start_alike(model: &Model) -> bool {
    let [old, new] = [0, 1].map(|version| &model.plans[version].graph.state.fields);
    let mut writes = model.plans[0].results.iter().flat_map(|results| &results.writes);
    let is_rendered =
        writes.any(|it| matches!(it.gives, Gives::Any(domain) if domain.source == Source::Template));
    let tracked = (0..model.variables.len()).filter_map(|var| Some(&model.variables.path(var)?.field));
    let mut names = tracked.chain(old.keys().filter(|_| is_rendered));
    names.all(|name| {
        old.get(name).zip(new.get(name)).is_none_or(|(a, b)| (a.ty, &a.initial) == (b.ty, &b.initial))
    })
}

/// Most failures are not explored, so what they skip must plainly be the same.
fn fail_alike(old: &Graph, new: &Graph) -> bool {
    let (Flow::Layers(before), Flow::Layers(after)) = (&old.flow, &new.flow) else { return true };
    let waits_for = |node: &Node| {
        node.depends_on.iter().map(|it| it.text.clone()).collect::<std::collections::BTreeSet<_>>()
    };
    before.continues_after_failure == after.continues_after_failure
        && old
            .nodes
            .iter()
            .all(|node| new.node(&node.id).is_none_or(|twin| waits_for(node) == waits_for(twin)))
}

/// A wide workflow cannot be searched in full, but one with the same steps and conditions need not be.
fn is_the_same_workflow(old: &Graph, new: &Graph) -> bool {
    matches!(old.flow, Flow::Layers(_))
        && old.node_names().eq(new.node_names())
        && old.rules.iter().map(Rule::to_clips).eq(new.rules.iter().map(Rule::to_clips))
}
