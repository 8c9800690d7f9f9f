//! The host of a real run.

mod effect;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;

use super::fork::Fork;
use super::ledger::{Ledger, Recall};
use super::redaction::marker;
use super::world::World;
use super::{Event, Observer};
use crate::machine::{Machine, Outcome, Output, Status, Step, Stop};
use crate::nodes::{Host, Request, Site};
use crate::store::{self, Effect, Settled, Usage};
use crate::value::{Str, Value};

/// How long pure steps may follow each other before signals and other runs get a turn.
const TURN: Duration = Duration::from_millis(10);

pub(super) struct Live<'a> {
    inner: Mutex<Inner<'a>>,
    world: Option<&'a World>,
    observer: Observer<'a>,
    repeats_cut_off: bool,
    began: Instant,
}

struct Inner<'a> {
    ledger: &'a mut Ledger,
    forks: Vec<Fork>,
    /// Why the journal could not be written. Nothing more is done once it is set.
    fault: Option<store::Error>,
    turn_began: Instant,
}

impl<'a> Live<'a> {
    pub(super) fn new(
        ledger: &'a mut Ledger,
        forks: Vec<Fork>,
        world: Option<&'a World>,
        observer: Observer<'a>,
        repeats_cut_off: bool,
    ) -> Self {
        let began = Instant::now();
        Self {
            inner: Mutex::new(Inner { ledger, forks, fault: None, turn_began: began }),
            world,
            observer,
            repeats_cut_off,
            began,
        }
    }

    pub(super) fn into_fault(self) -> Option<store::Error> {
        self.inner().fault.take()
    }

    pub(super) fn stop_request(&self) -> Option<Status> {
        let journal = &self.inner().ledger.journal;
        journal.store().stop_request(journal.run())
    }

    fn inner(&self) -> MutexGuard<'_, Inner<'a>> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write<T>(&self, write: impl FnOnce(&mut Ledger) -> store::Result<T>) -> Result<T, Stop> {
        let Inner { ledger, fault, .. } = &mut *self.inner();
        match fault {
            None => write(ledger).map_err(|error| Stop::fatal(fault.insert(error).to_string())),
            Some(error) => Err(Stop::fatal(error.to_string())),
        }
    }
}

impl Host for Live<'_> {
    fn begin(&self, site: &Site) -> Option<Outcome> {
        self.world.iter().for_each(|world| world.begin(site));
        let inner = self.inner();
        let broken = inner.fault.as_ref().map(|error| Err(Stop::fatal(error.to_string())));
        // What went to a redacted field was not stored, so a replay has only its marker to give.
        let withheld = || {
            inner
                .ledger
                .redaction
                .field_of(site.node)
                .filter(|_| self.world.is_none() && site.node.child.is_none())
        };
        broken
            .or_else(|| inner.forks.iter().rev().find_map(|fork| fork.outcome(site)))
            .or_else(|| withheld().map(|field| Ok(Value::from(marker(&field)).into())))
    }

    fn perform<'a>(
        &'a self,
        site: &'a Site,
        key: Str,
        request: Request,
    ) -> BoxFuture<'a, Result<Value, Stop>> {
        self.effect(site, key, request).boxed()
    }

    fn forget(&self, key: &str) -> bool {
        let ledger = &mut self.inner().ledger;
        ledger.before_failure.remove(key) && ledger.known.shift_remove(key).is_some()
    }

    fn record(&self, mut step: Step) {
        self.inner().forks.iter_mut().rev().for_each(|fork| fork.record(&mut step));
        let number = self.write(|ledger| {
            ledger.redaction.step(&mut step);
            ledger.journal.step(&step)
        });
        // A failure here stops the next node.
        if let Ok(Some(number)) = number {
            (self.observer)(Event::Step { number, step: &step });
        }
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    fn intervene(&self, machine: &mut Machine) -> Result<(), String> {
        self.inner().forks.iter_mut().try_for_each(|fork| fork.intervene(machine))
    }

    fn amend(&self, site: &Site, output: &mut Output) {
        let Inner { ledger, forks, .. } = &mut *self.inner();
        forks.iter().for_each(|fork| fork.amend(site, output));
        ledger.redaction.learn_output(site.node, &output.value);
    }

    fn wait(&self, delay: Duration) -> BoxFuture<'_, ()> {
        let mut inner = self.inner();
        if self.world.is_some() && !delay.is_zero() && !inner.ledger.journal.is_catching_up() {
            drop(inner);
            _ = self.write(|ledger| ledger.journal.commit());
            return tokio::time::sleep(delay).boxed();
        }
        if self.world.is_some() && inner.turn_began.elapsed() > TURN {
            inner.turn_began = Instant::now();
            return tokio::task::yield_now().boxed();
        }
        async {}.boxed()
    }

    fn recall_race(&self, key: &str) -> Option<Vec<Str>> {
        let Ok(Recall::Settled(Settled::Value { value, .. })) =
            self.write(|ledger| ledger.recall(&key.into(), &race()))
        else {
            let finishers = self.world?.recorded_race(key)?;
            self.remember_race(key, finishers.clone());
            return Some(finishers);
        };
        Some(value.as_list()?.iter().map(Value::to_text).collect())
    }

    fn remember_race(&self, key: &str, finishers: Vec<Str>) {
        let result = Some(Settled::Value { value: Value::list(finishers), usage: Usage::default() });
        _ = self.write(|ledger| ledger.note(&key.into(), Effect { request: race(), result }, None));
    }
}

/// A race is journalled like an effect with this request.
fn race() -> Value {
    Value::map([("kind", "race".into())])
}
