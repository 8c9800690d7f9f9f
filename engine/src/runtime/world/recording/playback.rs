//! A run whose effects a recording serves, but for the steps that are to run live.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Recording;
use super::lookup::Miss;
use crate::graph::{Flow, Graph};
use crate::machine::Stop;
use crate::nodes::model::{ModelRequest, Reply};
use crate::nodes::{Request, Site};
use crate::runtime::find_node;
use crate::runtime::world::{Call, Fault};
use crate::value::{Str, Value};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlaybackOptions {
    pub file: PathBuf,
    pub tools: ToolMode,
    /// Whether people's recorded answers are given again.
    pub answers: bool,
    /// Whether a request with no reply gets a placeholder.
    pub allows_fallback: bool,
    /// A step that runs live, as does all that follows from it.
    pub live_from: Option<Str>,
    pub force_live: Vec<Str>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolMode {
    /// Recorded results are served. Of the other calls, those that change nothing are made.
    #[default]
    Safe,
    Live,
    Replay,
    /// Every call is made, and must give the recorded result.
    Verify,
}

pub(crate) struct Playback {
    options: PlaybackOptions,
    pub(crate) recording: Recording,
    cut: Mutex<Cut>,
}

/// How far `live_from` has spread, by the paths of steps.
#[derive(Default)]
struct Cut {
    live: FxHashSet<Str>,
    /// The live steps, and the subgraph steps around them.
    touched: FxHashSet<Str>,
}

impl PlaybackOptions {
    /// Whether some step is to run live.
    pub fn has_cut(&self) -> bool {
        self.live_from.is_some() || !self.force_live.is_empty()
    }
}

impl Playback {
    pub(crate) fn new(options: PlaybackOptions, graph: &Graph) -> Result<Self, String> {
        options
            .live_from
            .iter()
            .chain(&options.force_live)
            .try_for_each(|path| find_node(graph, path).map(drop))?;
        Ok(Self { recording: Recording::read(&options.file)?, options, cut: Mutex::default() })
    }

    pub(crate) fn begin(&self, site: &Site) {
        let Some(first) = &self.options.live_from else { return };
        let (path, parent, mut cut) = (site.path(), site.parent().map(Site::path), self.cut());
        let follows = match (&site.graph.flow, &parent) {
            (Flow::Layers(_), _) => site.node.depends_on.iter().any(|step| {
                let sibling =
                    parent.as_ref().map_or_else(|| step.to_string(), |parent| format!("{parent}/{step}"));
                cut.touched.contains(&*sibling)
            }),
            (Flow::Rules { .. }, Some(parent)) => cut.touched.contains(parent),
            (Flow::Rules { .. }, None) => !cut.touched.is_empty(),
        };
        if follows || path == *first {
            cut.touched.extend(site.lineage().map(Site::path));
            cut.live.insert(path);
        }
    }

    pub(crate) fn is_live(&self, site: &Site) -> bool {
        site.lineage()
            .map(Site::path)
            .any(|path| self.options.force_live.contains(&path) || self.cut().live.contains(&path))
    }

    pub(crate) fn reply(
        &self,
        call: Call,
        request: &ModelRequest,
        model: Option<Str>,
    ) -> Result<Reply, String> {
        match self.recording.reply(call.site, request, model.as_deref()) {
            Err(Miss::Absent | Miss::Changed | Miss::Model(_)) if self.options.allows_fallback => {
                Ok(placeholder(call, request, "the recording has no reply to this request"))
            }
            reply => reply.map_err(|miss| miss.to_string()),
        }
    }

    pub(crate) fn answer(&self, site: &Site, stored: &Value) -> Option<Value> {
        let is_served = self.options.answers && !self.is_live(site);
        is_served.then(|| self.recording.result(site, stored)?.ok())?
    }

    /// A step that is to run live may be among the losers, so then the race is run anew.
    pub(crate) fn race(&self, key: &str) -> Option<Vec<Str>> {
        self.recording.races.get(key).filter(|_| !self.options.has_cut()).cloned()
    }

    /// A miss is fatal, so that a tool loop cannot take it for the tool's own failure.
    pub(crate) async fn result(
        &self,
        call: Call<'_>,
        request: &Request,
        stored: &Value,
        live: impl Future<Output = Result<Value, Fault>>,
    ) -> Result<Value, Fault> {
        let what = if let Request::Tool { name, .. } = request {
            format!("this call to `{name}`")
        } else {
            "this call".into()
        };
        let miss = match (self.options.tools, self.recording.result(call.site, stored)) {
            (ToolMode::Live, _) => return live.await,
            (ToolMode::Safe, None) if !request.has_side_effects() => return live.await,
            (ToolMode::Safe | ToolMode::Replay, Some(recorded)) => return Ok(recorded?),
            (ToolMode::Verify, Some(recorded)) => match (recorded, live.await) {
                (Ok(recorded), Ok(result)) if recorded == result => return Ok(result),
                (Err(_), Err(fault)) => return Err(fault),
                (recorded, result) => {
                    let [was, is] = [recorded, result.map_err(|fault| fault.to_string())]
                        .map(|it| it.map_or_else(|why| format!("a failure ({why})"), |value| value.brief()));
                    format!("the result of {what} differs from the recording: it was {was}, and is now {is}")
                }
            },
            (_, None) => format!(
                "the recording has no result for {what}; record it with --record-tools, or run it with --tools live"
            ),
        };
        Err(Stop::fatal(miss).into())
    }

    fn cut(&self) -> MutexGuard<'_, Cut> {
        self.cut.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A made-up reply that fits the request's schema, for those who asked for one. It never passes unremarked.
pub(crate) fn placeholder(call: Call, request: &ModelRequest, why: &str) -> Reply {
    const TEXT: &str = "Mock response";
    fn sample(schema: &Value) -> Value {
        let (labels, properties) = (schema.get("enum").and_then(Value::as_list), schema.get("properties"));
        match schema.get("type").and_then(Value::as_str) {
            _ if let Some([first, ..]) = labels => first.clone(),
            Some("object") => Value::map(
                properties
                    .and_then(Value::as_map)
                    .into_iter()
                    .flatten()
                    .map(|(key, it)| (key.clone(), sample(it))),
            ),
            Some("array") => Value::list(schema.get("items").map(sample)),
            Some("integer" | "number") => Value::Int(1),
            Some("boolean") => true.into(),
            _ => TEXT.into(),
        }
    }
    call.notice(&format!("{why}, so the reply is a placeholder"));
    let content = request.schema.as_ref().map_or_else(|| TEXT.into(), |schema| sample(schema).to_json());
    Reply { content, request_hash: Some(super::request_hash(request, None)), ..Reply::default() }
}
