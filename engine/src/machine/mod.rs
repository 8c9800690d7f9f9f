//! The one state machine: outcomes go in, the next command comes out. No IO, clock or chance.
//!
//! A run advances in rounds. The nodes of a round see the same state, and their writes merge in
//! declared order. Then rules or dependency layers pick the next round.

mod account;
mod activity;
mod governance;
mod layered;
mod loops;
mod memory;
mod outcome;
mod position;
mod routed;
mod selection;
mod trace;

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

pub use account::{Judgement, Ruling};
pub use activity::{Activity, Usage};
pub use governance::Violation;
pub use outcome::{Failure, Form, Outcome, Output, Pending, Question, Stop};
pub(crate) use position::{Position, Slice, Supposition};
pub use selection::Standing;
pub use trace::{Ending, Skip, Status, Step, Transition};

use crate::graph::{Flow, Graph, NodeId, RuleId, Strategy};
use crate::limits;
use crate::rules::{Facts, Scope};
use crate::value::Map;
use memory::Memory;

#[derive(Clone, Copy, Debug)]
pub struct Controls {
    pub max_visits: u32,
    /// Whether each step carries its [`Step::account`].
    pub explain: bool,
}

/// What the driver must do next.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Run these nodes, then call [`Machine::finish_round`].
    Run(Round),
    /// Ask the question of this rule's interrupt, then call [`Machine::answer`].
    Ask {
        node: NodeId,
        rule: RuleId,
    },
    End(Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// In declared order.
    pub nodes: Vec<NodeId>,
    pub strategy: Strategy,
    /// How long to wait first.
    pub delay: Duration,
}

#[derive(Clone)]
pub struct Machine<'g> {
    graph: &'g Graph,
    controls: Controls,
    memory: Memory,
    visits: FxHashMap<NodeId, Visits>,
    steps: usize,
    command: Command,
    /// The parallel action or block whose branches are running.
    branches: Option<&'g crate::graph::Parallel>,
    /// The step that waits for the answer to its rule's interrupt.
    paused: Option<Box<Step>>,
    layer: usize,
    /// The nodes that did not succeed.
    fates: BTreeMap<NodeId, layered::Fate>,
    first_failure: Option<String>,
    /// Only while packs govern it.
    watch: Option<Box<governance::Watch>>,
    /// Only while the explorer drives it.
    supposition: Option<Supposition>,
}

#[derive(Clone, Copy, Default)]
struct Visits {
    count: u32,
    /// How the node was last left, to name a loop.
    exit: Option<(Option<RuleId>, NodeId)>,
}

impl Default for Controls {
    fn default() -> Self {
        Self { max_visits: limits::DEFAULT_MAX_VISITS, explain: false }
    }
}

impl<'g> Machine<'g> {
    pub fn start(graph: &'g Graph, state: Map, controls: Controls) -> Self {
        let mut machine = Self::idle(graph, state, controls);
        machine.enter_first();
        machine
    }

    fn idle(graph: &'g Graph, state: Map, controls: Controls) -> Self {
        Self {
            graph,
            controls,
            memory: Memory::new(state),
            visits: FxHashMap::default(),
            steps: 0,
            command: Command::End(Ending::Done),
            branches: None,
            paused: None,
            layer: 0,
            fates: BTreeMap::new(),
            first_failure: None,
            watch: None,
            supposition: None,
        }
    }

    fn enter_first(&mut self) {
        self.command = match (self.memory.check_size(), &self.graph.flow) {
            (Err(why), _) => Command::End(Ending::Failed(why)),
            (Ok(()), Flow::Rules { .. }) => self.enter(0, Duration::ZERO),
            (Ok(()), Flow::Layers(layers)) => self.enter_layer(layers, &mut Vec::new()),
        };
    }

    pub fn command(&self) -> &Command {
        &self.command
    }

    pub fn state(&self) -> &Map {
        &self.memory.state
    }

    pub fn into_state(self) -> Map {
        self.memory.state
    }

    pub fn facts(&self) -> &Facts {
        &self.memory.facts
    }

    /// How often `node` has run.
    pub fn visits(&self, node: NodeId) -> u32 {
        match &self.supposition {
            Some(supposition) => supposition.visits(node),
            None => self.visits.get(&node).map_or(0, |visits| visits.count),
        }
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Takes the outcomes of the round, in its order and without abandoned branches, and gives its steps.
    pub fn finish_round(&mut self, outcomes: Vec<(NodeId, Outcome)>) -> Vec<Step> {
        for (node, _) in &outcomes {
            self.visits.entry(*node).or_default().count += 1;
        }
        self.observe(&outcomes);
        let first_state = (self.controls.explain && self.steps == 0).then(|| self.state().clone());
        let mut steps = Vec::with_capacity(outcomes.len());
        self.command = match &self.graph.flow {
            Flow::Rules { .. } => self.finish_routed(outcomes, &mut steps),
            Flow::Layers(layers) => self.finish_layer(layers, outcomes, &mut steps),
        };
        if let Some(step) = steps.first_mut().or(self.paused.as_deref_mut()) {
            step.first_state = first_state;
        }
        self.govern_exits(&mut steps);
        self.steps += steps.len();
        self.enforce_visit_limit();
        steps
    }

    /// Calls `look` with what a rule sees after `node`.
    pub fn with_scope<T>(&self, node: NodeId, look: impl FnOnce(&Scope) -> T) -> T {
        look(&Scope {
            node: &self.graph.nodes[node].id.text,
            step: self.steps,
            state: &self.memory.state,
            mirrors: self.graph.state.mirrors(),
            facts: &self.memory.facts,
            visits: &|name| self.graph.node_id(name).map_or(0, |node| self.visits(node)),
        })
    }
}

#[cfg(test)]
mod tests;
