//! How a run ended.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde_json::{Value as Json, json};
use starpath_engine::machine::Status;
use starpath_engine::runtime::{Event, Report};
use starpath_engine::value::{Map, Str};

use super::{count, dollars, duration, inert, style};

/// What is counted while a run goes on.
#[derive(Default)]
pub(crate) struct Tally {
    node_ms: BTreeMap<Str, u64>,
    tool_calls: usize,
    model_calls: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, event: Event) {
        match event {
            Event::Step { step, .. } => {
                *self.node_ms.entry(step.node.clone()).or_default() += step.ms;
                self.tool_calls += step.tools.len();
            }
            Event::Reply { .. } => self.model_calls += 1,
            _ => {}
        }
    }
}

/// The last line under `--json`.
pub(crate) fn result_json(Report { run, state, duration }: &Report) -> Json {
    json!({
        "run_id": run.run_id,
        "status": run.status,
        "state": state,
        "error": run.error,
        "pending": run.pending,
        "usage": run.usage,
        "duration_ms": duration.as_millis() as u64,
    })
}

/// The summary with Stargraph's fields.
pub(crate) fn json(report: &Report, tally: &Tally, first: &Map, store: &Path) -> Json {
    json!({
        "status": report.run.status,
        "run_id": report.run.run_id,
        "graph_hash": report.run.graph_hash,
        "duration_ms": report.duration.as_millis() as u64,
        "step_count": report.run.steps,
        "llm_call_count": tally.model_calls,
        "llm_cache_hits": 0,
        "tool_call_count": tally.tool_calls,
        "total_tool_tokens": report.run.usage.tokens,
        "node_durations_ms": tally.node_ms,
        "artifacts": [],
        "verifier_results": [],
        "state_summary": changed(first, &report.state),
        "checkpoint": store,
        "error": report.run.error,
        "usage": report.run.usage,
    })
}

pub(crate) fn text(report: &Report, tally: &Tally, first: &Map) -> String {
    let status = report.run.status;
    let mark = match status {
        Status::Done => "✓",
        Status::Waiting => "⏸",
        _ => "✗",
    };
    let (mut counts, usage) =
        (vec![count(report.run.steps, "step"), count(tally.model_calls, "llm call")], report.run.usage);
    counts.extend((usage.tokens > 0).then(|| count(usage.tokens as usize, "token")));
    counts.extend((usage.cost_usd > 0.0).then(|| dollars(usage.cost_usd)));
    let (status, counts) =
        (style::status(status, format!("{mark} {status}")), format!("({})", counts.join(", ")));
    format!(
        "{status} in {}  {}\n{}",
        duration(report.duration),
        style::faint(counts),
        fields(&changed(first, &report.state))
    )
}

/// A line for each field, but for the records of AgentLoom's steps.
pub(crate) fn fields(state: &Map) -> String {
    let mut out = String::new();
    for (name, value) in state.iter().filter(|(name, value)| *name != "steps" || value.as_map().is_none()) {
        let text = inert(value.to_text().trim_end()).replace('\n', "\n    ");
        _ = writeln!(out, "  {}: {text}", style::strong(inert(name)));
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
