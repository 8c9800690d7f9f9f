//! A few runs that together fire every rule and run every node that can be.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::witness::replay;
use super::{Example, Exploration, Lead, Move, MoveId, Next, Visit, explore};
use crate::diagnostic::Witness;
use crate::graph::{Graph, NodeId};
use crate::machine::Transition;
use crate::value::Str;

/// A run that gathers rules stops doing so before it comes near the limit on visits.
const MOST_VISITS: usize = 20;

/// The nodes and rules that no run has shown yet.
#[derive(Clone)]
struct Wanted {
    nodes: Vec<bool>,
    rules: Vec<bool>,
}

impl Exploration<'_> {
    /// Those of subgraphs are included, as far as fixtures and fields of the same name steer them.
    pub fn cover(&self) -> Vec<Example> {
        let mut examples = self.cover_own();
        for node in 0..self.graph().nodes.len() {
            self.cover_subgraph(node, &mut FxHashSet::default(), &mut examples);
        }
        examples
    }

    fn cover_own(&self) -> Vec<Example> {
        let graph = self.graph();
        let mut wanted = Wanted {
            nodes: (0..graph.nodes.len()).map(|node| self.can_run(node)).collect(),
            rules: (0..graph.rules.len()).map(|rule| self.can_fire(rule)).collect(),
        };
        let mut examples = Vec::new();
        while let Some(example) = self.tour(wanted.clone()).filter(|example| wanted.strike(graph, example)) {
            examples.push(example);
        }
        // What tours leave: the finds of slices, and what only a guess or a failure leads to.
        for rule in 0..graph.rules.len() {
            let example = wanted.rules[rule].then(|| self.example_of_rule(rule)).flatten();
            examples.extend(example.filter(|example| wanted.strike(graph, example)));
        }
        for node in 0..graph.nodes.len() {
            let example = wanted.nodes[node].then(|| self.example_of_node(node)).flatten();
            examples.extend(example.filter(|example| wanted.strike(graph, example)));
        }
        examples
    }

    /// Goes to the nearest move that shows something new, again and again, and then to the nearest end.
    fn tour(&self, mut wanted: Wanted) -> Option<Example> {
        let paths = self.paths();
        let towards = |from, is_goal: &dyn Fn(&Move) -> bool| {
            paths.find(from, (), |(), step| match step.is_guess || step.has_failure() {
                true => Lead::Nowhere,
                false if is_goal(step) => Lead::Goal,
                false => Lead::On(()),
            })
        };
        let (mut way, mut here, mut visits) = (Vec::new(), Some(0), FxHashMap::<NodeId, usize>::default());
        let mut most_visits = 0;
        while most_visits < MOST_VISITS
            && let Some(mut leg) = here.and_then(|here| towards(here, &|step| wanted.gain(step) > 0))
        {
            let last = leg.pop()?;
            leg.push(self.best_beside(last, &wanted));
            for visit in leg.iter().flat_map(|id| &paths.moves[*id].visits) {
                wanted.nodes[visit.node] = false;
                visit.fired().for_each(|rule| wanted.rules[rule] = false);
                most_visits =
                    most_visits.max(*visits.entry(visit.node).and_modify(|it| *it += 1).or_insert(1));
            }
            here = leg.last().and_then(|id| paths.moves[*id].state());
            way.extend(leg);
        }
        if way.is_empty() {
            return None;
        }
        way.extend(here.and_then(|here| towards(here, &|step| step.to == Next::Done)).into_iter().flatten());
        self.example(&way)
    }

    /// Of the moves from the same state, the one that shows most, and that lets the run go on if one does.
    fn best_beside(&self, found: MoveId, wanted: &Wanted) -> MoveId {
        let paths = self.paths();
        let score = |id: &MoveId| {
            let step = &paths.moves[*id];
            let goes_back = step.state().is_some_and(|to| to <= step.from);
            (!step.is_guess && !step.has_failure(), wanted.gain(step), goes_back, step.state().is_some())
        };
        paths.exits(paths.moves[found].from).rev().max_by_key(score).unwrap_or(found)
    }

    /// `covered` are the graphs that were met further in. One that is used again is not toured again.
    fn cover_subgraph(
        &self,
        node: NodeId,
        covered: &mut FxHashSet<*const Graph>,
        examples: &mut Vec<Example>,
    ) {
        let (graph, name) = (self.graph(), &self.graph().nodes[node].id.text);
        let Some(child) = graph.nodes[node].child.as_ref().filter(|child| child.fatal_problem().is_none())
        else {
            return;
        };
        if !self.can_run(node) || !covered.insert(Arc::as_ptr(child)) {
            return;
        }
        let Some(outer) = self.example_of_node(node) else { return };
        let exploration = explore(child, self.effort);
        let mut inners = exploration.cover_own();
        (0..child.nodes.len()).for_each(|node| exploration.cover_subgraph(node, covered, &mut inners));
        let mut shown: FxHashSet<_> = examples.iter().flat_map(Example::moves).collect();
        for inner in inners {
            let witness = nest(graph, &outer.witness, name, inner.witness);
            let Some(example) = replay(graph, witness, outer.trace.steps.len(), |_| false) else { continue };
            let known = shown.len();
            shown.extend(example.moves());
            examples.extend((shown.len() > known).then_some(example));
        }
    }
}

impl Example {
    /// Each node that does not fail, with the rules that fire after it.
    fn moves(&self) -> impl Iterator<Item = (Str, Option<Str>, Vec<Str>)> {
        let steps = self.trace.steps.iter().filter(|step| step.transition != Transition::Fail);
        steps.map(|step| (step.node.clone(), step.rule.clone(), step.acted.clone()))
    }
}

/// A witness that reaches the subgraph `node` as `outer` does, and steers it as `inner` does.
pub(in crate::preview) fn nest(graph: &Graph, outer: &Witness, node: &str, inner: Witness) -> Witness {
    let mut witness = outer.clone();
    witness.fixtures.shift_remove(node);
    witness
        .fixtures
        .extend(inner.fixtures.into_iter().map(|(path, it)| (format!("{node}/{path}").into(), it)));
    for (field, value) in inner.inputs {
        let mapped = graph.node(node).and_then(|node| node.config.get("inputs").get(&field).as_str());
        let field = mapped.map_or(field.clone(), Into::into);
        if graph.state.may_hold(&field) && graph.state.type_of(&field).admits(&value) {
            witness.inputs.entry(field).or_insert(value);
        }
    }
    witness
}

impl Wanted {
    fn gain(&self, step: &Move) -> usize {
        let gain = |visit: &Visit| {
            usize::from(self.nodes[visit.node]) + visit.fired().filter(|rule| self.rules[*rule]).count()
        };
        step.visits.iter().map(gain).sum()
    }

    /// Strikes off what `example` shows, and tells whether that was anything.
    fn strike(&mut self, graph: &Graph, example: &Example) -> bool {
        let mut is_new = false;
        for step in example.trace.steps.iter().filter(|step| step.depth == 0) {
            if let Some(node) = graph.node_id(&step.node) {
                is_new |= std::mem::take(&mut self.nodes[node]);
            }
            for rule in step.rule.iter().chain(&step.acted).filter_map(|rule| graph.rule_id(rule)) {
                is_new |= std::mem::take(&mut self.rules[rule]);
            }
        }
        is_new
    }
}
