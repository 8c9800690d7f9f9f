//! Executes runs. One that executes has a thread, so that its commits hold up nobody; one that waits has only its row.

use std::collections::HashMap;
use std::future::{pending, ready};
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use futures::FutureExt;
use jiff::Timestamp;
use starpath_engine::runtime::world::{World, WorldOptions};
use starpath_engine::runtime::{Event, Execution, Program, Setup};
use starpath_engine::store::Run;
use starpath_engine::value::Map;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot, watch};
use tokio::time::timeout;

use super::graphs::side_effect;
use super::{Refusal, Server};
use crate::args::{inputs, recording};
use crate::follow::tail::{Entry, Position};
use crate::output;
use crate::output::log::{self, Encoder};

/// How long a server that is closing lets runs go on, so that calls under way are not paid for twice.
const GRACE: Duration = Duration::from_secs(3);
/// How long a caller waits for a slot. A run keeps its own for a moment after its last commit.
const QUEUEING: Duration = Duration::from_millis(250);
/// How often a journal that could not be written is tried again.
const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Runner {
    slots: Arc<Semaphore>,
    capacity: u32,
    is_closed: watch::Sender<bool>,
    /// The inputs of unfinished runs that have redacted fields, which the journal must not hold.
    secrets: Mutex<HashMap<String, Map>>,
    pub(super) routed_steps: AtomicU64,
}

/// The right to execute one run.
pub(super) type Slot = OwnedSemaphorePermit;

/// A run to execute. Without a world, only stored results serve it.
pub(super) struct Job {
    pub(super) execution: Execution,
    pub(super) world: Option<World>,
}

impl Job {
    pub(super) fn committed(mut self) -> Result<Self, Refusal> {
        self.execution.commit()?;
        Ok(self)
    }
}

impl Runner {
    pub(super) fn new(capacity: u32) -> Self {
        let slots = Arc::new(Semaphore::new(capacity as usize));
        Self {
            slots,
            capacity,
            is_closed: watch::Sender::new(false),
            secrets: Mutex::default(),
            routed_steps: 0.into(),
        }
    }

    pub(super) fn executing(&self) -> usize {
        self.capacity as usize - self.slots.available_permits()
    }

    pub(super) async fn slot(&self) -> Result<Slot, Refusal> {
        timeout(QUEUEING, self.next_slot()).await.map_err(|_| {
            let why =
                format!("the server is executing as many runs as --max-runs allows ({})", self.capacity);
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, why + "; nothing was stored, so try again")
        })
    }

    pub(super) async fn next_slot(&self) -> Slot {
        self.slots.clone().acquire_owned().await.expect("the slots are never closed")
    }

    /// Runs that do not finish in time stay stored as running, for the next server to take up.
    pub(super) async fn close(&self) {
        let mut idle = pin!(self.slots.acquire_many(self.capacity));
        if timeout(GRACE, &mut idle).await.is_err() {
            self.is_closed.send_replace(true);
            _ = timeout(GRACE, idle).await;
        }
    }

    pub(super) fn secrets(&self) -> MutexGuard<'_, HashMap<String, Map>> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Server {
    /// Gives the run as soon as `prepare` has stored it, and executes it meanwhile.
    pub(super) async fn launch(
        self: &Arc<Self>,
        slot: Slot,
        prepare: impl FnOnce(&Self) -> Result<Job, Refusal> + Send + 'static,
    ) -> Result<Run, Refusal> {
        let (server, (stored, outcome)) = (self.clone(), oneshot::channel());
        tokio::task::spawn_blocking(move || match prepare(&server) {
            Ok(job) => {
                _ = stored.send(Ok(job.execution.record().clone()));
                Handle::current().block_on(server.execute(job));
                drop(slot);
            }
            Err(refusal) => _ = stored.send(Err(refusal)),
        });
        outcome.await.map_err(Refusal::internal)?
    }

    /// Opens a stored run, without changing it yet. `params` gives its redacted inputs again.
    pub(super) fn reopen(&self, run: Run, params: Map) -> Result<Job, Refusal> {
        let mut known = self.runner.secrets().get(&run.run_id).cloned().unwrap_or_default();
        let reopened = Execution::reopen(self.store.clone(), run)?;
        known.retain(|name, _| reopened.missing.contains(name));
        known.extend(convert(reopened.program(), params)?);
        if let Some(name) = reopened.missing.iter().find(|name| !known.contains_key(*name)) {
            let why =
                format!("`{name}` is redacted, so it was not stored; give it again in `params`, or with -i");
            return Err(Refusal::unfit(why));
        }
        let mut execution = reopened.with(known.clone())?;
        if execution.record().parent_run_id.is_some() {
            self.admit_repeat(&execution.program)?;
        }
        execution.setup.is_served = true;
        let world = self.world(&execution.program, &mut execution.setup)?;
        if !known.is_empty() {
            self.runner.secrets().insert(execution.record().run_id.clone(), known);
        }
        Ok(Job { execution, world: Some(world) })
    }

    /// The world of a run with this `setup`, which it then describes.
    pub(super) fn world(&self, program: &Program, setup: &mut Setup) -> Result<World, Refusal> {
        self.config.policy.admit(&program.graph).map_err(Refusal::forbidden)?;
        let world = self
            .config
            .world
            .unattended(program, WorldOptions::stored(&setup.world))
            .map_err(Refusal::forbidden)?;
        world.describe(&program.graph, setup);
        Ok(world)
    }

    /// Fails unless what `program` does outside itself may be done a second time.
    pub(super) fn admit_repeat(&self, program: &Program) -> Result<(), Refusal> {
        match side_effect(&program.graph).filter(|_| !self.config.policy.repeats_side_effects) {
            None => Ok(()),
            Some(node) => Err(Refusal::forbidden(format!(
                "`{}` could repeat a side effect, which needs a server started with --allow-side-effects",
                node.id
            ))),
        }
    }

    async fn execute(&self, Job { mut execution, world }: Job) {
        let (run_id, step) = (execution.record().run_id.clone(), AtomicUsize::new(execution.record().steps));
        let observer = |event: Event| self.observe(&run_id, &step, event);
        let mut is_closed = self.runner.is_closed.subscribe();
        let ended = tokio::select! {
            biased;
            _ = is_closed.wait_for(|is_closed| *is_closed) => return,
            ended = AssertUnwindSafe(execution.run(world.as_ref(), &observer, pending())).catch_unwind() => ended,
        };
        // Unless it is let go of, it is listed as running for as long as this server lives.
        match ended {
            Ok(Ok(report)) => {
                self.config.audit.event(|| log::ending(&report));
                let wanted = world.as_ref().and_then(|world| world.options.record.as_ref());
                recording::save(wanted, &self.reader, &report.run).unwrap_or_else(output::warn);
            }
            Ok(Err(error)) => {
                output::warn(format_args!("the run `{run_id}` is cut off: {error}"));
                while execution.release().is_err() {
                    tokio::time::sleep(RETRY).await;
                }
            }
            Err(_panic) => _ = execution.run(None, &observer, ready(())).await,
        }
        if execution.record().is_over() {
            self.runner.secrets().remove(&run_id);
        }
        self.feeds.ring(&run_id);
    }

    /// `under_way` is the number of the step that the run is in.
    fn observe(&self, run_id: &str, under_way: &AtomicUsize, event: Event) {
        if let Event::Step { number, step } = event {
            under_way.store(number + 1, Ordering::Relaxed);
            self.runner.routed_steps.fetch_add(step.rule.is_some().into(), Ordering::Relaxed);
            return self.config.audit.event(|| log::transition(run_id, number, step));
        }
        let step = under_way.load(Ordering::Relaxed);
        let json = Encoder::at(run_id, step).event(event);
        if !matches!(event, Event::Text { .. }) {
            self.config.audit.event(|| json.clone());
        }
        self.feeds.push(run_id, Entry::new(run_id, Position::at(step, Timestamp::now()), json));
    }
}

pub(super) fn convert(program: &Program, params: Map) -> Result<Map, Refusal> {
    inputs::convert(&program.graph.state, params).map_err(Refusal::unfit)
}
