//! How a run ended.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde_json::{Value as Json, json};
use starpath_engine::machine::{Ending, Status, Step};
use starpath_engine::runtime::Report;
use starpath_engine::store::Usage;
use starpath_engine::value::{Map, Str};

use super::{count, duration, inert, style};

/// What is counted while a run goes on.
#[derive(Default)]
pub(crate) struct Tally {
    node_ms: BTreeMap<Str, u64>,
    tool_calls: usize,
    model_calls: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, step: &Step) {
        *self.node_ms.entry(step.node.clone()).or_default() += step.ms;
        self.tool_calls += step.tools.len();
    }
}

/// The last line under `--json`.
pub(crate) fn result_json(run_id: &str, ending: &Ending, state: &Map, usage: Usage) -> Json {
    json!({"run_id": run_id, "status": ending.status(), "state": state, "error": ending.error(), "pending": ending.pending(), "usage": usage})
}

/// The summary with Stargraph's fields.
pub(crate) fn json(run_id: &str, report: &Report, tally: &Tally, first: &Map, store: &Path) -> Json {
    json!({
        "status": report.ending.status(),
        "run_id": run_id,
        "graph_hash": report.graph_hash,
        "duration_ms": report.duration.as_millis() as u64,
        "step_count": report.steps,
        "llm_call_count": tally.model_calls,
        "llm_cache_hits": 0,
        "tool_call_count": tally.tool_calls,
        "total_tool_tokens": report.usage.tokens,
        "node_durations_ms": tally.node_ms,
        "artifacts": [],
        "verifier_results": [],
        "state_summary": changed(first, &report.state),
        "checkpoint": store,
        "error": report.ending.error(),
        "usage": report.usage,
    })
}

pub(crate) fn text(report: &Report, tally: &Tally, first: &Map) -> String {
    let status = report.ending.status();
    let mark = match status {
        Status::Done => "✓",
        Status::Waiting => "⏸",
        _ => "✗",
    };
    let counts = format!("({}, {})", count(report.steps, "step"), count(tally.model_calls, "llm call"));
    let mut out = format!(
        "{} in {}  {}\n",
        style::status(status, format!("{mark} {status}")),
        duration(report.duration),
        style::faint(counts)
    );
    for (name, value) in changed(first, &report.state).into_iter().filter(|(name, _)| name != "steps") {
        _ = writeln!(
            out,
            "  {}: {}",
            style::strong(inert(&name)),
            inert(value.to_text().trim_end()).replace('\n', "\n    ")
        );
    }
    out
}

/// The fields that differ from their defaults.
fn changed(defaults: &Map, state: &Map) -> Map {
    state
        .iter()
        .filter(|(name, value)| defaults.get(*name) != Some(value))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
