//! A run in the hands of this process: begun, taken up again, or forked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::fork::Fork;
use super::ledger::Ledger;
use super::live::Live;
use super::mutation::node_at;
use super::redaction::{Redaction, has_marker};
use super::world::World;
use super::{Error, Mutation, Observer, Program, Reply, Result};
use crate::machine::{Controls, Status};
use crate::nodes::{Answer, drive};
use crate::sources::Disk;
use crate::store::{self, Effect, Journal, NewRun, Run, STOPPED, Settled, Store};
use crate::value::{Map, Str, Value};

/// How often a run looks whether another process has asked it to stop.
const STOP_POLL: Duration = Duration::from_millis(250);

pub struct Start {
    pub id: String,
    pub state: Map,
    pub setup: Setup,
    /// Keys that the environment does not hold, which must not be stored either.
    pub keys: Vec<String>,
}

/// How a run was started. Its JSON is part of the journal's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub max_visits: u32,
    /// The fields that were given as inputs.
    pub inputs: Vec<Str>,
    /// The options of its world, and the providers that those led to.
    pub world: Value,
    pub providers: Vec<Str>,
    /// Whether a server executed it last, so that the next one carries it on if that one dies.
    pub is_served: bool,
    /// Tells a request that repeats its start from another with the same idempotency key.
    pub params_digest: Option<String>,
    /// The fields whose first values were stored with markers, and whether its files were.
    masked_fields: Vec<Str>,
    has_masked_sources: bool,
    /// Those of the runs that it descends from, then its own.
    forks: Vec<Fork>,
}

/// How an execution ended. Its state has markers in place of secrets.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub run: Run,
    pub state: Map,
    pub duration: Duration,
}

pub struct Execution {
    pub program: Program,
    pub setup: Setup,
    /// Whether a call with side effects that was cut off is made again.
    pub repeats_cut_off: bool,
    pub(super) explains: bool,
    initial: Map,
    ledger: Ledger,
}

/// A stored run, which can go on once its redacted inputs are given again.
pub struct Reopened {
    execution: Execution,
    pub missing: Vec<Str>,
}

impl Start {
    pub fn new(state: Map, inputs: &Map, max_visits: u32) -> Self {
        let setup = Setup { max_visits, inputs: inputs.keys().cloned().collect(), ..Setup::default() };
        Self { id: uuid::Uuid::new_v4().to_string(), state, setup, keys: Vec::new() }
    }
}

impl Report {
    pub fn stored(store: &Store, run: Run) -> store::Result<Self> {
        Ok(Self { state: store.memory(&run, run.steps)?.state, duration: run.duration(), run })
    }
}

impl Setup {
    pub fn of(run: &Run) -> store::Result<Self> {
        Ok(run.setup.deserialize_into()?)
    }
}

impl Execution {
    /// Nothing is stored until it runs, or is [committed](Self::commit).
    pub fn start(store: Arc<Store>, program: Program, start: Start) -> Result<Self> {
        let graph_hash = program.graph.hash();
        Self::begin(store, program, start, graph_hash, None)
    }

    fn begin(
        store: Arc<Store>,
        program: Program,
        start: Start,
        graph_hash: String,
        parent: Option<String>,
    ) -> Result<Self> {
        let (Start { id, state, mut setup, keys }, graph) = (start, &program.graph);
        let mut redaction = Redaction::new(graph);
        keys.iter().for_each(|key| redaction.hide_key("key", key));
        state.iter().for_each(|(name, value)| redaction.learn(name, value));
        let (masked, masked_sources) = (redaction.state(&state), redaction.sources(graph, &program.sources));
        setup.masked_fields.extend(
            masked.iter().filter(|(name, value)| state[*name] != **value).map(|(name, _)| name.clone()),
        );
        setup.has_masked_sources |= masked_sources.is_some();
        let run = NewRun {
            id,
            graph: graph.name.to_string(),
            path: graph.source.path.clone(),
            graph_hash,
            sources: masked_sources.unwrap_or_else(|| program.sources.clone()),
            parent,
            setup: redaction.value(&Value::from_serialize(&setup)),
            state: masked,
        };
        let ledger = Ledger::new(Journal::start(store, run)?, redaction);
        Ok(Self { program, setup, repeats_cut_off: false, explains: false, initial: state, ledger })
    }

    /// A new run in `target` that takes the results of `parent` for as long as it asks for the same things.
    pub fn fork(
        store: &Store,
        parent: &Run,
        target: Arc<Store>,
        program: Program,
        from_step: usize,
        mutation: Mutation,
    ) -> Result<Self> {
        let (mut setup, stored, effects) =
            (Setup::of(parent)?, store.memory(parent, 0)?.state, store.effects(parent)?);
        let graph = &program.graph;
        mutation.check(graph).map_err(Error::Unfit)?;
        // An edited graph has its own defaults.
        let own_hash = graph.hash();
        let is_edited = own_hash != Program::stored(store, parent)?.graph.hash();
        let is_kept = |name: &Str| setup.inputs.contains(name) || setup.masked_fields.contains(name);
        let state = match is_edited {
            true => graph
                .state
                .initial(&stored.into_iter().filter(|(name, _)| is_kept(name)).collect())
                .map_err(Error::Unfit)?,
            false => stored,
        };
        let graph_hash = mutation.derived_hash(if is_edited { &own_hash } else { &parent.graph_hash });
        let program = match &mutation.rule_pack_version {
            Some(version) => program
                .with_pack_version(version)
                .map_err(|why| Error::Unfit(format!("`rule_pack_version`: {why}")))?,
            None => program,
        };
        let fork = Fork::new(mutation, from_step, parent, &store.steps(parent, 0..parent.steps)?)
            .map_err(Error::Unfit)?;
        let asks =
            |node: &Str| effects.iter().any(|(key, effect)| is_question(effect) && path_of(key) == *node);
        if let Some(node) = fork.askers().find(|node| !asks(node)) {
            return Err(Error::Unfit(format!(
                "`respond_payloads`: that step is `{node}`, which asked nothing"
            )));
        }
        setup.forks.push(fork);
        let start = Start { id: format!("cf-{}", uuid::Uuid::new_v4()), state, setup, keys: Vec::new() };
        let mut execution = Self::begin(target, program, start, graph_hash, Some(parent.run_id.clone()))?;
        execution.ledger.inherited = effects;
        Ok(execution)
    }

    /// Takes up a stored run, from the graph that was stored with it. Nothing changes until it runs.
    pub fn reopen(store: Arc<Store>, run: Run) -> Result<Reopened> {
        let (mut program, setup) = (Program::stored(&store, &run)?, Setup::of(&run)?);
        // Secrets in a graph's own files are taken from those files, if they are as they were.
        if setup.has_masked_sources {
            let on_disk = Program::load(&Disk::new(program.sources.working_dir.clone()), &run.path);
            program = on_disk.ok().filter(|it| it.graph.hash() == run.graph_hash).unwrap_or(program);
        }
        let (mut initial, mut known) = (store.memory(&run, 0)?.state, store.effects(&run)?);
        if run.status == Status::Failed {
            forget_last_failures(&mut known);
        }
        let (redaction, mut missing) = (Redaction::new(&program.graph), Vec::new());
        let defaults = program.graph.state.initial(&Map::default()).unwrap_or_default();
        for name in &setup.masked_fields {
            let default = defaults.get(name).filter(|_| !setup.inputs.contains(name)).cloned();
            let as_input =
                || initial.get(name).filter(|_| !redaction.has_fields()).map(|it| redaction.restore(it));
            match default.or_else(as_input).filter(|value| !has_marker(value)) {
                Some(value) => _ = initial.insert(name.clone(), value),
                None => missing.push(name.clone()),
            }
        }
        let ledger = Ledger { known, ..Ledger::new(Journal::of(store, run), redaction) };
        Ok(Reopened {
            execution: Self { program, setup, repeats_cut_off: false, explains: false, initial, ledger },
            missing,
        })
    }

    /// The run as this process last saw it.
    pub fn record(&self) -> &Run {
        self.ledger.journal.run()
    }

    pub fn store(&self) -> &Arc<Store> {
        self.ledger.journal.store()
    }

    /// Whether some of its first state is not in the journal.
    pub fn has_redacted_inputs(&self) -> bool {
        !self.setup.masked_fields.is_empty()
    }

    /// Makes the run ours, and stores it as running.
    pub fn commit(&mut self) -> Result<()> {
        self.claim()?;
        Ok(self.ledger.journal.commit()?)
    }

    /// Stores how the last execution ended, if the journal could not be written then.
    pub fn release(&mut self) -> Result<()> {
        Ok(self.ledger.journal.release()?)
    }

    fn claim(&mut self) -> store::Result<()> {
        let Ledger { journal, redaction, .. } = &mut self.ledger;
        journal.set_setup(redaction.value(&Value::from_serialize(&self.setup)));
        journal.claim()
    }

    /// Takes in what other processes have done with the run.
    pub fn refresh(&mut self) -> Result<()> {
        let store = self.store().clone();
        let run = store.run(&self.record().run_id)?;
        let mut stored = store.effects(&run)?;
        stored.retain(|key, _| self.ledger.known.get(key).is_none_or(|known| known.result.is_none()));
        self.ledger.known.extend(stored);
        self.ledger.journal = Journal::of(store, run);
        Ok(())
    }

    /// Checks `reply`, and stores it as the answer to the pending question.
    pub fn answer(&mut self, reply: Reply, actor: Option<Str>) -> Result<()> {
        let run = self.record();
        let pending = run.pending.clone().ok_or(Error::NotWaiting(run.status))?;
        if let Some(deadline) = run.deadline.filter(|_| run.is_overdue()) {
            return Err(Error::Unfit(format!(
                "the question timed out at {deadline:.0}; resume the run to carry it on"
            )));
        }
        let asker =
            node_at(&self.program.graph, &pending.node).map_or(&*self.program.graph, |(graph, _)| graph);
        let answer = reply.check(&pending.question, &asker.state).map_err(Error::Unfit)?;
        self.claim()?;
        Ok(self.ledger.answer(&pending, &Answer { actor, ..answer })?)
    }

    /// Executes the run until it ends or waits, or `interrupt` resolves. Without a world, only stored results serve.
    pub async fn run(
        &mut self,
        world: Option<&World>,
        observer: Observer<'_>,
        interrupt: impl Future<Output = ()>,
    ) -> Result<Report> {
        let overdue = self.record().pending.clone().filter(|_| self.record().is_overdue());
        self.claim()?;
        if let Some(pending) = overdue.filter(|pending| !self.ledger.is_settled(&pending.key)) {
            self.ledger.answer(&pending, &Answer { timed_out: true, ..Answer::default() })?;
        }
        let (began, controls) =
            (Instant::now(), Controls { max_visits: self.setup.max_visits, explain: self.explains });
        let host =
            Live::new(&mut self.ledger, self.setup.forks.clone(), world, observer, self.repeats_cut_off);
        let asked_to_stop = async {
            loop {
                tokio::time::sleep(STOP_POLL).await;
                if let Some(status) = host.stop_request() {
                    break status;
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            () = interrupt => Err(Status::Interrupted),
            finish = drive(&self.program.graph, self.initial.clone(), &host, controls) => Ok(finish),
            status = asked_to_stop, if world.is_some() => Err(status),
        };
        let broken = host.into_fault();
        let Ledger { journal, redaction, .. } = &mut self.ledger;
        match (broken, outcome) {
            (Some(error), _) => {
                _ = journal.abandon(Status::Interrupted, &error.to_string());
                return Err(error.into());
            }
            (None, Ok(finish)) => journal.finish(&redaction.ending(finish.ending))?,
            (None, Err(status)) => journal.abandon(status, STOPPED)?,
        }
        Ok(Report {
            run: journal.run().clone(),
            state: journal.memory().state.clone(),
            duration: began.elapsed(),
        })
    }
}

impl Reopened {
    pub fn program(&self) -> &Program {
        &self.execution.program
    }

    /// `inputs` must give the missing fields, and no others.
    pub fn with(self, inputs: Map) -> Result<Execution> {
        let Self { mut execution, missing } = self;
        if let Some(name) = missing.iter().find(|name| !inputs.contains_key(*name)) {
            return Err(Error::Unfit(format!(
                "`{name}` is redacted, so it was not stored; give it again with `-i {name}=VALUE`"
            )));
        }
        for (name, value) in inputs {
            if !execution.setup.masked_fields.contains(&name) {
                return Err(Error::Unfit(format!(
                    "`{name}` was stored with the run; to change it, fork the run with `replay --mutation`"
                )));
            }
            execution.initial.insert(name, value);
        }
        execution.initial.iter().for_each(|(name, value)| execution.ledger.redaction.learn(name, value));
        Ok(execution)
    }
}

/// A failure that its node went on from, as a tool loop does, stays: later requests hold it.
fn forget_last_failures(effects: &mut IndexMap<Str, Effect>) {
    let mut last = rustc_hash::FxHashMap::<Str, u32>::default();
    let split = |key: &Str| {
        key.rsplit_once(':').and_then(|(site, ordinal)| Some((Str::from(site), ordinal.parse::<u32>().ok()?)))
    };
    for (site, ordinal) in effects.keys().filter_map(split) {
        last.entry(site).and_modify(|last| *last = ordinal.max(*last)).or_insert(ordinal);
    }
    effects.retain(|key, effect| {
        !matches!(effect.result, Some(Settled::Failure { .. }))
            || split(key).is_some_and(|(site, ordinal)| ordinal < last[&site])
    });
}

pub(super) fn is_question(effect: &Effect) -> bool {
    effect.request.get("kind").and_then(Value::as_str) == Some("question")
}

/// `parent/child`, for the key `parent#0/child#2:0`.
pub(super) fn path_of(key: &str) -> String {
    key.split('/')
        .map(|site| site.rsplit_once('#').map_or(site, |(node, _)| node))
        .collect::<Vec<_>>()
        .join("/")
}
