//! A run's events as JSON lines, with the field names of Stargraph's log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};
use starpath_engine::machine::Step;
use starpath_engine::platform;
use starpath_engine::runtime::Report;

use super::trace;

pub(crate) struct Log(File);

impl Log {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        platform::open_private(path).map(Self).with_context(|| format!("cannot write {}", path.display()))
    }

    /// One write for each event, so that runs which share a log do not mix their lines.
    pub(crate) fn append(&self, event: &Json) -> io::Result<()> {
        (&self.0).write_all(format!("{event}\n").as_bytes())
    }
}

pub(crate) fn transition(run_id: &str, number: usize, step: &Step) -> Json {
    let fields = json!({"from_node": step.node, "to_node": step.to.first(), "rule_id": step.rule, "reason": step.transition});
    event("transition", run_id, number, fields, trace::step_json(number, step))
}

pub(crate) fn ending(run_id: &str, report: &Report) -> Json {
    let (kind, fields) = match report.ending.pending() {
        Some(pending) => {
            let question = &pending.question;
            (
                "waiting_for_input",
                json!({"prompt": question.prompt, "interrupt_payload": question.payload, "requested_capability": question.capability}),
            )
        }
        None => {
            let ms = report.duration.as_millis() as u64;
            (
                "result",
                json!({"status": report.ending.status(), "final_state": report.state, "run_duration_ms": ms, "error": report.ending.error()}),
            )
        }
    };
    event(kind, run_id, report.steps, fields, json!({}))
}

fn event(kind: &str, run_id: &str, step: usize, fields: Json, payload: Json) -> Json {
    let mut event = json!({"type": kind, "run_id": run_id, "step": step, "branch_id": null, "ts": jiff::Timestamp::now(), "payload": payload});
    fields.as_object().into_iter().flatten().for_each(|(key, value)| event[key] = value.clone());
    event
}

/// The events of one run, from a log of ours or of Stargraph's, which wraps each in a `record`.
pub(crate) fn read(path: &Path, run_id: &str) -> Result<Vec<Json>> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut events = Vec::new();
    for (index, line) in BufReader::new(File::open(path).with_context(unreadable)?).lines().enumerate() {
        let line = line.with_context(unreadable)?;
        if !line.contains(run_id) {
            continue;
        }
        let mut event: Json = serde_json::from_str(line.trim_start_matches('\u{feff}'))
            .with_context(|| format!("line {} of {} is not JSON", index + 1, path.display()))?;
        let event = event.get_mut("record").map(Json::take).unwrap_or(event);
        events.extend(event["run_id"].as_str().is_some_and(|id| id.starts_with(run_id)).then_some(event));
    }
    Ok(events)
}
