//! `provider: mock`: replies from the file's `responses_file`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::graph::Graph;
use crate::machine::Stop;
use crate::nodes::model::{ModelRequest, Reply};
use crate::runtime::world::Call;
use crate::runtime::world::recording::{Recording, placeholder};
use crate::value::Value;

#[derive(Default)]
pub(super) struct Mock(Mutex<FxHashMap<PathBuf, Arc<Recording>>>);

impl Mock {
    /// The recording that `graph` names: beside it, or else in the working directory.
    pub(super) fn recording(&self, graph: &Graph) -> Result<Option<Arc<Recording>>, String> {
        let Some(name) = graph.options.mock.as_ref().and_then(|mock| mock.get("responses_file")?.as_str())
        else {
            return Ok(None);
        };
        let (beside, mut loaded) =
            (graph.source.folder().join(name), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if !loaded.contains_key(&beside) {
            let recording = Recording::read(if beside.exists() { &beside } else { name.as_ref() })?;
            loaded.insert(beside.clone(), recording.into());
        }
        Ok(loaded.get(&beside).cloned())
    }

    pub(super) async fn reply(&self, call: Call<'_>, request: &ModelRequest) -> Result<Reply, Stop> {
        let nearest = call.site.lineage().find_map(|site| self.recording(site.graph).transpose());
        let reply = match nearest.transpose()? {
            Some(recording) => recording.reply(call.site, request, None).map_err(|miss| miss.to_string())?,
            None => placeholder(call, request, "the mock has no `responses_file`"),
        };
        let setting = |key| call.site.option(|options| options.mock.as_ref()?.get(key));
        let usual = setting("latency_ms").and_then(Value::as_float).unwrap_or_default();
        let milliseconds = match setting("latency_model").and_then(Value::as_str) {
            Some("replay") => reply.latency_ms,
            // Twelve uniform draws add up to a nearly normal one with a deviation of 1.
            Some("normal") => usual * (1.0 + ((0..12).map(|_| fastrand::f64()).sum::<f64>() - 6.0) / 10.0),
            _ => usual,
        };
        if let Some(latency) =
            Duration::try_from_secs_f64(milliseconds / 1000.0).ok().filter(|it| !it.is_zero())
        {
            tokio::time::sleep(latency).await;
        }
        Ok(reply)
    }
}
