//! A file of replies that stand in for a model's, and of the results of other effects.
//!
//! It is AgentLoom's format with additions. A key is a step or the hash of a request, and holds one
//! reply or a list of them. Keys that start with `_` hold everything else.

mod capture;
mod hash;
mod lookup;
mod playback;

use std::path::Path;
use std::sync::Mutex;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use capture::{RecordOptions, events};
pub(super) use hash::request_hash;
pub(super) use playback::{Playback, placeholder};
pub use playback::{PlaybackOptions, ToolMode};

use crate::limits;

use crate::nodes::model::Reply;
use crate::value::{Str, Value};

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
    /// The branches that finished each race.
    #[serde(rename = "_races", skip_serializing_if = "IndexMap::is_empty")]
    races: IndexMap<Str, Vec<Str>>,
    /// The [`events`] of the recorded run.
    #[serde(rename = "_steps", skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<Value>>,
    /// How far each list has been played, for replies and for results.
    #[serde(skip)]
    played: Mutex<FxHashMap<(Str, bool), usize>>,
}

#[derive(Serialize)]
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
            let turns = entry.as_list().unwrap_or(std::slice::from_ref(entry)).iter().map(Turn::read);
            let turns = turns.collect::<Result<_, _>>().map_err(|why| format!("in `{key}`, {why}"))?;
            recording.replies.insert(key.clone(), turns);
        }
        Ok(recording)
    }
}

impl Turn {
    fn read(turn: &Value) -> Result<Self, String> {
        let mut fields = turn.as_map().cloned().unwrap_or_default();
        fields.retain(|_, value| *value != Value::Null);
        match fields.get("error") {
            Some(error) => Ok(Self::Failure { error: error.to_string() }),
            None if fields.contains_key("content") || fields.contains_key("tool_calls") => {
                Value::from(fields).deserialize_into().map(Self::Reply).map_err(|error| error.to_string())
            }
            None => Err(format!("{} is not a reply such as {{\"content\": \"text\"}}", turn.brief())),
        }
    }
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
