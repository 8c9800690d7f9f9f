//! The host of a real run: it serves what the ledger knows, and has the world perform the rest.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;

use super::fork::Fork;
use super::ledger::{Ledger, Recall};
use super::redaction::marker;
use super::world::{Call, World};
use super::{Event, Observer, Reply};
use crate::machine::{Machine, Outcome, Output, Pending, Question, Status, Step, Stop};
use crate::nodes::{Answer, Host, Request, Site};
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

    fn commit(
        &self,
        key: &Str,
        request: &Value,
        result: Option<Settled>,
        field: Option<&str>,
    ) -> Result<(), Stop> {
        self.write(|ledger| {
            ledger
                .note(key, Effect { request: request.clone(), result }, field)
                .and_then(|()| ledger.journal.commit())
        })
    }

    /// The redacted field that all results at `site` end up in, if one does.
    fn redacted_field(&self, site: &Site) -> Option<String> {
        let inner = self.inner();
        site.lineage().find_map(|site| inner.ledger.redaction.field_of(site.node))
    }

    /// Tells the observer of what the world does, without the secrets in it.
    fn tell(&self, event: Event, is_secret: bool) {
        let text = |text| self.inner().ledger.redaction.text(text);
        let value = |value| self.inner().ledger.redaction.value(value);
        match event {
            Event::Text { .. } if is_secret => {}
            Event::ToolResult { path, tool, result: Ok(_) } if is_secret => {
                (self.observer)(Event::ToolResult { path, tool, result: Ok(&Value::Null) })
            }
            Event::Text { path, text: piece } => (self.observer)(Event::Text { path, text: &text(piece) }),
            Event::Notice { path, message } => {
                (self.observer)(Event::Notice { path, message: &text(message) })
            }
            Event::ToolCall { path, tool, arguments } => {
                (self.observer)(Event::ToolCall { path, tool, arguments: &value(arguments) })
            }
            Event::ToolResult { path, tool, result } => {
                let result = result.map(value).map_err(text);
                (self.observer)(Event::ToolResult {
                    path,
                    tool,
                    result: result.as_ref().map_err(AsRef::as_ref),
                });
            }
            Event::Step { .. } | Event::Reply { .. } => (self.observer)(event),
        }
    }

    async fn effect(&self, site: &Site<'_>, key: Str, request: Request) -> Result<Value, Stop> {
        let stored = self.inner().ledger.redaction.request(Value::from_serialize(&request));
        if let Request::Question(question) = &request
            && let Some(answer) =
                self.forked_answer(site, question)?.or_else(|| self.world?.recorded_answer(site, &stored))
        {
            let result = Some(Settled::Value { value: answer.clone(), usage: Usage::default() });
            return self.commit(&key, &stored, result, None).map(|()| answer);
        }
        let settled = match (self.write(|ledger| ledger.recall(&key, &stored))?, request, self.world) {
            (Recall::Settled(settled), ..) | (Recall::Masked(settled), _, None) => settled,
            (recall, Request::Question(question), _) => {
                let pending = Pending { node: site.path(), key, question };
                if !matches!(recall, Recall::CutOff) {
                    self.ask(site, &pending, stored).await?;
                }
                return Err(Stop::Waiting(pending.into()));
            }
            (.., None) => {
                return Err(Stop::fatal(
                    "the journal has no result for this request; pass --live to make the call",
                ));
            }
            (Recall::CutOff | Recall::Masked(_), request, _)
                if request.has_side_effects() && !self.repeats_cut_off =>
            {
                let call = if let Request::Tool { name, .. } = &request {
                    format!("`{name}`")
                } else {
                    "Python".to_owned()
                };
                return Err(Stop::fatal(format!(
                    "its call to {call} may have taken effect, but has no stored result; to make it again, resume with --repeat"
                )));
            }
            (_, request, Some(world)) => self.perform_in(world, site, &key, &request, &stored).await?,
        };
        match settled {
            Settled::Value { value, usage } | Settled::Masked { value, usage } => {
                site.charge(usage);
                Ok(value)
            }
            Settled::Failure { message, is_fatal: true } => Err(Stop::fatal(message)),
            Settled::Failure { message, .. } => Err(message.into()),
        }
    }

    fn forked_answer(&self, site: &Site, question: &Question) -> Result<Option<Value>, String> {
        let payload = self.inner().forks.iter().rev().find_map(|fork| fork.answer(site));
        let answer =
            payload.map(|payload| Reply::Json(payload).check(question, &site.graph.state)).transpose()?;
        Ok(answer
            .map(|answer| Value::from_serialize(&Answer { actor: Some("counterfactual".into()), ..answer })))
    }

    /// Notes that a question is open, and announces it. It stays open whatever comes of that.
    async fn ask(&self, site: &Site<'_>, pending: &Pending, request: Value) -> Result<(), Stop> {
        self.write(|ledger| ledger.note(&pending.key, Effect { request, result: None }, None))?;
        let Some(world) = self.world else { return Ok(()) };
        if let Err(why) = self.calling(site, async |call| world.announce(call, pending).await).await {
            self.tell(
                Event::Notice { path: &pending.node, message: &format!("could not notify: {why}") },
                false,
            );
        }
        Ok(())
    }

    async fn perform_in(
        &self,
        world: &World,
        site: &Site<'_>,
        key: &Str,
        request: &Request,
        stored: &Value,
    ) -> Result<Settled, Stop> {
        let (path, field) = (&site.path(), self.redacted_field(site));
        self.write(|ledger| {
            ledger.note(key, Effect { request: stored.clone(), result: None }, None)?;
            // A call that changes nothing is made again if it was cut off, whether or not its start is known.
            if request.has_side_effects() {
                ledger.journal.commit()
            } else {
                ledger.journal.commit_unsynced()
            }
        })?;
        if let Request::Tool { name, arguments } = request {
            self.tell(Event::ToolCall { path, tool: name, arguments: &arguments.clone().into() }, false);
        }
        let result = match self.calling(site, async |call| world.perform(call, request, stored).await).await {
            Ok(performed) => Ok(performed),
            Err(Stop::Failed(failure)) => Err(failure),
            Err(other) => return Err(other),
        };
        let settled = match &result {
            Ok(performed) => Settled::Value { value: performed.value.clone(), usage: performed.usage },
            Err(failure) => Settled::Failure { message: failure.message.clone(), is_fatal: failure.is_fatal },
        };
        self.commit(key, stored, Some(settled.clone()), field.as_deref())?;
        match (request, &result) {
            (Request::Tool { name, .. }, _) => {
                let result = result.as_ref().map(|it| &it.value).map_err(|it| &*it.message);
                self.tell(Event::ToolResult { path, tool: name, result }, field.is_some());
            }
            (Request::Model(_), Ok(performed)) => {
                self.tell(Event::Reply { path, usage: performed.usage }, false)
            }
            _ => {}
        }
        Ok(settled)
    }

    async fn calling<T>(&self, site: &Site<'_>, act: impl AsyncFnOnce(Call) -> T) -> T {
        let (run_id, store, spent) = {
            let journal = &self.inner().ledger.journal;
            (journal.run().run_id.clone(), journal.store().clone(), journal.run().usage)
        };
        let is_secret = self.redacted_field(site).is_some();
        let observer = |event: Event| self.tell(event, is_secret);
        act(Call { site, run_id: &run_id, store: store.path(), spent, observer: &observer }).await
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
        self.inner().forks.iter().for_each(|fork| fork.amend(site, output));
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
            return None;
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
