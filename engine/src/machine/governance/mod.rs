//! Governance packs at work.
//!
//! They are consulted twice a step: after the node, so that the graph's rules can route on what they
//! conclude, and after the routing, so that they can forbid where the run is about to go.

mod signals;
mod violation;

use std::collections::BTreeSet;
use std::time::Duration;

use indexmap::IndexSet;
pub use violation::Violation;

use super::{Activity, Command, Ending, Machine, Outcome, Step, Stop, Transition, Usage};
use crate::graph::NodeId;
use crate::rules::vocabulary::{AUDIT, EVIDENCE, RETRY, is_passing};
use crate::rules::{Fact, Inference};
use crate::value::{Map, Str};

/// What a governed machine keeps for its packs.
#[derive(Clone, Default)]
pub(super) struct Watch {
    /// The first state, which packs see with the first step.
    inputs: Map,
    spent: Usage,
    /// The tools that each node of this round called inside its subgraph.
    inner_tools: Vec<(NodeId, Vec<Str>)>,
    /// How often in a row the node that runs alone has failed in a way that can be tried again.
    failures: usize,
    /// Whether the `deffacts` are asserted.
    has_begun: bool,
    /// Whether a pack has ended the run.
    has_stopped: bool,
}

/// The rules that are consulted.
#[derive(Clone, Copy)]
enum Audience {
    All,
    ReadersOf(&'static str),
}

type Conclusions<'g> = Vec<(&'g Inference, Fact)>;

impl<'g> Machine<'g> {
    /// Puts a machine that has just started under the graph's packs.
    pub fn governed(mut self) -> Self {
        let packs = &self.graph.packs;
        let (false, Command::Run(round)) = (packs.is_empty(), &self.command) else { return self };
        let refusal =
            packs.fault().map(Str::to_string).or_else(|| self.clone().screen_inputs(round.nodes[0]).err());
        let watch =
            Watch { inputs: self.state().clone(), has_stopped: refusal.is_some(), ..Watch::default() };
        self.watch = Some(watch.into());
        if let Some(why) = refusal {
            self.command = Command::End(Ending::Failed(why));
        }
        self
    }

    pub fn is_stopped_by_pack(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.has_stopped)
    }

    /// Takes note of what a round's outcomes hold that its steps will not.
    pub(super) fn observe(&mut self, outcomes: &[(NodeId, Outcome)]) {
        let Some(watch) = &mut self.watch else { return };
        watch.inner_tools.clear();
        for (node, activity) in outcomes.iter().filter_map(|(node, it)| Some((node, Activity::of(it)?))) {
            watch.spent += activity.usage;
            watch.inner_tools.push((*node, activity.inner_tools.clone()));
        }
        watch.failures = match (outcomes, self.branches) {
            ([(_, Err(Stop::Failed(failure)))], None) if !failure.is_fatal => watch.failures + 1,
            _ => 0,
        };
    }

    /// Consults the packs on what `node` did. Fails if they stop the run.
    pub(super) fn govern_work(&mut self, node: NodeId, step: &mut Step) -> Result<(), String> {
        let Some(watch) = &self.watch else { return Ok(()) };
        let signals = self.work_signals(watch, node, step);
        self.consult(node, signals, Audience::All, step).map(drop)
    }

    /// Consults the packs on how each step ended, and lets them overrule the next command.
    pub(super) fn govern_exits(&mut self, steps: &mut [Step]) {
        for step in steps {
            let Some(watch) = self.watch.as_ref().filter(|watch| !watch.has_stopped) else { return };
            let Some(node) = self.graph.node_id(&step.node) else { continue };
            let signals = [self.work_signals(watch, node, step), self.exit_signals(watch, node, step)];
            let may_retry = watch.failures > 0;
            match self.consult(node, signals.concat(), Audience::All, step) {
                Ok(conclusions) if may_retry => self.retry_if_told(node, &conclusions, step),
                Ok(_) => {}
                Err(why) => {
                    let cause = step.note.take().filter(|_| step.transition == Transition::Fail);
                    let why = cause.map_or_else(|| why.clone(), |cause| format!("{cause}; {why}"));
                    step.to.clear();
                    self.command = Command::End(step.stop(Stop::fatal(why)));
                }
            }
        }
    }

    /// Lets the rules on evidence refuse an input before any node can send it anywhere.
    fn screen_inputs(mut self, first: NodeId) -> Result<(), String> {
        self.watch = Some(Box::default());
        let signals = signals::evidence(0, self.state()).collect();

        self.consult(first, signals, Audience::ReadersOf(EVIDENCE.name), &mut Step::default()).map(drop)
    }

    fn retry_if_told(&mut self, node: NodeId, conclusions: &Conclusions, step: &mut Step) {
        let Some((rule, retry)) = conclusions.iter().find(|(_, fact)| fact.name == RETRY.name) else {
            return;
        };
        let seconds = retry.slots.get("delay_seconds").and_then(|delay| delay.as_float());
        let delay = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        step.transition = Transition::Retry;
        (step.rule, step.to) = (Some(format!("{}/{}", rule.pack, rule.name).into()), vec![step.node.clone()]);
        self.command = self.enter(node, delay.unwrap_or_default());
    }

    fn consult(
        &mut self,
        node: NodeId,
        signals: Vec<Fact>,
        audience: Audience,
        step: &mut Step,
    ) -> Result<Conclusions<'g>, String> {
        let verdict = self.begin(step).and_then(|()| {
            let conclusions = self.conclude(node, signals, audience)?;
            self.keep(&conclusions, step).map(|()| conclusions)
        });
        self.watch.iter_mut().for_each(|watch| watch.has_stopped |= verdict.is_err());
        verdict
    }

    fn begin(&mut self, step: &mut Step) -> Result<(), String> {
        let rules = &self.graph.packs.rules;
        match self.watch.as_mut().is_some_and(|watch| std::mem::replace(&mut watch.has_begun, true)) {
            true => Ok(()),
            false => {
                rules.facts.iter().try_for_each(|it| self.memory.assert(rules.complete(it.clone()), step))
            }
        }
    }

    /// What the rules conclude from `signals`. The facts are left as they were.
    fn conclude(
        &mut self,
        node: NodeId,
        signals: Vec<Fact>,
        audience: Audience,
    ) -> Result<Conclusions<'g>, String> {
        let (ruleset, lasting) = (&self.graph.packs.rules, self.memory.facts.len());
        self.memory.facts.extend(signals.into_iter().map(|signal| ruleset.complete(signal)));
        let conclusions = self.settle(node, audience);
        self.memory.facts.truncate(lasting);
        conclusions
    }

    /// Fires rules until none has anything to add. A new fact wakes only the rules that look for it.
    fn settle(&mut self, node: NodeId, audience: Audience) -> Result<Conclusions<'g>, String> {
        let ruleset = &self.graph.packs.rules;
        let listeners: BTreeSet<usize> = match audience {
            Audience::All => (0..ruleset.rules.len()).collect(),
            Audience::ReadersOf(fact) => ruleset.readers(fact).iter().copied().collect(),
        };
        let (mut agenda, mut conclusions, mut work) = (listeners.clone(), Vec::new(), 0);
        while let Some(at) = agenda.pop_first() {
            let rule = &ruleset.rules[at];
            let facts =
                self.with_scope(node, |scope| ruleset.fire(rule, scope, &mut work)).map_err(|why| {
                    format!("the rule `{}` of the pack `{}` cannot be evaluated: {why}", rule.name, rule.pack)
                })?;
            for fact in facts.into_iter().filter(|fact| self.memory.facts.insert(fact.clone())) {
                let woken = ruleset.readers(&fact.name).iter().filter(|it| listeners.contains(it));
                agenda.extend(woken.chain([&at]));
                conclusions.push((rule, fact));
            }
        }
        Ok(conclusions)
    }

    /// Puts conclusions into the memory and the trace. Fails on a violation that halts.
    fn keep(&mut self, conclusions: &Conclusions, step: &mut Step) -> Result<(), String> {
        let audit = conclusions.iter().map(|(_, fact)| fact).filter(|fact| fact.name == AUDIT.name);
        let distinct: IndexSet<_> = step.audit.drain(..).chain(audit.cloned()).collect();
        step.audit.extend(distinct);
        for (rule, fact) in conclusions {
            if !is_passing(fact) {
                self.memory.assert(fact.clone(), step)?;
            }
            step.violations.extend(Violation::read(rule, fact));
        }
        step.violations.iter().find(|it| it.halts()).map_or(Ok(()), |halt| Err(halt.to_string()))
    }
}

#[cfg(test)]
mod tests;
