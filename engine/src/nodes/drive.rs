//! Does what a machine commands until its run ends.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use smol_str::format_smolstr;

use super::{Host, Site, execute, people};
use crate::graph::{Graph, NodeId, Strategy};
use crate::machine::{Command, Controls, Ending, Machine, Outcome, Round, Step, Stop};
use crate::value::{Map, Str};

#[derive(Clone, Debug)]
pub struct Finish {
    pub ending: Ending,
    pub state: Map,
}

/// One run of one graph: the outermost, or a subgraph's.
pub(super) struct Frame<'a> {
    pub(super) graph: &'a Graph,
    pub(super) host: &'a dyn Host,
    pub(super) parent: Option<&'a Site<'a>>,
    pub(super) started: Duration,
    controls: Controls,
    max_steps: Option<usize>,
}

/// A node that is done, with the steps of its subgraph if they had to be held back.
struct Done {
    node: NodeId,
    outcome: Outcome,
    ms: u64,
    nested: Vec<Step>,
}

pub async fn drive(graph: &Graph, state: Map, host: &dyn Host, controls: Controls) -> Finish {
    Frame { graph, host, parent: None, started: host.elapsed(), controls, max_steps: None }.run(state).await
}

pub(super) fn drive_child<'a>(
    site: &'a Site<'a>,
    graph: &'a Graph,
    state: Map,
    max_steps: Option<usize>,
) -> BoxFuture<'a, Finish> {
    let frame =
        Frame { graph, parent: Some(site), started: site.frame.host.elapsed(), max_steps, ..*site.frame };
    async move { frame.run(state).await }.boxed()
}

impl Frame<'_> {
    async fn run(&self, state: Map) -> Finish {
        let mut machine = Machine::start(self.graph, state, self.controls).governed();
        // What a rule's question holds up belongs to the step before it.
        let mut paused_ms = 0;
        let ending = loop {
            if self.parent.is_none()
                && let Err(why) = self.host.intervene(&mut machine)
            {
                break Ending::Failed(why);
            }
            match machine.command() {
                Command::End(ending) => break ending.clone(),
                Command::Run(_)
                    if let Some(limit) = self.max_steps.filter(|limit| machine.steps() >= *limit) =>
                {
                    break Ending::Failed(format!(
                        "it has taken {limit} steps; if that is meant, raise `max_steps`"
                    ));
                }
                Command::Run(round) => {
                    let done = self.round(&machine, round).await;
                    paused_ms = done.first().map_or(0, |done| done.ms);
                    self.finish(&mut machine, done);
                }
                &Command::Ask { node, rule } => {
                    let mut site = Site::new(self, &machine, node, &|_| {});
                    (site.interrupt, site.visit) = (Some(rule), site.visit.saturating_sub(1));
                    let outcome = people::ask(&site).await;
                    machine
                        .answer(outcome)
                        .into_iter()
                        .for_each(|step| self.emit(Step { ms: paused_ms, ..step }));
                }
            }
        };
        if let Some(parent) = self.parent.filter(|_| machine.is_stopped_by_pack()) {
            parent.note_stop();
        }
        Finish { ending, state: machine.into_state() }
    }

    async fn round(&self, machine: &Machine<'_>, round: &Round) -> Vec<Done> {
        self.host.wait(round.delay).await;
        let mut done = match (&round.nodes[..], round.strategy) {
            ([node], _) => return vec![self.node(machine, *node, &|step| self.pass_up(step)).await],
            (nodes, Strategy::All) => self.together(machine, nodes, usize::MAX).await,
            (nodes, Strategy::First(needed)) => self.race(machine, nodes, needed).await,
        };
        done.sort_by_key(|done| done.node);
        done
    }

    /// Who finishes first is up to the world, so the host remembers it like the result of an effect.
    async fn race(&self, machine: &Machine<'_>, nodes: &[NodeId], needed: usize) -> Vec<Done> {
        let within = self.parent.map(Site::key).unwrap_or_default();
        let key = format!("{within}/race@{}", machine.steps());
        let name = |node: NodeId| &self.graph.nodes[node].id.text;
        let recalled = self.host.recall_race(&key).unwrap_or_default();
        let finishers: Vec<_> = nodes.iter().copied().filter(|node| recalled.contains(name(*node))).collect();
        if finishers.len() >= needed {
            return self.together(machine, &finishers, usize::MAX).await;
        }
        let done = self.together(machine, nodes, needed).await;
        if done.iter().filter(|done| done.outcome.is_ok()).count() >= needed {
            let finishers = done.iter().filter(|done| !matches!(done.outcome, Err(Stop::Waiting(_))));
            self.host.remember_race(&key, finishers.map(|done| name(done.node).clone()).collect());
        }
        done
    }

    /// Runs nodes side by side until `needed` of them have succeeded.
    async fn together(&self, machine: &Machine<'_>, nodes: &[NodeId], mut needed: usize) -> Vec<Done> {
        let held_back = |node: NodeId| async move {
            let steps = Mutex::new(Vec::new());
            let hold = |step| steps.lock().unwrap_or_else(PoisonError::into_inner).push(step);
            let done = self.node(machine, node, &hold).await;
            Done { nested: steps.into_inner().unwrap_or_else(PoisonError::into_inner), ..done }
        };
        let width = self.graph.options.concurrency.unwrap_or(nodes.len());
        let mut running = stream::iter(nodes.to_vec()).map(held_back).buffer_unordered(width);
        let mut all = Vec::with_capacity(nodes.len());
        while needed > 0
            && let Some(done) = running.next().await
        {
            needed -= usize::from(done.outcome.is_ok());
            all.push(done);
        }
        all
    }

    async fn node(&self, machine: &Machine<'_>, node: NodeId, nested: &(dyn Fn(Step) + Sync)) -> Done {
        let site = Site::new(self, machine, node, nested);
        let mut outcome = match self.host.begin(&site) {
            Some(outcome) => outcome,
            None => execute(&site).await,
        };
        outcome.iter_mut().for_each(|output| self.host.amend(&site, output));
        let ms = self.host.elapsed().saturating_sub(site.started).as_millis() as u64;
        Done { node, outcome: site.metered(outcome), ms, nested: Vec::new() }
    }

    /// Gives the machine a round's outcomes, and emits each node's step after those of its subgraph.
    fn finish(&self, machine: &mut Machine, done: Vec<Done>) {
        if let Some(parent) = self.parent {
            done.iter().for_each(|done| parent.charge_inner(&done.outcome));
        }
        let (outcomes, extras): (Vec<_>, Vec<_>) = done
            .into_iter()
            .map(|done| ((done.node, done.outcome), (done.node, done.ms, done.nested)))
            .unzip();
        let mut steps = machine.finish_round(outcomes).into_iter().peekable();
        for (node, ms, nested) in extras {
            nested.into_iter().for_each(|step| self.pass_up(step));
            if let Some(step) = steps.next_if(|step| step.node == self.graph.nodes[node].id.text) {
                self.emit(Step { ms, ..step });
            }
        }
    }

    /// Gives a step of this graph its place in the whole run.
    fn emit(&self, mut step: Step) {
        if let Some(parent) = self.parent {
            step.depth = parent.lineage().count();
            let names = step.to.iter_mut().chain(step.skipped.iter_mut().map(|skip| &mut skip.node));
            names.chain([&mut step.node]).for_each(|name| *name = self.qualify(name));
        }
        self.pass_up(step);
    }

    fn pass_up(&self, step: Step) {
        match self.parent {
            Some(parent) => (parent.nested)(step),
            None => self.host.record(step),
        }
    }

    pub(super) fn qualify(&self, name: &Str) -> Str {
        self.parent.map_or_else(|| name.clone(), |parent| format_smolstr!("{}/{name}", parent.path()))
    }
}
