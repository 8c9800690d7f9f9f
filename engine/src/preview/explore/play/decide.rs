//! Settles the values that the rules of a round read, so that the machine can evaluate them.

use super::{Place, Play};
use crate::graph::{NodeId, RuleId};
use crate::machine::{Machine, Outcome, Supposition};
use crate::preview::explore::model::{Plan, Reading};
use crate::preview::explore::paths::Note;
use crate::preview::explore::values::{KnowledgeId, ProbeId, Source, Var, Variable};
use crate::rules::{Facts, Scope};
use crate::value::Map;

/// Of the variables that a rule relates, this many take several values, and the others one.
const VARIED: usize = 2;

/// What the machine is given.
struct Setup {
    state: Map,
    facts: Facts,
    supposition: Supposition,
}

impl<'g> Play<'_, '_, 'g> {
    pub(super) fn machine(
        &mut self,
        plan: &Plan<'g>,
        place: &Place<'g>,
        outcomes: &[(NodeId, Outcome)],
    ) -> Machine<'g> {
        let supposition = Supposition { slice: self.extent.slice.clone(), ..Supposition::default() };
        let mut setup =
            Setup { state: Map::default(), facts: place.facts.iter().cloned().collect(), supposition };
        for (index, (node, outcome)) in outcomes.iter().enumerate() {
            if outcome.as_ref().is_ok_and(|output| output.jump.is_none()) {
                self.choices.focus(index);
                self.prepare_rules(plan, *node, &mut setup);
            }
        }
        Machine::resume(plan.graph, place.position.clone(), setup.state, setup.facts, setup.supposition)
    }

    fn prepare_rules(&mut self, plan: &Plan, node: NodeId, setup: &mut Setup) {
        // Forking on a rule that the machine will not try would only multiply the plays.
        let (mut last_ordered, mut is_order_settled, mut has_guessed_route) = (None, false, false);
        for id in plan.graph.rules_at(node) {
            let (rule, reading) = (&plan.graph.rules[id], &plan.readings[id]);
            self.work += 1;
            if rule.is_ordered && !reading.vars.is_empty() {
                is_order_settled =
                    is_order_settled || last_ordered.is_some_and(|it| holds(plan, node, it, setup));
            }
            if rule.is_ordered && is_order_settled {
                continue;
            }
            last_ordered = if rule.is_ordered { Some(id) } else { last_ordered };
            // Only one route can win, so one is enough to guess at.
            let may_match = rule.precedence().is_none() || !has_guessed_route;
            let guess = if self.model.plans.len() == 1 {
                self.settle(reading, may_match)
            } else {
                let key = (plan.graph.nodes[node].id.text.clone(), rule.when.to_clips());
                let guess =
                    self.guessed.get(&key).copied().unwrap_or_else(|| self.settle(reading, may_match));
                self.guessed.insert(key, guess);
                guess
            };
            has_guessed_route |= guess == Some(true) && rule.precedence().is_some();
            setup.supposition.guesses.extend(guess.map(|matches| (id, matches)));
            reading.vars.iter().for_each(|var| self.show(plan, *var, setup));
        }
    }

    /// Forks on all that a rule reads. Where that cannot be done, gives a guess of whether it matches.
    fn settle(&mut self, reading: &Reading, may_match: bool) -> Option<bool> {
        let probes = &self.model.probes;
        let is_undecidable = reading.is_obscure
            || reading.entangled.iter().any(|probe| self.open(probes[*probe].var).is_some());
        let is_settled = !(is_undecidable
            && *self.prefers_guesses.get_or_insert_with(|| self.choices.maybe()))
            && reading.probes.iter().all(|probe| self.fork(*probe));
        if !is_settled {
            self.is_guess = true;
            return Some(may_match && self.choices.maybe());
        }
        for (index, probe) in reading.entangled.iter().enumerate() {
            let Some(known) = self.open(probes[*probe].var) else { continue };
            let mut samples = self.solver.samples(known, *probe);
            let sample =
                samples.swap_remove(if index < VARIED { self.choices.pick(samples.len()) } else { 0 });
            let exact = self.solver.exactly(sample);
            self.learn(probes[*probe].var, known, exact);
        }
        None
    }

    /// Takes one of the ways in which `probe` can come out, or else the way for which there is no example.
    fn fork(&mut self, probe: ProbeId) -> bool {
        let var = self.model.probes[probe].var;
        let Some(known) = self.open(var) else { return true };
        let split = self.solver.split(known, probe);
        let case = split.cases.get(self.choices.pick(split.cases.len() + usize::from(split.is_in_doubt)));
        case.inspect(|case| self.learn(var, known, **case)).is_some()
    }

    fn learn(&mut self, var: Var, before: KnowledgeId, after: KnowledgeId) {
        self.notes.push(Note::Is(var, self.solver.get(after).example.clone()));
        self.is_guess |=
            self.solver.get(before).domain.is_some_and(|domain| domain.source == Source::Template);
        if after != before {
            self.known.insert(var, after);
        }
    }

    /// What is known of `var`, unless that is its very value.
    fn open(&mut self, var: Var) -> Option<KnowledgeId> {
        Some(self.knowledge(var)).filter(|known| self.solver.get(*known).domain.is_some())
    }

    fn show(&mut self, plan: &Plan, var: Var, setup: &mut Setup) {
        match self.model.variables.get(var) {
            // This fails only under a value that has no parts, where the rule fails as well.
            Variable::Value(path) => _ = path.set(&mut setup.state, self.example(var)),
            Variable::Visits(node) => {
                let count = self.example(var).as_int().unwrap_or_default() as u32;
                setup.supposition.visits.extend(plan.graph.node_id(node).map(|node| (node, count)));
            }
            Variable::Facts(_) => {}
        }
    }
}

fn holds(plan: &Plan, node: NodeId, rule: RuleId, Setup { state, facts, supposition }: &Setup) -> bool {
    let graph = plan.graph;
    let visits = &|name: &str| graph.node_id(name).map_or(0, |node| supposition.visits(node));
    let scope = Scope {
        node: &graph.nodes[node].id.text,
        step: 0,
        state,
        mirrors: graph.state.mirrors(),
        facts,
        visits,
    };
    supposition.guess(rule).unwrap_or_else(|| matches!(graph.rules[rule].when.evaluate(&scope), Ok(Some(_))))
}
