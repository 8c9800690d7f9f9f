//! A run in the hands of this process: begun, taken up again, or forked.

mod fork;
mod inputs;
mod reopen;
mod start;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use reopen::Reopened;
pub use start::{Setup, Start};

use super::ledger::Ledger;
use super::live::Live;
use super::world::World;
use super::{Error, Observer, Program, Reply, Result};
use crate::machine::{Controls, Status};
use crate::nodes::{Answer, drive};
use crate::store::{self, Journal, Run, STOPPED, Store};
use crate::value::{Map, Str, Value};

/// How often a run looks whether another process has asked it to stop.
const STOP_POLL: Duration = Duration::from_millis(250);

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

impl Report {
    pub fn stored(store: &Store, run: Run) -> store::Result<Self> {
        Ok(Self { state: store.memory(&run, run.steps)?.state, duration: run.duration(), run })
    }
}

impl Execution {
    /// The run as this process last saw it.
    pub fn record(&self) -> &Run {
        self.ledger.journal.run()
    }

    pub fn store(&self) -> &Arc<Store> {
        self.ledger.journal.store()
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
            self.program.graph.node_at(&pending.node).map_or(&*self.program.graph, |(graph, _)| graph);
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
        self.ledger.redaction.rewind();
        self.ledger.redaction.hide_keys(world.into_iter().flat_map(World::keys));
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
