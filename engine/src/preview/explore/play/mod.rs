//! Plays one round on the real machine, with one choice of results.

mod decide;
mod fortune;
mod write;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::Choices;
use super::model::{Model, Plan};
use super::paths::{Giver, Next, Note, Visit};
use super::values::{KnowledgeId, Solver, Var, Variable};
use crate::graph::{Flow, Graph, NodeId, RuleId, Strategy, timeout_target};
use crate::machine::{Command, Ending, Machine, Output, Position, Slice, Step};
use crate::rules::Fact;
use crate::value::Str;
use fortune::{Fortune, timeout};

/// All that the rest of a run depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Situation<'g> {
    /// One for each plan.
    pub(super) places: Vec<Place<'g>>,
    /// A variable that is not here is as open as an input.
    pub(super) known: BTreeMap<Var, KnowledgeId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place<'g> {
    pub(super) position: Position<'g>,
    pub(super) facts: Vec<Fact>,
}

/// The part of a workflow that a search is about.
#[derive(Default)]
pub(super) struct Extent {
    pub(super) slice: Option<Slice>,
    /// Steps whose failure matters to the question at hand.
    pub(super) fallible: FxHashSet<NodeId>,
}

pub(super) struct Played<'g> {
    /// The next situation, or how the run ends.
    pub(super) next: Result<Situation<'g>, Next>,
    pub(super) visits: Vec<Visit>,
    pub(super) notes: Vec<Note>,
    pub(super) is_guess: bool,
    pub(super) work: usize,
}

struct Play<'p, 'm, 'g> {
    model: &'m Model<'g>,
    extent: &'p Extent,
    solver: &'p mut Solver<'m>,
    choices: &'p mut Choices,
    known: BTreeMap<Var, KnowledgeId>,
    notes: Vec<Note>,
    is_guess: bool,
    work: usize,
    /// Whether rules that cannot be decided are guessed, and not tried on samples.
    prefers_guesses: Option<bool>,
    /// By node and condition, what was guessed, so that two versions guess alike.
    guessed: FxHashMap<(Str, String), Option<bool>>,
    /// Whether a rule's question timed out, once one has been asked.
    question_timed_out: Option<bool>,
}

/// What became of one version of the graph.
struct Side<'g> {
    next: Result<Place<'g>, Next>,
    steps: Vec<Step>,
    asked: Option<(NodeId, RuleId)>,
}

pub(super) fn play<'m, 'g>(
    model: &'m Model<'g>,
    extent: &Extent,
    solver: &mut Solver<'m>,
    choices: &mut Choices,
    situation: &Situation<'g>,
) -> Played<'g> {
    let play = Play {
        model,
        extent,
        solver,
        choices,
        known: situation.known.clone(),
        notes: Vec::new(),
        is_guess: false,
        work: situation.known.len() / 4 + situation.places[0].position.size(),
        prefers_guesses: None,
        guessed: FxHashMap::default(),
        question_timed_out: None,
    };
    play.round(&situation.places)
}

impl<'g> Play<'_, '_, 'g> {
    fn round(mut self, places: &[Place<'g>]) -> Played<'g> {
        let (model, position) = (self.model, &places[0].position);
        let (graph, is_layered) = (model.graph(), matches!(model.graph().flow, Flow::Layers(_)));
        let fortunes = self.fortunes(position);
        // Rules see what their node wrote; a router sees the state before its layer.
        if !is_layered {
            self.write_results(&fortunes, &[]);
        }
        let verdict = self.exact_verdict();
        let mut own = self.run(&model.plans[0], &places[0], &fortunes);
        let twin = model.plans.get(1).map(|plan| self.run(plan, &places[1], &fortunes));
        if is_layered {
            self.write_results(&fortunes, &own.steps);
        }
        if let Some((node, rule)) = own.asked.filter(|_| self.question_timed_out != Some(true)) {
            self.write_answer(node, rule);
        }
        let ran = fortunes.iter().filter(|(_, fortune)| *fortune != Fortune::Abandoned);
        let visits = ran.zip(std::mem::take(&mut own.steps)).map(|((node, _), step)| Visit {
            node: *node,
            rule: step.matching.iter().max().map(|best| best.rule.0).filter(|_| step.rule.is_some()),
            matching: step.matching,
            transition: step.transition,
            verdict: verdict.clone(),
        });
        let visits = visits.collect();
        let next = match twin {
            Some(twin) if own.asked.is_some() != twin.asked.is_some() => {
                // Only a rejection shows that one of them asks.
                let question = Giver { node: position.nodes[0], is_question: true };
                self.notes.push(Note::Fixture(question, "rejected".into()));
                Err(Next::Diverged)
            }
            Some(twin) => match (own.next, twin.next) {
                (Ok(own), Ok(twin)) if names(graph, &own) == names(model.plans[1].graph, &twin) => {
                    Ok(vec![own, twin])
                }
                (Err(own), Err(twin)) if own == twin => Err(own),
                _ => Err(Next::Diverged),
            },
            None => own.next.map(|own| vec![own]),
        };
        let next = next.map(|places| self.situation(places));
        let work = self.work + std::mem::take(&mut self.solver.work);
        Played { next, visits, notes: self.notes, is_guess: self.is_guess, work }
    }

    /// Has the machine of one version finish the round.
    fn run(&mut self, plan: &Plan<'g>, place: &Place<'g>, fortunes: &[(NodeId, Fortune)]) -> Side<'g> {
        let (graph, first) = (plan.graph, self.model.graph());
        let own_id = |id: NodeId| {
            if std::ptr::eq(graph, first) { Some(id) } else { graph.node_id(&first.nodes[id].id) }
        };
        let fortunes = fortunes.iter().filter_map(|(node, fortune)| Some((own_id(*node)?, *fortune)));
        let mut outcomes: Vec<_> =
            fortunes.filter_map(|(node, fortune)| Some((node, self.outcome(plan, node, fortune)?))).collect();
        outcomes.sort_by_key(|(node, _)| *node);
        let mut machine = self.machine(plan, place, &outcomes);
        let (mut steps, mut asked) = (machine.finish_round(outcomes), None);
        if let Command::Ask { node, rule } = *machine.command() {
            let target = graph.rules[rule].interrupt().and_then(timeout_target);
            let timed_out =
                *self.question_timed_out.get_or_insert_with(|| target.is_some() && self.choices.maybe());
            if timed_out {
                self.notes.extend(
                    first
                        .node_id(&graph.nodes[node].id)
                        .map(|node| Note::Fixture(Giver { node, is_question: true }, timeout())),
                );
            }
            let jump = target.filter(|_| timed_out).map(|target| target.text);
            steps.extend(machine.answer(Ok(Output { jump, ..Output::default() })));
            asked = Some((node, rule));
        }
        self.work += steps.iter().map(|step| step.skipped.len()).sum::<usize>();
        let has_failed = matches!(machine.command(), Command::End(Ending::Failed(_)));
        let next = machine
            .into_position()
            .map(|(position, facts)| Place { position, facts: facts.iter().cloned().collect() });
        Side { next: next.ok_or(if has_failed { Next::Failed } else { Next::Done }), steps, asked }
    }

    /// Forgets what no later condition reads.
    fn situation(&mut self, mut places: Vec<Place<'g>>) -> Situation<'g> {
        let Model { plans, variables, .. } = self.model;
        let mut known = std::mem::take(&mut self.known);
        known.retain(|var, _| {
            plans.iter().zip(&places).any(|(plan, at)| plan.liveness.is_live(*var, &at.position))
        });
        for (plan, Place { position, facts }) in plans.iter().zip(&mut places) {
            let var = |fact: &Fact| variables.find(&Variable::Facts(fact.name.clone()));
            facts.retain(|fact| var(fact).is_some_and(|var| plan.liveness.is_live(var, position)));
        }
        Situation { places, known }
    }
}

impl<'g> Situation<'g> {
    /// Where every run begins, or else how all of them end at once.
    pub(super) fn first(model: &Model<'g>, extent: &Extent) -> Result<Self, Next> {
        let start = |plan: &Plan<'g>| {
            Machine::first_position(plan.graph, extent.slice.clone())
                .map(|position| Place { position, facts: Vec::new() })
        };
        let places: Vec<_> = model.plans.iter().filter_map(start).collect();
        match &places[..] {
            [] => Err(Next::Done),
            [own, twin] if names(model.graph(), own) != names(model.plans[1].graph, twin) => {
                Err(Next::Diverged)
            }
            _ if places.len() < model.plans.len() => Err(Next::Diverged),
            _ => Ok(Self { places, known: BTreeMap::new() }),
        }
    }
}

/// The next round, in a form that two versions share.
fn names<'g>(graph: &'g Graph, place: &Place) -> (Vec<&'g str>, Strategy) {
    let mut names: Vec<_> = place.position.nodes.iter().map(|node| graph.nodes[*node].id.as_str()).collect();
    names.sort_unstable();
    (names, place.position.strategy())
}
