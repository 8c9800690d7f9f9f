//! How the server is doing.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::sync::atomic::Ordering;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;
use starpath_engine::machine::Status;
use starpath_engine::store::{Filter, Total};

use super::runs::stargraph_status;
use super::{Result, State};

pub(super) async fn health(server: State) -> impl IntoResponse {
    let can_read = server.blocking(|server| Ok(server.reader.last_change()?)).await.is_ok();
    let parts = [("store", can_read), ("audit_log", !server.config.audit.is_broken())];
    let components: BTreeMap<_, _> =
        parts.map(|(name, is_ok)| (name, json!({"status": if is_ok { "ok" } else { "error" }}))).into();
    let (code, status) = match parts.iter().all(|(_, is_ok)| *is_ok) {
        true => (StatusCode::OK, "ok"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "unhealthy"),
    };
    (code, Json(json!({"status": status, "components": components})))
}

/// Prometheus text. What Stargraph also measures has its name there, so that dashboards carry over.
pub(super) async fn metrics(server: State) -> Result<impl IntoResponse> {
    let totals = server.blocking(|server| Ok(server.reader.totals(&Filter::default())?)).await?;
    let count_by = |label: &str, name: fn(Status) -> String| {
        let mut counts = BTreeMap::<_, usize>::new();
        totals.iter().for_each(|it| {
            *counts.entry(format!("{{{label}=\"{}\"}}", name(it.status))).or_default() += it.runs
        });
        counts
    };
    let finished = || totals.iter().filter(|it| matches!(stargraph_status(it.status), "done" | "failed"));
    let sum = |part: fn(&Total) -> f64| [(String::new(), totals.iter().map(part).fold(0.0, |a, b| a + b))];

    let mut out = Exposition::default();
    let by_status = count_by("status", |status| stargraph_status(status).to_owned());
    out.add("stargraph_runs_total", "gauge", "Stored runs, by Stargraph's status.", by_status);
    out.add(
        "starpath_runs",
        "gauge",
        "Stored runs, by phase.",
        count_by("phase", |status| status.to_string()),
    );
    let durations = [
        ("_count", finished().map(|it| it.runs as u64).sum()),
        ("_sum", finished().map(|it| it.ms).sum::<u64>()),
    ];
    out.add("stargraph_run_duration_milliseconds", "summary", "How long finished runs took.", durations);
    let routed = [("", server.runner.routed_steps.load(Ordering::Relaxed))];
    out.add("stargraph_rule_transitions_total", "counter", "Steps that a rule has routed.", routed);
    out.add("starpath_tokens", "gauge", "Tokens that stored runs used.", sum(|it| it.usage.tokens as f64));
    out.add("starpath_cost_usd", "gauge", "Dollars that stored runs cost.", sum(|it| it.usage.cost_usd));
    out.add(
        "starpath_executing_runs",
        "gauge",
        "Runs that this server executes.",
        [("", server.runner.executing())],
    );
    out.add(
        "starpath_max_runs",
        "gauge",
        "The most that it executes at once.",
        [("", server.config.max_runs)],
    );
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], out.0))
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    /// Each sample has what follows the name, and its value.
    fn add(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) {
        _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
        samples.into_iter().for_each(|(suffix, value)| _ = writeln!(self.0, "{name}{suffix} {value}"));
    }
}
