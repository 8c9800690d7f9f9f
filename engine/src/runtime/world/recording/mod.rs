//! A file of replies that stand in for a model's, and of the results of other effects.
//!
//! It is AgentLoom's format with additions. A key is a step or the hash of a request, and holds one
//! reply or a list of them. Keys that start with `_` hold everything else.

mod capture;
mod hash;
mod playback;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use capture::{RecordOptions, events};
pub(super) use hash::request_hash;
pub(super) use playback::{Playback, placeholder};
pub use playback::{PlaybackOptions, ToolMode};

use super::models::{DEFAULT_MODEL, bare_name, undated};
use crate::limits;
use crate::nodes::Site;
use crate::nodes::model::{ModelRequest, Reply};
use crate::value::{FieldPath, Str, Value};

/// The newest format that this release reads.
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recording {
    #[serde(rename = "_starpath")]
    format: u32,
    #[serde(rename = "_max_visits")]
    max_visits: Option<u32>,
    #[serde(flatten, skip_deserializing)]
    replies: IndexMap<Str, Vec<Turn>>,
    /// What tools, Python and people gave, by step.
    #[serde(rename = "_results", skip_serializing_if = "IndexMap::is_empty")]
    results: IndexMap<Str, Vec<Outcome>>,
    /// The [`events`] of the recorded run.
    #[serde(rename = "_steps", skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<Value>>,
    /// How far each list has been played, for replies and for results.
    #[serde(skip)]
    played: Mutex<FxHashMap<(Str, bool), usize>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Turn {
    Failure { error: String },
    Reply(Box<Reply>),
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    /// As the journal keeps it, so only its kind and name if it held a secret.
    request: Value,
    #[serde(default)]
    result: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self, String> {
        let failed = |why: String| format!("cannot read the recording {}: {why}", path.display());
        // Reading a pipe or a device might never end.
        if std::fs::metadata(path).is_ok_and(|it| !it.is_file()) {
            return Err(failed("it is not a file".into()));
        }
        let text = std::fs::read_to_string(path).map_err(|error| failed(error.to_string()))?;
        Self::parse(text.trim_start_matches('\u{feff}')).map_err(failed)
    }

    /// The limit that the recorded run had.
    pub fn max_visits(&self) -> u32 {
        self.max_visits.unwrap_or(limits::DEFAULT_MAX_VISITS)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let file = Value::from_json(text).map_err(|error| format!("it is not JSON: {error}"))?;
        let entries = file.as_map().ok_or("it is not a JSON object")?;
        let version = |key| file.get(key).and_then(Value::as_int).unwrap_or_default();
        if version("_starpath") > FORMAT.into() || version("_version") > 2 {
            return Err("its format is newer than this starpath reads".into());
        }
        let mut recording: Self = file.deserialize_into().map_err(|error| error.to_string())?;
        for (key, entry) in entries.iter().filter(|(key, _)| !is_metadata(key, &file)) {
            let is_turn =
                |turn: &&Value| ["content", "tool_calls", "error"].iter().any(|it| turn.get(it).is_some());
            let turns = entry.as_list().unwrap_or(std::slice::from_ref(entry)).iter();
            let turns =
                turns.map(|turn| Some(turn).filter(is_turn)?.deserialize_into().ok()).collect::<Option<_>>();
            let turns =
                turns.ok_or_else(|| format!("`{key}` is not a reply such as {{\"content\": \"text\"}}"))?;
            recording.replies.insert(key.clone(), turns);
        }
        Ok(recording)
    }

    /// The reply to this very request. `model` is the one that a flag puts in place of the file's.
    pub(super) fn reply(
        &self,
        site: &Site,
        request: &ModelRequest,
        model: Option<&str>,
    ) -> Result<Reply, Miss> {
        let own_hash = request_hash(request, None);
        let hash = model.map_or_else(|| own_hash.clone(), |_| request_hash(request, model));
        let is_by = |reply: &Reply, model: &str| {
            reply.model.is_empty() || undated(bare_name(&reply.model)) == undated(bare_name(model))
        };
        let by_step = self.next(&self.replies, site, true, |turn| {
            let Turn::Reply(reply) = turn else { return None };
            let recorded = reply.request_hash.as_ref()?;
            Some(
                *recorded == hash
                    || (*recorded == own_hash && model.is_some_and(|model| is_by(reply, model))),
            )
        });
        let by_key = |key: &str| self.replies.get(key)?.first();
        let turn = match by_step.or_else(|| by_key(&hash)) {
            Some(turn) => turn,
            // AgentLoom 0.4.0 hashes the messages alone.
            None => match (by_key(&hash::messages_hash(request)), model.or(request.wanted.name())) {
                (Some(Turn::Reply(reply)), model)
                    if request.wanted.provider.as_deref() != Some("mock")
                        && !is_by(reply, model.unwrap_or(DEFAULT_MODEL)) =>
                {
                    return Err(Miss::Model(reply.model.clone()));
                }
                (Some(turn), _) => turn,
                (None, _) => {
                    return Err(if list_at(&self.replies, site).is_some() {
                        Miss::Changed
                    } else {
                        Miss::Absent
                    });
                }
            },
        };
        match turn {
            Turn::Failure { error } => Err(Miss::Failure(error.clone())),
            Turn::Reply(reply) => Ok(Reply {
                request_hash: Some(own_hash),
                content: unmasked(site, &reply.content),
                ..(**reply).clone()
            }),
        }
    }

    fn result(&self, site: &Site, request: &Value) -> Option<Result<Value, String>> {
        let is_same = |recorded: &Value| match recorded.get("sha256") {
            Some(_) => ["kind", "name"].iter().all(|key| recorded.get(key) == request.get(key)),
            None => recorded == request,
        };
        let Outcome { result, error, .. } =
            self.next(&self.results, site, false, |it| Some(is_same(&it.request)))?;
        Some(error.clone().map_or_else(|| Ok(result.clone()), Err))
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

/// Why a recording gives no reply.
#[derive(Debug, thiserror::Error)]
pub(super) enum Miss {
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

/// A step's id may start with `_` too, but then it holds replies.
fn is_metadata(key: &str, file: &Value) -> bool {
    let first = || file.get(key)?.as_list()?.first()?.get("content");
    key.starts_with('_') && first().is_none()
}

/// `parent/child` for the first execution of a step, and `parent/child#1` for the second.
fn step_key(site_key: &str) -> Str {
    site_key
        .split('/')
        .map(|part| part.strip_suffix("#0").unwrap_or(part))
        .collect::<Vec<_>>()
        .join("/")
        .into()
}

fn list_at<'a, T>(lists: &'a IndexMap<Str, Vec<T>>, site: &Site) -> Option<(&'a Str, &'a Vec<T>)> {
    [step_key(&site.key()), site.path(), site.node.id.text.clone()]
        .iter()
        .find_map(|key| lists.get_key_value(key))
}

/// Puts back the values of redacted fields that a reply repeated, as this run has them.
fn unmasked(site: &Site, text: &str) -> String {
    let mut pieces = text.split("<redacted:");
    let restored = pieces.by_ref().take(1).collect::<String>();
    pieces.fold(restored, |restored, piece| {
        let known = piece
            .split_once('>')
            .and_then(|(name, rest)| Some(format!("{}{rest}", FieldPath::parse(name)?.get(site.state)?)));
        restored + &known.unwrap_or_else(|| format!("<redacted:{piece}"))
    })
}
