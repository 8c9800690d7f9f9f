//! One effect: served if the ledger knows its result, and else performed by the world between two commits.

use std::sync::{Mutex, PoisonError};

use super::Live;
use crate::machine::{Failure, Pending, Question, Stop};
use crate::nodes::{Answer, Request, Site};
use crate::runtime::ledger::Recall;
use crate::runtime::world::{Call, Performed, World};
use crate::runtime::{Event, Reply};
use crate::store::{Effect, Settled, Usage};
use crate::value::{Str, Value};

impl Live<'_> {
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

    pub(super) async fn effect(&self, site: &Site<'_>, key: Str, request: Request) -> Result<Value, Stop> {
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
            Settled::Failure { message, is_fatal, usage, .. } => {
                site.charge(usage);
                Err(Stop::Failed(Failure { is_fatal, ..message.into() }))
            }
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
        // A call that changes nothing is made again if it is cut off, so its start need not be stored before
        // it is made. The first is, so that nothing is paid for with a journal that cannot be written.
        let is_stored = self.write(|ledger| {
            ledger.note(key, Effect { request: stored.clone(), result: None }, None)?;
            match (request.has_side_effects(), ledger.journal.is_stored()) {
                (true, _) => ledger.journal.commit().map(|()| true),
                (false, false) => ledger.journal.commit_unsynced().map(|()| true),
                (false, true) => Ok(false),
            }
        })?;
        let store_meanwhile = async {
            if !is_stored {
                tokio::task::yield_now().await;
                _ = self.write(|ledger| ledger.journal.commit_unsynced());
            }
        };
        if let Request::Tool { name, arguments } = request {
            self.tell(Event::ToolCall { path, tool: name, arguments: &arguments.clone().into() }, false);
        }
        let call = self.calling(site, async |call| world.perform(call, request, stored).await);
        let (Performed { result, usage }, ()) = futures::future::join(call, store_meanwhile).await;
        let result = match result {
            Ok(value) => Ok(value),
            Err(Stop::Failed(failure)) => Err(failure),
            Err(other) => return Err(other),
        };
        let settled = match &result {
            Ok(value) => Settled::Value { value: value.clone(), usage },
            &Err(Failure { ref message, is_fatal, was_cut_off, .. }) => {
                Settled::Failure { message: message.clone(), is_fatal, was_cut_off, usage }
            }
        };
        self.commit(key, stored, Some(settled.clone()), field.as_deref())?;
        match (request, &result) {
            (Request::Tool { name, .. }, _) => {
                let result = result.as_ref().map_err(|it| &*it.message);
                self.tell(Event::ToolResult { path, tool: name, result }, field.is_some());
            }
            (Request::Model(_), Ok(_)) => self.tell(Event::Reply { path, usage }, false),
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
        // A secret is recognised only whole, so streamed text waits while it may end in the start of one.
        let held = Mutex::new(String::new());
        let held = || held.lock().unwrap_or_else(PoisonError::into_inner);
        let release = || {
            let text = std::mem::take(&mut *held());
            if !text.is_empty() {
                self.tell(Event::Text { path: &site.path(), text: &text }, is_secret);
            }
        };
        let observer = |event: Event| {
            let Event::Text { text, .. } = event else {
                release();
                return self.tell(event, is_secret);
            };
            held().push_str(text);
            if !self.inner().ledger.redaction.may_end_in_secret(&held()) {
                release();
            }
        };
        let result =
            act(Call { site, run_id: &run_id, store: store.path(), spent, observer: &observer }).await;
        release();
        result
    }
}
