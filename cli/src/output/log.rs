//! A run's events as JSON lines, with the field names of Stargraph's log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};
use starpath_engine::machine::Step;
use starpath_engine::platform;
use starpath_engine::runtime::{Event, Report};
use starpath_engine::store::Run;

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

/// Writes out the events of one run.
pub(crate) struct Encoder {
    run_id: String,
    /// The number of the step that is under way.
    step: usize,
}

impl Encoder {
    pub(crate) fn new(run: &Run) -> Self {
        Self::at(&run.run_id, run.steps)
    }

    pub(crate) fn at(run_id: &str, step: usize) -> Self {
        Self { run_id: run_id.to_owned(), step }
    }

    pub(crate) fn event(&mut self, event: Event) -> Json {
        let (kind, fields) = match event {
            Event::Step { number, step } => {
                self.step = number + 1;
                return transition(&self.run_id, number, step);
            }
            Event::ToolCall { path, tool, arguments } => {
                ("tool_call", json!({"node": path, "tool": tool, "args": arguments}))
            }
            Event::ToolResult { path, tool, result } => (
                "tool_result",
                json!({"node": path, "tool": tool, "ok": result.is_ok(), "result": result.ok(), "error": result.err()}),
            ),
            Event::Text { path, text } => ("token", json!({"node": path, "token": text})),
            Event::Reply { path, usage } => ("model_reply", json!({"node": path, "usage": usage})),
            Event::Notice { path, message } => ("notice", json!({"node": path, "message": message})),
        };
        envelope(kind, &self.run_id, self.step, fields, json!({}))
    }
}

pub(crate) fn transition(run_id: &str, number: usize, step: &Step) -> Json {
    let fields = json!({"from_node": step.node, "to_node": step.to.first(), "rule_id": step.rule, "reason": step.transition});
    envelope("transition", run_id, number, fields, trace::step_json(number, step))
}

pub(crate) fn ending(Report { run, state, duration }: &Report) -> Json {
    let (kind, fields) = match &run.pending {
        Some(pending) => {
            let question = &pending.question;
            let fields = json!({
                "prompt": question.prompt,
                "interrupt_payload": question.payload,
                "requested_capability": question.capability,
                "pending": pending,
            });
            ("waiting_for_input", fields)
        }
        None => {
            let ms = duration.as_millis() as u64;
            (
                "result",
                json!({"status": run.status, "final_state": state, "run_duration_ms": ms, "error": run.error, "usage": run.usage}),
            )
        }
    };
    envelope(kind, &run.run_id, run.steps, fields, json!({}))
}

pub(crate) fn envelope(kind: &str, run_id: &str, step: usize, fields: Json, payload: Json) -> Json {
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
