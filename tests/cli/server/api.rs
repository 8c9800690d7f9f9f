use serde_json::json;

use super::harness::{Server, eventually};
use super::{CHAIN, GRAPHS};
use crate::model_server::{ModelServer, on};
use crate::support::Project;

#[test]
fn a_run_follows_its_rules_and_fits_the_openapi_document() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs");
    let run = server.reaches(&server.run("routed", json!({"count": "7"})), "done");
    assert_eq!((&run["status"], &run["state"]), (&json!("done"), &json!({"text": "ac", "count": 7})));

    let waiting = server.reaches(&server.run("approval", json!({})), "waiting");
    let mut schema = server.get("/openapi.json").is(200);
    schema["$ref"] = json!("#/components/schemas/Run");
    [run, waiting].iter().for_each(|run| jsonschema::validate(&schema, run).unwrap());
    assert!(server.get("/metrics").body.contains("stargraph_runs_total{status=\"paused\"} 1\n"));
    assert_eq!(server.get("/health").is(200)["status"], "ok");
}

#[test]
fn a_request_that_does_not_fit_is_told_why_and_stores_nothing() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs/routed.yaml --max-body 200");
    let start = |body| server.post("/v1/runs", body);
    start(json!({"graph_id": "routd"})).refuses(404, "did you mean");
    start(json!({"graph_id": "graphs/approval.yaml"})).refuses(404, "there is no graph");
    start(json!({"graph_id": "routed", "params": {"txt": ""}})).refuses(422, "did you mean `text`?");
    start(json!({"graph_id": "routed", "params": {"count": "many"}})).refuses(422, "must be int");
    start(json!({"graph_id": "routed", "param": {}})).refuses(422, "unknown field `param`");
    start(json!(["routed"])).refuses(422, "a JSON object");
    start(json!({"graph_id": "routed", "params": {"text": "x".repeat(200)}})).refuses(413, "--max-body");
    server.get("/v1/runs?limit=0").refuses(422, "from 1 to 1000");
    server.get("/v1/runs/nobody").refuses(404, "there is no run");
    assert_eq!(server.get("/v1/runs").is(200)["total"], 0);
}

#[test]
fn of_answers_that_race_one_counts() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs --audit-log audit.jsonl");
    let id = server.run("approval", json!({"draft": "hi"}));
    assert_eq!(server.reaches(&id, "waiting")["pending"]["prompt"], "Send hi!?");
    let path = format!("/v1/runs/{id}/respond");
    server.post(&path, json!({"response": "maybe"})).refuses(422, "yes or no");
    server.post(&path, json!({"reply": "approve", "question": "send"})).refuses(409, "waits at `approve`");

    let answer =
        || server.request(&format!("POST {path}"), &["Authorization: Bypass ops"], r#"{"response": {}}"#);
    let mut statuses =
        std::thread::scope(|scope| [(); 6].map(|()| scope.spawn(answer)).map(|it| it.join().unwrap().status));
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    assert_eq!(server.reaches(&id, "done")["state"]["sent"], "sent hi!");
    let audit = project.read("audit.jsonl");
    assert_eq!(audit.matches(r#""kind":"respond","actor":"ops""#).count(), 1, "{audit}");
}

#[test]
fn an_idempotency_key_starts_one_run() {
    let project = Project::new(GRAPHS);
    let order = |text| json!({"graph_id": "routed", "params": {"text": text}, "idempotency_key": "k"});
    let server = Server::start(&project, "--graph graphs");
    let start = || server.post("/v1/runs", order("x")).is(202);
    let replies =
        std::thread::scope(|scope| [(); 6].map(|()| scope.spawn(start)).map(|it| it.join().unwrap()));
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    drop(server);

    let server = Server::start(&project, "--graph graphs");
    assert_eq!(server.post("/v1/runs", order("x")).is(202), replies[0]);
    server.post("/v1/runs", order("y")).refuses(409, "with other params");
    assert_eq!(server.get("/v1/runs").is(200)["total"], 1);
}

#[test]
fn runs_are_listed_by_status_and_in_pages() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs");
    let ids = [("approval", "waiting"), ("approval", "waiting"), ("routed", "done")]
        .map(|(graph, phase)| server.reaches(&server.run(graph, json!({})), phase)["run_id"].take());
    let cancel = || server.post(&format!("/v1/runs/{}/cancel", ids[0].as_str().unwrap()), json!({}));
    assert_eq!(cancel().is(200)["status"], "failed");
    cancel().refuses(409, "the run is cancelled");
    let list = |query: &str| {
        let page = server.get(&format!("/v1/runs?{query}")).is(200);
        json!([
            page["total"],
            page["items"].as_array().unwrap().iter().map(|it| &it["run_id"]).collect::<Vec<_>>()
        ])
    };
    assert_eq!(list("limit=1&offset=1"), json!([3, [ids[1]]]));
    assert_eq!(list("status=paused"), json!([1, [ids[1]]]));
    assert_eq!(list("status=failed"), json!([1, [ids[0]]]));
    assert_eq!(list("until=2020-01-01"), json!([0, []]));
    assert_eq!(list("phase=failed"), json!([0, []]));
    assert_eq!(list("waiting_first=true&limit=2"), json!([3, [ids[1], ids[2]]]));
}

#[test]
fn a_paused_run_frees_its_place_and_resumes_without_paying_again() {
    let project = Project::new(&[("g.yaml", CHAIN)]);
    let model = ModelServer::new([on("two").once().hang(), on("").say("fine")]);
    let server = Server::of(model.command(&project, "serve --port 0 --graph g.yaml --max-runs 1"));
    let id = server.run("chain", json!({}));
    eventually(|| (model.received().len() == 2).then_some(()));
    let refused = server.post("/v1/runs", json!({"graph_id": "chain"}));
    assert!(refused.head.contains("retry-after: 1"));
    refused.refuses(429, "--max-runs");

    assert_eq!(server.post(&format!("/v1/runs/{id}/pause"), json!({})).is(200)["phase"], "interrupted");
    server.post(&format!("/v1/runs/{id}/resume"), json!({})).is(202);
    assert_eq!(server.reaches(&id, "done")["state"]["late"], "fine");
    assert_eq!(model.received().len(), 3);
}

#[test]
fn a_counterfactual_is_a_run_of_its_own() {
    let project = Project::new(GRAPHS);
    let unserved = project.start("graphs/approval.yaml");
    let server = Server::start(&project, "--graph graphs/routed.yaml");
    let id = server.run("routed", json!({}));
    server.reaches(&id, "done");
    let fork = |id: &str, mutation| {
        server.post(&format!("/v1/runs/{id}/counterfactual"), json!({"step": 1, "mutation": mutation}))
    };
    let forked = fork(&id, json!({"state_overrides": {"text": "z"}})).is(200);
    let run = server.reaches(forked["run_id"].as_str().unwrap(), "done");
    assert_eq!((&run["state"]["text"], &run["parent_run_id"]), (&json!("zc"), &json!(id)));
    fork(&id, json!({"rule_pack_version": "2"})).refuses(403, "--allow-pack-mutation");
    fork(&unserved, json!({})).refuses(403, "not started with the graph");
}

#[test]
fn the_callback_server_answers_a_run_from_the_command_line() {
    let gate = "name: gated\nsteps: [{id: gate, type: approval_gate, output: decision}]";
    let project = Project::new(&[("g.yaml", gate)]);
    let id = project.start("g.yaml --checkpoint-dir kept");
    let server = Server::of(project.command(&["callback-server", "--port", "0", "--checkpoint-dir", "kept"]));
    let pending = server.get("/pending").is(200)["paused_runs"][0].take();
    assert_eq!((&pending["run_id"], &pending["paused_step_id"]), (&json!(id), &json!("gate")));
    assert_eq!(server.post(&format!("/approve/{id}"), json!({})).is(202)["step_id"], "gate");
    assert_eq!(server.reaches(&id, "done")["state"]["decision"], "approved");
    assert!(server.post(&format!("/reject/{id}"), json!({})).is(409)["error"].is_string());
    assert_eq!(server.post("/webhook", json!({"run_id": id})).is(200), json!({"status": "received"}));
}

#[test]
fn an_artifact_is_listed_and_never_served_as_a_page() {
    let graph = "state: {text: str, artifact_ref: dict}
nodes: {keep: {kind: write_artifact, content_field: text, name: a.html, content_type: text/html}}";
    let project = Project::new(&[("g.yaml", graph)]);
    let server = Server::start(&project, "--graph g.yaml");
    let id = server.run("g", json!({"text": "<p>"}));
    server.reaches(&id, "done");
    let artifacts = server.get(&format!("/v1/runs/{id}/artifacts")).is(200);
    let download = server.get(&format!("/v1/artifacts/{}", artifacts[0]["artifact_id"].as_str().unwrap()));
    assert!(download.head.contains("application/octet-stream"));
    assert_eq!(download.body, "<p>");
}
