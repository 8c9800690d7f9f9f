//! The routes of AgentLoom's callback server.

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;
use starpath_engine::machine::Status;
use starpath_engine::runtime;
use starpath_engine::store::{Filter, Run};

use super::extract::Id;
use super::{Refusal, Reply, State, control};
use crate::output::{self, inert};
use crate::server::access::Actor;

/// The most characters of a notification that are shown.
const SHOWN: usize = 500;

pub(super) async fn pending(server: State) -> Reply {
    let filter = Filter { statuses: vec![Status::Waiting], ..Filter::default() };
    let runs = server.blocking(move |server| Ok(server.reader.runs(&filter, usize::MAX)?)).await?;
    let entry = |run: &Run| json!({"run_id": run.run_id, "workflow_name": run.graph, "paused_step_id": asker(run), "updated_at": run.updated_at});
    Ok(Json(json!({"paused_runs": runs.iter().map(entry).collect::<Vec<_>>()})))
}

pub(super) async fn approve(server: State, actor: Extension<Actor>, id: Id) -> Response {
    decide(server, actor, id, runtime::Reply::Approve, "approved").await
}

pub(super) async fn reject(server: State, actor: Extension<Actor>, id: Id) -> Response {
    decide(server, actor, id, runtime::Reply::Reject, "rejected").await
}

/// Shows the operator a gate's notification, whatever its `body_template` has made of it.
pub(super) async fn webhook(body: Result<Bytes, BytesRejection>) -> Reply {
    let body = body.map_err(|error| Refusal::new(error.status(), error.body_text()))?;
    let text: String = String::from_utf8_lossy(&body).chars().take(SHOWN).collect();
    output::note(format_args!("webhook: {}", inert(&text).replace('\n', " ")));
    Ok(Json(json!({"status": "received"})))
}

async fn decide(
    server: State,
    Extension(actor): Extension<Actor>,
    Id(id): Id,
    reply: runtime::Reply,
    decision: &str,
) -> Response {
    match control::answer(&server, actor, id, reply.into()).await {
        Ok(run) => {
            let message = format!("The step is {decision}, and the run goes on.");
            let body = json!({"run_id": run.run_id, "decision": decision, "step_id": asker(&run), "message": message});
            (StatusCode::ACCEPTED, Json(body)).into_response()
        }
        Err(refusal) => {
            let body = Json(json!({"error": refusal.detail, "detail": refusal.detail}));
            (refusal.into_response().into_parts().0, body).into_response()
        }
    }
}

fn asker(run: &Run) -> Option<&str> {
    run.pending.as_ref().map(|pending| &*pending.node)
}
