//! A recording made from the journal. What the journal does not keep, such as a secret, cannot reach it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::hash::hash;
use super::{FORMAT, Outcome, Recording, Turn, step_key};
use crate::machine::Step;
use crate::runtime::redaction::marker;
use crate::store::{self, Effect, Run, Settled, Store};
use crate::value::Value;

/// Where a run's recording goes each time that the run comes to a stop.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordOptions {
    pub file: PathBuf,
    pub has_tools: bool,
}

impl Recording {
    /// The replies and people's answers of a stored run, and with `has_tools` its other results too.
    pub fn of_run(store: &Store, run: &Run, has_tools: bool) -> store::Result<Self> {
        let events = Some(events(&store.steps(run, 0..run.steps)?));
        let max_visits = run.setup.get("max_visits").and_then(|limit| limit.deserialize_into().ok());
        let mut recording = Self { format: FORMAT, max_visits, events, ..Self::default() };
        for (key, Effect { request, result }) in store.effects(run)? {
            let Some(result) = result.map(outcome) else { continue };
            let step = step_key(key.rsplit_once(':').map_or(key.as_str(), |(site, _)| site));
            match request.get("kind").and_then(Value::as_str) {
                Some("model") => {
                    let reply =
                        result.and_then(|value| value.deserialize_into().map_err(|error| error.to_string()));
                    let turn = reply.map_or_else(|error| Turn::Failure { error }, Turn::Reply);
                    recording.replies.entry(step).or_default().push(turn);
                }
                Some("race") => {
                    _ = recording.races.insert(key, result.unwrap_or_default().deserialize_into()?)
                }
                Some(kind) if kind == "question" || has_tools => {
                    let (error, result) = (result.as_ref().err().cloned(), result.unwrap_or_default());
                    recording.results.entry(step).or_default().push(Outcome { request, result, error });
                }
                _ => {}
            }
        }
        Ok(recording)
    }
}

/// What two executions must have in common to be the same: each step's route, and a hash of its writes.
pub fn events(steps: &[Step]) -> Vec<Value> {
    let event = |step: &Step| {
        Value::map([
            ("node", step.node.clone().into()),
            ("rule", step.rule.clone().into()),
            ("transition", Value::from_serialize(&step.transition)),
            ("writes", hash(&Value::from_serialize(&step.writes))[..16].into()),
        ])
    };
    steps.iter().map(event).collect()
}

fn outcome(settled: Settled) -> Result<Value, String> {
    match settled {
        Settled::Masked { value, .. } if marker::is_whole_result(&value) => {
            Err("its result is redacted, so it was not recorded; pass --force-live STEP".into())
        }
        Settled::Value { value, .. } | Settled::Masked { value, .. } => Ok(value),
        Settled::Failure { message, .. } => Err(message),
    }
}
