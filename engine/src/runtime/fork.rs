//! A mutation, placed at a step of the run that is forked.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::mutation::{Mutation, facts};
use crate::graph::{Sink, Strategy};
use crate::machine::{Command, Machine, Outcome, Output, Step};
use crate::nodes::Site;
use crate::preview::{Fixtures, stand_in};
use crate::rules::Fact;
use crate::store::Run;
use crate::value::{Str, Value};

/// Places are counted in visits, which stay meaningful when a fork goes its own way.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Fork {
    mutation: Mutation,
    /// How many steps of the outermost graph come before it.
    after: usize,
    /// How often each node whose output is overridden has run before it.
    visits_before: BTreeMap<Str, usize>,
    /// Each answer, with the node that asks for it and how often that has run before.
    answers: Vec<(Str, usize, Value)>,
    #[serde(skip)]
    progress: Progress,
}

#[derive(Clone, Debug, Default)]
struct Progress {
    visits: FxHashMap<Str, usize>,
    has_intervened: bool,
    /// The changes to the memory, until a step takes them into the journal.
    changes: Option<Step>,
}

impl Fork {
    pub(super) fn new(
        mutation: Mutation,
        from_step: usize,
        parent: &Run,
        steps: &[Step],
    ) -> Result<Self, String> {
        let node_of = |number: usize| match steps.get(number) {
            Some(step) => Ok(&step.node),
            None => {
                let asking = parent.pending.as_ref().filter(|_| number == steps.len());
                asking.map(|pending| &pending.node).ok_or_else(|| {
                    format!("there is no step {number}: the run has {}, counted from 0", steps.len())
                })
            }
        };
        let visits =
            |node: &Str, before: usize| steps[..before].iter().filter(|step| step.node == *node).count();
        if from_step > 0 {
            node_of(from_step)?;
        }
        let answers = mutation.respond_payloads.iter().map(|(&number, payload)| {
            let node = node_of(number).map_err(|why| format!("`respond_payloads`: {why}"))?;
            Ok((node.clone(), visits(node, number), payload.clone()))
        });
        Ok(Self {
            after: steps[..from_step].iter().filter(|step| step.depth == 0).count(),
            visits_before: mutation
                .node_output_overrides
                .keys()
                .map(|node| (node.clone(), visits(node, from_step)))
                .collect(),
            answers: answers.collect::<Result<_, String>>()?,
            mutation,
            progress: Progress::default(),
        })
    }

    /// The nodes that are given an answer.
    pub(super) fn askers(&self) -> impl Iterator<Item = &Str> {
        self.answers.iter().map(|(node, ..)| node)
    }

    /// Changes the state and the facts, if the round that comes next holds the step to fork at.
    pub(super) fn intervene(&mut self, machine: &mut Machine) -> Result<(), String> {
        let Command::Run(round) = machine.command() else { return Ok(()) };
        let steps = if let Strategy::First(needed) = round.strategy { needed } else { round.nodes.len() };
        let is_due = machine.steps() + steps > self.after;
        if is_due && !std::mem::replace(&mut self.progress.has_intervened, true) {
            let Mutation { state_overrides, facts_assert, facts_retract, .. } = &self.mutation;
            let patterns = facts(facts_retract)?;
            let fitting =
                machine.facts().iter().filter(|fact| patterns.iter().any(|pattern| fits(fact, pattern)));
            self.progress.changes = Some(machine.overwrite(
                state_overrides,
                fitting.cloned().collect(),
                &facts(facts_assert)?,
            )?);
        }
        Ok(())
    }

    /// An override would mean nothing if the step at the fork wrote over it unread, so there it wins.
    pub(super) fn amend(&self, site: &Site, output: &mut Output) {
        if self.progress.changes.is_none() || site.parent().is_some() {
            return;
        }
        let is_read = |name: &Str| site.node.ports.reads.iter().any(|port| port.field.text == *name);
        for (name, value) in self.mutation.state_overrides.iter().filter(|(name, _)| !is_read(name)) {
            match (&site.node.sink, &mut output.value) {
                (Sink::Fields, Value::Map(fields)) => {
                    std::sync::Arc::make_mut(fields)
                        .entry(name.clone())
                        .and_modify(|given| *given = value.clone());
                }
                (Sink::Step(Some(path)), given) if path.field == *name && path.hops.is_empty() => {
                    *given = value.clone()
                }
                _ => {}
            }
        }
    }

    pub(super) fn outcome(&self, site: &Site) -> Option<Outcome> {
        let path = site.path();
        let visit = self.visits(&path).checked_sub(*self.visits_before.get(&path)?)?;
        Some(stand_in(site, Fixtures::from_values(&self.mutation.node_output_overrides).get(&path, visit)?))
    }

    pub(super) fn answer(&self, site: &Site) -> Option<Value> {
        let path = site.path();
        let is_here =
            |(node, visits, _): &&(Str, usize, Value)| *node == path && *visits == self.visits(&path);
        self.answers.iter().find(is_here).map(|(.., payload)| payload.clone())
    }

    /// Counts a finished step. The first after the fork carries the fork's changes before its own.
    pub(super) fn record(&mut self, step: &mut Step) {
        *self.progress.visits.entry(step.node.clone()).or_default() += 1;
        if let Some(mut changes) = self.progress.changes.take_if(|_| step.depth == 0) {
            changes.asserted.retain(|fact| !step.retracted.contains(fact));
            step.writes.splice(..0, changes.writes);
            step.retracted.splice(..0, changes.retracted);
            step.asserted.splice(..0, changes.asserted);
        }
    }

    fn visits(&self, path: &str) -> usize {
        self.progress.visits.get(path).copied().unwrap_or_default()
    }
}

fn fits(fact: &Fact, pattern: &Fact) -> bool {
    let mut slots = pattern.slots.as_map().into_iter().flatten();
    fact.name == pattern.name
        && slots.all(|(slot, value)| fact.slots.get(slot).is_some_and(|it| it.to_text() == value.to_text()))
}
