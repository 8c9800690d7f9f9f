//! Starts runs and forks.

use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;
use starpath_engine::graph::sha256_hex;
use starpath_engine::runtime::{Execution, Mutation, Program, Setup, Start};
use starpath_engine::store::Run;
use starpath_engine::value::{Map, Value};
use tokio::runtime::Handle;

use super::extract::{Body, Id};
use super::{Refusal, Reply, Result, Server, State};
use crate::server::access::Actor;
use crate::server::runner::{Job, convert};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    graph_id: String,
    #[serde(default)]
    params: Map,
    idempotency_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Counterfactual {
    step: u32,
    mutation: Map,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    live: bool,
}

/// An order with an idempotency key. The run's id follows from the key, so the journal can hold only one such run.
#[derive(Clone)]
struct Repeatable {
    run_id: String,
    params_digest: String,
}

pub(super) async fn start(
    server: State,
    Extension(actor): Extension<Actor>,
    headers: HeaderMap,
    Body(order): Body<Order>,
) -> Result<(StatusCode, Json<serde_json::Value>)> {
    let program = server.config.graphs.find(&order.graph_id).map_err(Refusal::unknown)?.clone();
    let inputs = convert(&program, order.params)?;
    let key = order.idempotency_key.map(String::into_bytes);
    let key = key.or_else(|| Some(headers.get("idempotency-key")?.as_bytes().to_vec()));
    let repeatable = key.filter(|key| !key.is_empty()).map(|key| Repeatable::new(&program, &key, &inputs));
    let earlier = async || match repeatable.clone() {
        Some(repeatable) => server.blocking(move |server| repeatable.find(server)).await,
        None => Ok(None),
    };
    if let Some(run) = earlier().await? {
        return Ok(accepted(&run));
    }
    let launched = async {
        let repeatable = repeatable.clone();
        server
            .launch(server.runner.slot().await?, move |server| {
                begin(server, program, inputs, repeatable, &actor)
            })
            .await
    };
    match launched.await {
        Ok(run) => Ok(accepted(&run)),
        // The same order may have overtaken this one.
        Err(refusal) => earlier().await?.as_ref().map(accepted).ok_or(refusal),
    }
}

pub(super) async fn fork(
    server: State,
    Extension(actor): Extension<Actor>,
    Id(id): Id,
    Body(order): Body<Counterfactual>,
) -> Reply {
    let mutation = Mutation::read(&order.mutation.into()).map_err(Refusal::unfit)?;
    if mutation.rule_pack_version.is_some() && !server.config.policy.mutates_packs {
        return Err(Refusal::forbidden(
            "`rule_pack_version` needs a server started with --allow-pack-mutation",
        ));
    }
    let prepare = move |server: &Server| {
        let parent = server.run(&id)?;
        require_served(server, &parent)?;
        let (program, target) = (Program::stored(&server.reader, &parent)?, server.store.clone());
        let mut execution =
            Execution::fork(&server.reader, &parent, target, program, order.step as usize, mutation)?;
        // What it takes over from its parent is only in memory, so the next server could not carry it on.
        execution.setup.is_served = false;
        let world = order.live.then(|| {
            server
                .admit_repeat(&execution.program)
                .and_then(|()| server.world(&execution.program, &mut execution.setup))
        });
        let job = Job { world: world.transpose()?, execution }.committed()?;
        let fact = json!({"parent_run_id": id, "step": order.step, "reason": order.reason});
        server.config.audit.deed("counterfactual", &actor, job.execution.record(), fact);
        Ok(job)
    };
    let run = server.launch(server.runner.slot().await?, prepare).await?;
    Ok(Json(json!({"run_id": run.run_id, "parent_run_id": run.parent_run_id, "status": "pending"})))
}

/// The journal may also hold runs from the command line, whose graphs callers must not run.
pub(super) fn require_served(server: &Server, run: &Run) -> Result<()> {
    match server.config.graphs.all().iter().any(|program| program.graph.source.path == run.path) {
        true => Ok(()),
        false => {
            Err(Refusal::forbidden(format!("the server was not started with the graph `{}`", run.graph)))
        }
    }
}

pub(super) fn accepted(run: &Run) -> (StatusCode, Json<serde_json::Value>) {
    (StatusCode::ACCEPTED, Json(json!({"run_id": run.run_id, "status": "pending"})))
}

fn begin(
    server: &Server,
    program: Program,
    inputs: Map,
    key: Option<Repeatable>,
    actor: &Actor,
) -> Result<Job> {
    let mut start = Start::new(Map::default(), &inputs, server.config.max_visits);
    let world = server.world(&program, &mut start.setup)?;
    start.state = Handle::current()
        .block_on(world.tools.first_state(&program.graph, &inputs))
        .map_err(Refusal::unfit)?;
    start.keys = world.keys();
    start.setup.is_served = true;
    if let Some(Repeatable { run_id, params_digest }) = key {
        (start.id, start.setup.params_digest) = (run_id, Some(params_digest));
    }
    let execution = Execution::start(server.store.clone(), program, start)?;
    let job = Job { execution, world: Some(world) }.committed()?;
    if job.execution.has_redacted_inputs() {
        server.runner.secrets().insert(job.execution.record().run_id.clone(), inputs);
    }
    server.config.audit.deed("start", actor, job.execution.record(), json!({}));
    Ok(job)
}

impl Repeatable {
    fn new(program: &Program, key: &[u8], inputs: &Map) -> Self {
        let hex = sha256_hex([program.graph.name.as_bytes(), b"\0", key].concat());
        let mut canonical = json!([Value::from(inputs.clone()), key]);
        canonical.sort_all_objects();
        Self {
            run_id: [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..32]].join("-"),
            params_digest: sha256_hex(canonical.to_string()),
        }
    }

    fn find(&self, server: &Server) -> Result<Option<Run>> {
        match server.run(&self.run_id) {
            Err(refusal) if refusal.status == StatusCode::NOT_FOUND => Ok(None),
            Ok(run) if Setup::of(&run)?.params_digest.as_ref() != Some(&self.params_digest) => {
                Err(Refusal::conflict(format!(
                    "this idempotency key has started the run `{}`, with other params",
                    run.run_id
                )))
            }
            found => found.map(Some),
        }
    }
}
