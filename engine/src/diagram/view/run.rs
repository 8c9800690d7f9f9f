//! The simulated run, step by step.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Place;
use super::choices::{Choices, locate};
use super::dials::{self, Dial, Tested};
use crate::diagram::trail::Footprint;
use crate::diagram::{Diagram, label};
use crate::graph::Graph;
use crate::limits;
use crate::machine::{Controls, Judgement, Skip, Status, Step, Transition};
use crate::preview::scenario::Suite;
use crate::preview::{Fixtures, Simulation, is_pure, simulate};
use crate::value::{Map, Str, Value};

#[derive(Serialize)]
pub(super) struct Run {
    status: Status,
    error: Option<String>,
    steps: Vec<StepView>,
}

#[derive(Serialize)]
struct StepView {
    node: Str,
    depth: usize,
    /// How often this node had run before.
    visit: usize,
    #[serde(flatten)]
    footprint: Footprint,
    transition: Transition,
    to: Vec<Str>,
    note: Option<String>,
    is_assumed: bool,
    /// Whether it reaches outside the graph, and so can fail in a real run.
    can_fail: bool,
    dials: Vec<Dial>,
    changes: Vec<Change>,
    rules: Vec<RuleView>,
    skipped: Vec<Skip>,
}

#[derive(Serialize)]
struct Change {
    field: String,
    before: Option<String>,
    after: String,
}

#[derive(Serialize)]
struct RuleView {
    #[serde(flatten)]
    judgement: Judgement,
    /// Its condition and its actions, in words.
    when: String,
    then: String,
    place: Option<Place>,
}

impl Run {
    pub(super) fn new(diagram: &Diagram, choices: &Choices, suite: Option<&Suite>) -> Result<Self, String> {
        let graph = diagram.levels[0].graph;
        if let Some(problem) = graph.fatal_problem() {
            return Err(problem.sentence());
        }
        let simulation = Simulation {
            controls: Controls { explain: true, ..Controls::default() },
            max_steps: limits::PREVIEW_STEPS,
            ..Simulation::from(&choices.witness(graph, suite)?)
        };
        let trace = simulate(graph, &simulation)?;
        let (fixtures, (visits, tested)) = (&simulation.fixtures, Default::default());
        let mut narrator = Narrator { graph, fixtures, state: trace.initial, visits, tested };
        let footprints = diagram.follow(&trace.steps).footprints;
        let steps =
            trace.steps.into_iter().zip(footprints).map(|(step, footprint)| narrator.tell(step, footprint));
        let error = trace.ending.error().map(str::to_owned);
        Ok(Self { status: trace.ending.status(), error, steps: steps.collect() })
    }
}

struct Narrator<'a> {
    graph: &'a Graph,
    fixtures: &'a Fixtures,
    state: Map,
    visits: FxHashMap<Str, usize>,
    tested: FxHashMap<*const Graph, Tested>,
}

impl Narrator<'_> {
    fn tell(&mut self, step: Step, footprint: Footprint) -> StepView {
        let (visit, changes) = (self.visit(step.node.clone()), self.changes(&step));
        let (mut dials, mut rules, mut can_fail) = (Vec::new(), Vec::new(), false);
        if let Some(place) = locate(self.graph, &step.node) {
            let graph = place.graphs[0];
            let tested = self.tested.entry(graph).or_insert_with(|| Tested::by(graph));
            dials = dials::of_node(&place, &step, visit, self.fixtures, tested);
            let winner = step.rule.as_ref().and_then(|rule| graph.rule_id(rule));
            if let Some(question) = winner.and_then(|rule| graph.rules[rule].interrupt()) {
                let key = Str::from(format!("{}?", step.node));
                dials.push(dials::of_question(key.clone(), self.visit(key), question, self.fixtures));
            }
            rules.extend(step.account.into_iter().map(|judgement| RuleView::new(graph, judgement)));
            can_fail = !is_pure(graph, place.node);
        }
        let Step { node, depth, transition, to, note, is_assumed, skipped, .. } = step;
        StepView {
            node,
            depth,
            visit,
            footprint,
            transition,
            to,
            note,
            is_assumed,
            can_fail,
            dials,
            changes,
            rules,
            skipped,
        }
    }

    /// Counts a visit, and gives the number of earlier ones.
    fn visit(&mut self, key: Str) -> usize {
        *self.visits.entry(key).and_modify(|visits| *visits += 1).or_default()
    }

    fn changes(&mut self, step: &Step) -> Vec<Change> {
        let writes = step.writes.iter().filter(|(path, _)| path.field != "steps" || path.hops.is_empty());
        let changes = writes.map(|(path, value)| Change {
            field: path.to_string(),
            before: path.get(&self.state).filter(|_| step.depth == 0).map(Value::brief),
            after: value.brief(),
        });
        let facts = step.asserted.iter().map(|fact| ("asserted", fact));
        let facts = facts.chain(step.retracted.iter().map(|fact| ("retracted", fact)));
        let facts =
            facts.map(|(what, fact)| Change { field: what.into(), before: None, after: fact.to_string() });
        let changes = changes.chain(facts).collect();
        step.apply(&mut self.state);
        changes
    }
}

impl RuleView {
    /// The rule of a governance pack is not the graph's, and has only its name.
    fn new(graph: &Graph, judgement: Judgement) -> Self {
        let rule = graph.rule_id(&judgement.rule).map(|rule| &graph.rules[rule]);
        let actions: Vec<_> = rule.iter().flat_map(|rule| &rule.actions).map(ToString::to_string).collect();
        Self {
            when: rule.map(|rule| label::of(graph, rule)).unwrap_or_default(),
            then: actions.join(", "),
            place: rule.map(|rule| Place::new(&graph.source, rule.span)),
            judgement,
        }
    }
}
