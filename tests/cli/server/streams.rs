use std::io::{BufRead, Read};

use serde_json::{Value as Json, json};

use super::harness::Server;
use super::{CHAIN, GRAPHS};
use crate::model_server::{ModelServer, on};
use crate::support::Project;

fn events(server: &Server, path: &str, headers: &[&str]) -> impl Iterator<Item = Json> + use<> {
    let mut lines = server.open(&format!("GET {path}"), headers, "").lines().map(Result::unwrap);
    lines.find(String::is_empty);
    lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
}

fn outline(events: impl IntoIterator<Item = Json>) -> String {
    let name = |event: Json| event.get("from_node").unwrap_or(&event["type"]).as_str().unwrap().to_owned();
    events.into_iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_stream_goes_on_after_any_of_its_events() {
    let (project, model) = (Project::new(&[("g.yaml", CHAIN)]), ModelServer::new([on("").say("fine")]));
    let server = Server::of(model.command(&project, "serve --port 0 --graph g.yaml --stream"));
    let path = format!("/v1/runs/{}/events", server.run("chain", json!({})));
    let all: Vec<_> = events(&server, &path, &[]).collect();
    assert!(outline(all.clone()).ends_with("token model_reply second result"), "{}", outline(all));
    for (at, event) in all.iter().enumerate() {
        let rest = events(&server, &path, &[&format!("Last-Event-ID: {}", event["id"].as_str().unwrap())]);
        assert_eq!(outline(rest), outline(all[at + 1..].to_vec()));
    }
    server.get(&format!("{path}?last_event_id=other:0:0")).refuses(422, "RUN_ID:STEP:SEQ");
}

#[test]
fn a_stream_outlasts_a_question_and_a_restart() {
    let asking_rule = "ir_version: 1.0.0
id: asking
state_schema: {message: str}
nodes: [{id: write, kind: echo}, {id: approve, kind: echo}, {id: send, kind: echo}]
rules: [{id: ask, when: '(node-id (id approve))', then: [{kind: interrupt, prompt: Well?}]}]";
    for graph in [GRAPHS[0].1, asking_rule] {
        let project = Project::new(&[("g.yaml", graph)]);
        let server = Server::start(&project, "--graph g.yaml");
        let id = server.run("g", json!({}));
        let before: Vec<_> = events(&server, &format!("/v1/runs/{id}/events"), &[]).take(2).collect();
        drop(server);

        let server = Server::start(&project, "");
        let path = format!("/v1/runs/{id}/events?last_event_id={}", before[1]["id"].as_str().unwrap());
        let after = events(&server, &path, &[]);
        server.post(&format!("/approve/{id}"), json!({})).is(202);
        assert_eq!(outline(before.into_iter().chain(after)), "write waiting_for_input approve send result");
    }
}

#[test]
fn the_firehose_has_only_what_is_new() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs");
    let id = server.run("approval", json!({}));
    server.reaches(&id, "waiting");
    let all = events(&server, "/v1/events", &[]);
    project.run(&format!("respond {id} --approve")).exits(0);
    assert_eq!(outline(all.take(3)), "approve send result");
}

#[test]
fn a_websocket_has_the_same_events_and_then_closes() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs");
    let upgrade = [
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ];
    let frames = |id: &str| {
        let mut socket = server.open(&format!("GET /v1/runs/{id}/stream"), &upgrade, "");
        socket.by_ref().lines().map(Result::unwrap).find(String::is_empty);
        let mut read =
            |count: usize| socket.by_ref().bytes().take(count).map(Result::unwrap).collect::<Vec<_>>();
        let number = |bytes: &[u8]| usize::from(u16::from_be_bytes([bytes[0], bytes[1]]));
        let mut events = Vec::new();
        loop {
            let head = read(2);
            let length = if head[1] == 126 { number(&read(2)) } else { head[1].into() };
            match (head[0], read(length)) {
                (0x81, text) => events.push(serde_json::from_slice(&text).unwrap()),
                (_, close) => return (outline(events), number(&close)),
            }
        }
    };
    assert_eq!(frames(&server.run("routed", json!({}))), ("a c result".into(), 1000));
    assert_eq!(frames("nobody"), (String::new(), 1008));
}
