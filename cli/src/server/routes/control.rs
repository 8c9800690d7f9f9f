//! Answers, resumes and stops runs.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;
use starpath_engine::graph::sha256_hex;
use starpath_engine::machine::Status;
use starpath_engine::runtime;
use starpath_engine::store::Run;
use starpath_engine::value::{Map, Str, Value};

use super::extract::{Body, Id};
use super::runs::summary;
use super::start::{accepted, require_served};
use super::{Refusal, Reply, Result, Server, State};
use crate::output::log;
use crate::server::access::Actor;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Response {
    response: Option<Value>,
    reply: Option<runtime::Reply>,
    /// The node or the key of the question that is meant.
    question: Option<Str>,
    params: Map,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Resumption {
    from_step: Option<usize>,
    params: Map,
    repeat: bool,
}

impl From<runtime::Reply> for Response {
    fn from(reply: runtime::Reply) -> Self {
        Self { reply: Some(reply), ..Self::default() }
    }
}

pub(super) async fn respond(
    server: State,
    Extension(actor): Extension<Actor>,
    Id(id): Id,
    Body(response): Body<Response>,
) -> Reply {
    Ok(Json(summary(&answer(&server, actor, id, response).await?)))
}

/// Gives the run once the answer is stored, with the question that it had.
pub(super) async fn answer(
    server: &Arc<Server>,
    actor: Actor,
    id: String,
    response: Response,
) -> Result<Run> {
    let Response { response, reply, question, params } = response;
    let reply = response.map(runtime::Reply::Json).xor(reply);
    let reply = reply.ok_or_else(|| Refusal::unfit("the body must have either `response` or `reply`"))?;
    let prepare = move |server: &Server| {
        let run = server.run(&id)?;
        let pending = run.pending.clone().ok_or(runtime::Error::NotWaiting(run.status))?;
        if let Some(meant) = question.filter(|meant| ![&pending.node, &pending.key].contains(&meant)) {
            return Err(Refusal::conflict(format!("the run waits at `{}`, not at `{meant}`", pending.node)));
        }
        if run.is_overdue() {
            return Err(Refusal::conflict("the question has timed out"));
        }
        let fact = json!({"node": pending.node, "body_hash": sha256_hex(json!(reply).to_string())});
        let mut job = server.reopen(run, params)?;
        job.execution.answer(reply, Some(actor.0.clone()))?;
        server.config.audit.deed("respond", &actor, job.execution.record(), fact);
        Ok(job)
    };
    server.launch(server.runner.slot().await?, prepare).await
}

pub(super) async fn resume(
    server: State,
    Extension(actor): Extension<Actor>,
    Id(id): Id,
    Body(order): Body<Resumption>,
) -> Result<(StatusCode, Json<serde_json::Value>)> {
    let prepare = move |server: &Server| {
        let run = server.run(&id)?;
        match run.status {
            Status::Done | Status::Running => {
                Err(format!("the run is {}, so there is nothing to resume", run.status))
            }
            Status::Waiting => Err("the run waits for an answer; respond to it".to_owned()),
            _ if order
                .from_step
                .is_some_and(|step| !(run.steps.saturating_sub(1)..=run.steps).contains(&step)) =>
            {
                Err("a run goes on only from its last step; to go back, make a counterfactual".to_owned())
            }
            _ => Ok(()),
        }
        .map_err(Refusal::conflict)?;
        require_served(server, &run)?;
        let mut job = server.reopen(run, order.params)?;
        if order.repeat {
            server.admit_repeat(&job.execution.program)?;
        }
        job.execution.repeats_cut_off = order.repeat;
        job.execution.setup.max_visits = job.execution.setup.max_visits.max(server.config.max_visits);
        let job = job.committed()?;
        server.config.audit.deed("resume", &actor, job.execution.record(), json!({"repeat": order.repeat}));
        Ok(job)
    };
    Ok(accepted(&server.launch(server.runner.slot().await?, prepare).await?))
}

pub(super) async fn cancel(server: State, Extension(actor): Extension<Actor>, Id(id): Id) -> Reply {
    server.blocking(move |server| stop(server, &actor, &id, Status::Cancelled)).await
}

pub(super) async fn pause(server: State, Extension(actor): Extension<Actor>, Id(id): Id) -> Reply {
    server.blocking(move |server| stop(server, &actor, &id, Status::Interrupted)).await
}

fn stop(server: &Server, actor: &Actor, id: &str, status: Status) -> Reply {
    let before = server.run(id)?;
    let was_running = before.status == Status::Running;
    let run = server.store.stop(before, status)?;
    server.config.audit.deed(
        if status == Status::Cancelled { "cancel" } else { "pause" },
        actor,
        &run,
        json!({}),
    );
    // Otherwise its execution has done all this.
    if !was_running {
        let report = runtime::Report::stored(&server.reader, run.clone())?;
        server.config.audit.event(|| log::ending(&report));
        server.runner.secrets().remove(id);
        server.feeds.ring(id);
    }
    Ok(Json(summary(&run)))
}
