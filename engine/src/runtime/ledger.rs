//! The effects of one run: as they were in memory, and without their secrets in the journal.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::redaction::{Redaction, has_marker, marker};
use crate::machine::{Pending, Question};
use crate::nodes::Answer;
use crate::store::{self, Effect, Journal, Settled, Usage};
use crate::value::{Str, Value};

pub(super) struct Ledger {
    pub(super) journal: Journal,
    pub(super) redaction: Redaction,
    /// By their keys, with each request as the journal keeps it.
    pub(super) known: IndexMap<Str, Effect>,
    /// Those of the run that this one was forked from. They become its own as it uses them.
    pub(super) inherited: IndexMap<Str, Effect>,
    /// The keys of those that an execution left behind when it failed.
    pub(super) before_failure: FxHashSet<Str>,
}

/// What is known of a request.
pub(super) enum Recall {
    Settled(Settled),
    /// It has a result with secrets that are not known any more.
    Masked(Settled),
    /// It was begun, and what came of it is unknown.
    CutOff,
    Unknown,
}

impl Ledger {
    pub(super) fn new(journal: Journal, redaction: Redaction) -> Self {
        Self {
            journal,
            redaction,
            known: IndexMap::new(),
            inherited: IndexMap::new(),
            before_failure: FxHashSet::default(),
        }
    }

    pub(super) fn is_settled(&self, key: &str) -> bool {
        self.known.get(key).is_some_and(|effect| effect.result.is_some())
    }

    pub(super) fn recall(&mut self, key: &Str, request: &Value) -> store::Result<Recall> {
        let is_same = |effect: &Effect| effect.request == *request;
        if let Some(effect) = self.inherited.swap_remove(key).filter(|it| is_same(it) && it.result.is_some())
        {
            self.journal.effect(key, &effect, Usage::default())?;
            self.known.insert(key.clone(), effect);
        }
        Ok(match self.known.get(key).filter(|effect| is_same(effect)).map(|effect| effect.result.clone()) {
            None => Recall::Unknown,
            Some(None) => Recall::CutOff,
            Some(Some(Settled::Masked { value, usage })) => match self.redaction.restore(&value) {
                value if has_marker(&value) => Recall::Masked(Settled::Value { value, usage }),
                value => Recall::Settled(Settled::Value { value, usage }),
            },
            Some(Some(settled)) => Recall::Settled(settled),
        })
    }

    /// Notes an effect for the next commit. If all of its result goes to the redacted `field`, none is stored.
    pub(super) fn note(&mut self, key: &Str, effect: Effect, field: Option<&str>) -> store::Result<()> {
        let (result, cost) = match &effect.result {
            Some(Settled::Value { value, usage }) => {
                let masked = field.map_or_else(|| self.redaction.value(value), marker::whole_result);
                let result = if masked == *value {
                    effect.result.clone()
                } else {
                    Some(Settled::Masked { value: masked, usage: *usage })
                };
                (result, *usage)
            }
            &Some(Settled::Failure { ref message, is_fatal, was_cut_off, usage }) => {
                let message = self.redaction.text(message).into_owned();
                (Some(Settled::Failure { message, is_fatal, was_cut_off, usage }), usage)
            }
            other => (other.clone(), Usage::default()),
        };
        self.journal.effect(key, &Effect { request: effect.request.clone(), result }, cost)?;
        self.known.insert(key.clone(), effect);
        Ok(())
    }

    pub(super) fn answer(&mut self, pending: &Pending, answer: &Answer) -> store::Result<()> {
        let (key, question) = (&pending.key, &pending.question);
        let parts =
            question.properties().filter_map(|(name, schema)| Some((name, schema, answer.value.get(name)?)));
        for (name, _, secret) in parts
            .chain([(&*pending.node, &question.schema, &answer.value)])
            .filter(|(_, schema, _)| Question::is_secret(schema))
        {
            self.redaction.hide_answer(name, secret);
        }
        let request = self.known.get(key).map(|asked| asked.request.clone()).unwrap_or_default();
        let result = Some(Settled::Value { value: Value::from_serialize(answer), usage: Usage::default() });
        self.note(key, Effect { request, result }, None)?;
        self.journal.commit()
    }
}
