//! Shows runs.

use axum::Json;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::json;
use starpath_engine::diagram::{Diagram, Format};
use starpath_engine::machine::Status;
use starpath_engine::nodes::UNANSWERED;
use starpath_engine::runtime::Program;
use starpath_engine::store::{Filter, Run, Store};

use super::extract::{Id, Query};
use super::{Refusal, Reply, Result, Server, State};
use crate::args::filter::{moment, status};
use crate::output::runs::Transcript;

const PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;
/// Stargraph's name for a run that a caller started, as all of ours are.
const TRIGGER: &str = "manual";

#[derive(Deserialize)]
pub(super) struct Listing {
    status: Option<String>,
    phase: Option<Status>,
    graph_id: Option<String>,
    search: Option<String>,
    since: Option<String>,
    until: Option<String>,
    trigger_source: Option<String>,
    #[serde(default)]
    waiting_first: bool,
    limit: Option<usize>,
    #[serde(default)]
    offset: u32,
}

pub(super) async fn list(server: State, Query(query): Query<Listing>) -> Reply {
    let (limit, offset) = (query.limit.unwrap_or(PAGE), query.offset as usize);
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(Refusal::unfit(format!("`limit` must be from 1 to {LARGEST_PAGE}")));
    }
    let mut statuses = query.status.as_deref().map(phases).transpose()?;
    if let Some(phase) = query.phase {
        statuses.get_or_insert(vec![phase]).retain(|it| *it == phase);
    }
    let can_match = statuses != Some(Vec::new()) && query.trigger_source.is_none_or(|it| it == TRIGGER);
    let time = |text: Option<String>| text.map(|text| moment(&text).map_err(Refusal::unfit)).transpose();
    let (graph, search, since, until) =
        (query.graph_id, query.search, time(query.since)?, time(query.until)?);
    let filter =
        Filter { statuses: statuses.unwrap_or_default(), graph, search, since, until, ..Filter::default() };
    let read = move |server: &Server| {
        let list = if query.waiting_first { Store::inbox } else { Store::runs };
        let total: usize = server.reader.totals(&filter)?.iter().map(|total| total.runs).sum();
        Ok((list(&server.reader, &filter, offset + limit)?, total))
    };
    let (runs, total) = if can_match { server.blocking(read).await? } else { Default::default() };
    let items: Vec<_> = runs.iter().skip(offset).map(summary).collect();
    Ok(Json(json!({"items": items, "total": total, "limit": limit, "offset": offset, "cursor": null})))
}

pub(super) async fn show(server: State, Id(id): Id) -> Reply {
    let show = move |server: &Server| {
        // The list also has the runs that Stargraph stored in the same file.
        let stargraphs = || server.reader.run(&id).ok().filter(|run| run.run_id == id);
        let run = server.run(&id).or_else(|unknown| stargraphs().ok_or(unknown))?;
        let mut json = summary(&run);
        json["state"] = json!(server.reader.memory(&run, run.steps)?.state);
        Ok(Json(json))
    };
    server.blocking(show).await
}

/// This one takes the start of an id too, as people type it.
pub(super) async fn transcript(server: State, Id(id): Id) -> Result<Json<Transcript>> {
    server.blocking(move |server| Ok(Json(Transcript::read(&server.reader, server.reader.run(&id)?)?))).await
}

/// The graph as the run has it, with the way that the run took.
pub(super) async fn diagram(server: State, Id(id): Id) -> Result<impl IntoResponse> {
    let draw = move |server: &Server| {
        let run = server.run(&id)?;
        let (program, steps) =
            (Program::stored(&server.reader, &run)?, server.reader.steps(&run, 0..run.steps)?);
        let diagram = Diagram::new(&program.graph, |_| false);
        diagram.draw(Format::Svg, &diagram.follow(&steps)).map_err(Refusal::unfit)
    };
    Ok(([(header::CONTENT_TYPE, "image/svg+xml")], server.blocking(draw).await?))
}

/// A run's own fields and Stargraph's. `status` is in Stargraph's words, so ours is in `phase`.
pub(super) fn summary(run: &Run) -> serde_json::Value {
    let mut json = json!(run);
    let class =
        |why: &str| if why.ends_with(UNANSWERED) { json!("interrupt_timeout") } else { json!(run.status) };
    let fields = [
        ("graph_id", json!(run.graph)),
        ("status", json!(stargraph_status(run.status))),
        ("phase", json!(run.status)),
        ("trigger_source", json!(TRIGGER)),
        ("last_step_at", json!(run.updated_at)),
        ("finished_at", json!(run.is_over().then_some(run.updated_at))),
        ("duration_ms", json!(run.is_over().then(|| run.duration().as_millis() as u64))),
        ("error_class", json!(run.error.as_deref().map(class))),
        ("error_cause", json!(run.error)),
    ];
    fields.into_iter().for_each(|(key, value)| json[key] = value);
    // A run that has just been answered still holds its question.
    if run.status == Status::Running {
        (json["pending"], json["deadline"]) = Default::default();
    }
    json
}

pub(super) fn stargraph_status(status: Status) -> &'static str {
    match status {
        Status::Running => "running",
        Status::Waiting | Status::Interrupted => "paused",
        Status::Done => "done",
        Status::Failed | Status::Cancelled => "failed",
    }
}

/// What a status stands for, in Stargraph's words or in ours.
fn phases(name: &str) -> Result<Vec<Status>> {
    match name {
        "paused" => Ok(vec![Status::Waiting, Status::Interrupted]),
        "failed" => Ok(vec![Status::Failed, Status::Cancelled]),
        name => Ok(vec![status(name).map_err(|error| Refusal::unfit(format!("`status`: {error}")))?]),
    }
}
