//! Finds what a recording holds for a request.

use std::sync::PoisonError;

use indexmap::IndexMap;

use super::hash::{messages_hash, request_hash};
use super::{Outcome, Recording, Turn, step_key};
use crate::nodes::Site;
use crate::nodes::model::{ModelRequest, Reply};
use crate::runtime::redaction::marker;
use crate::runtime::world::models::{DEFAULT_MODEL, MOCK, bare_name, undated};
use crate::value::{FieldPath, Str, Value};

/// Why a recording gives no reply.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Miss {
    #[error("the recording has no reply to this request; record the run again, or pass --force-live STEP")]
    Absent,
    #[error(
        "the request does not match the recording: the prompt, the model or a setting has changed; \
        record the run again, or pass --force-live STEP"
    )]
    Changed,
    #[error("the request does not match the recording, whose reply is from the model `{0}`")]
    Model(Str),
    /// The call failed when it was recorded.
    #[error("{0}")]
    Failure(String),
}

impl Recording {
    /// The reply to this very request. `model` is the one that a flag puts in place of the file's.
    pub(crate) fn reply(
        &self,
        site: &Site,
        request: &ModelRequest,
        model: Option<&str>,
    ) -> Result<Reply, Miss> {
        // AgentLoom hashes the flag's model, and starpath the file's.
        let hashes = [request_hash(request, model), request_hash(request, None)];
        let by_step = self.next(&self.replies, site, true, |turn| {
            let Turn::Reply(reply) = turn else { return None };
            Some(hashes.contains(reply.request_hash.as_ref()?))
        });
        let by_key = |key: &str| self.replies.get(key)?.first();
        let (turn, model) = match by_step.or_else(|| by_key(&hashes[0])) {
            Some(turn) => (Some(turn), model),
            // AgentLoom 0.4.0 hashes the messages alone, so only the reply tells of a change of model.
            None => {
                (by_key(&messages_hash(request)), model.or(request.wanted.name()).or(Some(DEFAULT_MODEL)))
            }
        };
        let model = model.filter(|_| request.wanted.provider.as_deref() != Some(MOCK));
        let is_other = |recorded: &str, model| {
            !recorded.is_empty() && undated(bare_name(recorded)) != undated(bare_name(model))
        };
        match turn {
            None if list_at(&self.replies, site).is_some() => Err(Miss::Changed),
            None => Err(Miss::Absent),
            Some(Turn::Failure { error }) => Err(Miss::Failure(error.clone())),
            Some(Turn::Reply(reply)) if model.is_some_and(|model| is_other(&reply.model, model)) => {
                Err(Miss::Model(reply.model.clone()))
            }
            Some(Turn::Reply(reply)) => {
                let [_, hash] = hashes;
                let reply = unmasked(site, &Value::from_serialize(reply)).deserialize_into();
                let reply = reply.map_err(|error| Miss::Failure(error.to_string()))?;
                Ok(Reply { request_hash: Some(hash), ..reply })
            }
        }
    }

    /// What came of a request, given as the journal keeps it.
    pub(super) fn result(&self, site: &Site, stored: &Value) -> Option<Result<Value, String>> {
        let Outcome { result, error, .. } =
            self.next(&self.results, site, false, |it| Some(it.request == *stored))?;
        Some(error.clone().map_or_else(|| Ok(unmasked(site, result)), Err))
    }

    /// The step's next entry that `fits`. One that cannot tell is taken in its turn, the last repeating.
    fn next<'a, T>(
        &self,
        lists: &'a IndexMap<Str, Vec<T>>,
        site: &Site,
        is_reply: bool,
        fits: impl Fn(&T) -> Option<bool>,
    ) -> Option<&'a T> {
        let (key, list) = list_at(lists, site)?;
        let mut played = self.played.lock().unwrap_or_else(PoisonError::into_inner);
        let cursor = played.entry((key.clone(), is_reply)).or_default();
        // A resumed run has not played the earlier visits, each of which took an entry or more.
        let earlier = if key.contains('#') { 0 } else { site.visit as usize };
        let turn = earlier.max(*cursor).min(list.len().checked_sub(1)?);
        let at = (turn..list.len()).chain(0..turn).find(|at| fits(&list[*at]).unwrap_or(*at == turn))?;
        *cursor = at + 1;
        Some(&list[at])
    }
}

fn list_at<'a, T>(lists: &'a IndexMap<Str, Vec<T>>, site: &Site) -> Option<(&'a Str, &'a Vec<T>)> {
    [step_key(&site.key()), site.path(), site.node.id.text.clone()]
        .iter()
        .find_map(|key| lists.get_key_value(key))
}

/// Puts back the values of the redacted fields that `recorded` repeated, as this run has them.
fn unmasked(site: &Site, recorded: &Value) -> Value {
    marker::unmasked(recorded, |name| {
        let (path, suffix) = name.split_at(name.find(':').unwrap_or(name.len()));
        let spellings = marker::spellings(FieldPath::parse(path)?.get(site.state)?);
        spellings.into_iter().find_map(|(own, text)| (own == suffix).then_some(text))
    })
}
