use serde_json::json;

use super::harness::{Server, eventually};
use super::{APPROVAL, CHAIN};
use crate::model_server::{ModelServer, on};
use crate::support::Project;

#[test]
fn a_killed_servers_runs_go_on_from_their_last_result() {
    let project = Project::new(&[("chain.yaml", CHAIN), ("approval.yaml", APPROVAL)]);
    let model = ModelServer::new([on("two").once().hang(), on("").say("fine")]);
    let start = || Server::of(model.command(&project, "serve --port 0 --graph ."));
    let server = start();
    let (running, waiting) = (server.run("chain", json!({})), server.run("approval", json!({})));
    server.reaches(&waiting, "waiting");
    eventually(|| (model.received().len() == 2).then_some(()));
    drop(server);

    let server = start();
    assert_eq!(server.reaches(&running, "done")["steps"], 2);
    assert_eq!(model.received().len(), 3);
    server.post(&format!("/v1/runs/{waiting}/respond"), json!({"reply": "approve"})).is(200);
    server.reaches(&waiting, "done");
}

#[test]
fn a_question_times_out_though_it_was_asked_before_the_server_began() {
    let graph = "state: {said: str}
nodes:
  ask: {kind: interrupt, prompt: Well?, timeout: 0.2, on_timeout: 'goto:late'}
  soon: {kind: template, template: soon, out: said}
  late: {kind: template, template: late, out: said}
routes: {soon: done}";
    let halting = graph.replace("goto:late", "halt");
    let project = Project::new(&[("g.yaml", graph), ("halting.yaml", &halting)]);
    let [late, halted] = ["g.yaml", "halting.yaml"].map(|graph| project.start(graph));
    let server = Server::start(&project, "");
    assert_eq!(server.reaches(&late, "done")["state"]["said"], "late");
    assert_eq!(server.reaches(&halted, "failed")["error_class"], "interrupt_timeout");
}

#[test]
fn a_redacted_input_lasts_as_long_as_the_server() {
    let graph = "name: g
state: {pin: ''}
state_schema: {pin: {redact: true}}
steps: [{id: gate, type: approval_gate}]";
    let project = Project::new(&[("g.yaml", graph)]);
    let server = Server::start(&project, "--graph g.yaml --audit-log audit.jsonl");
    let [early, late] = [(); 2].map(|()| server.run("g", json!({"pin": "hunter22"})));
    let approve = |server: &Server, id: &str, params| {
        server.reaches(id, "waiting");
        server.post(&format!("/v1/runs/{id}/respond"), json!({"reply": "approve", "params": params}))
    };
    approve(&server, &early, json!({})).is(200);
    server.reaches(&late, "waiting");
    drop(server);

    let server = Server::start(&project, "--graph g.yaml");
    approve(&server, &late, json!({})).refuses(422, "`pin` is redacted");
    approve(&server, &late, json!({"pin": "hunter22"})).is(200);
    server.reaches(&late, "done");
    assert!(!project.has_anywhere_but("hunter22", &[]));
}
