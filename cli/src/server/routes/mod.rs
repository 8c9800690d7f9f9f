//! The routes. `openapi.yaml` describes them.

mod artifacts;
mod callbacks;
mod catalog;
mod control;
mod extract;
mod health;
mod runs;
mod start;
mod streams;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};

use super::{Refusal, Server, access};
use crate::web::page;

type State = axum::extract::State<Arc<Server>>;
type Result<T> = std::result::Result<T, Refusal>;
type Reply = Result<axum::Json<serde_json::Value>>;

pub(super) fn all(server: Arc<Server>) -> Router {
    Router::new()
        .route("/v1/runs", get(runs::list).post(start::start))
        .route("/v1/runs/{run_id}", get(runs::show))
        .route("/v1/runs/{run_id}/transcript", get(runs::transcript))
        .route("/v1/runs/{run_id}/respond", post(control::respond))
        .route("/v1/runs/{run_id}/resume", post(control::resume))
        .route("/v1/runs/{run_id}/cancel", post(control::cancel))
        .route("/v1/runs/{run_id}/pause", post(control::pause))
        .route("/v1/runs/{run_id}/counterfactual", post(start::fork))
        .route("/v1/runs/{run_id}/stream", get(streams::of_run))
        .route("/v1/runs/{run_id}/events", get(streams::of_run))
        .route("/v1/runs/{run_id}/diagram", get(runs::diagram))
        .route("/v1/runs/{run_id}/artifacts", get(artifacts::list))
        .route("/v1/artifacts/{artifact_id}", get(artifacts::download))
        .route("/v1/events", get(streams::of_all))
        .route("/v1/graphs", get(catalog::graphs))
        .route("/v1/registry/{kind}", get(catalog::registry))
        .route("/metrics", get(health::metrics))
        .route("/pending", get(callbacks::pending))
        .route("/approve/{run_id}", post(callbacks::approve))
        .route("/reject/{run_id}", post(callbacks::reject))
        .route("/webhook", post(callbacks::webhook))
        .route_layer(from_fn_with_state(server.clone(), access::identify))
        .route("/health", get(health::health))
        .route("/openapi.json", get(catalog::openapi))
        .merge(page::routes(page::RUNS))
        .fallback(async |uri: Uri| {
            Refusal::unknown(format!("there is no route `{}`; see /openapi.json", uri.path()))
        })
        .method_not_allowed_fallback(async |method: Method| {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, format!("this route does not take {method}"))
        })
        .layer(DefaultBodyLimit::max(server.config.max_body))
        .layer(from_fn_with_state(server.config.access, access::check_site))
        .with_state(server)
}
