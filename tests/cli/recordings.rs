//! Recording runs, and replaying them.

use serde_json::{Value as Json, json};

use crate::model_server::{KEY, ModelServer, on};
use crate::support::{Project, Ran};

const NOTE: &str = "name: note
config: {model: gpt-4o}
state: {topic: tea}
steps:
  - {id: outline, type: llm_call, prompt: 'Outline {state.topic}', temperature: 0.5, output: outline}
  - {id: aside, type: llm_call, prompt: Aside, output: aside}
  - {id: write, type: llm_call, prompt: 'Write {state.outline}', depends_on: [outline], output: note}
";

const COPY: &str = "name: copy
steps:
  - {id: read, type: tool, tool_name: file_read, tool_args: {path: in.txt}, output: text}
  - {id: save, type: tool, tool_name: file_write, tool_args: {path: out.txt, content: x}, depends_on: [read]}
";

const REPLAY: &str = "replay g.yaml -r r.json --json";

/// A project with `graph` recorded, and the state that its run ended with.
fn recorded(graph: &str, model: &ModelServer, flags: &str) -> (Project, Json) {
    let project = Project::new(&[("g.yaml", graph), ("in.txt", "old")]);
    let state = state(model.run(&project, &format!("run g.yaml --json --record r.json {flags}")));
    (project, state)
}

fn state(ran: Ran) -> Json {
    ran.exits(0).json()["state"].take()
}

#[test]
fn a_recording_stands_in_for_the_model() {
    let (project, expected) = recorded(NOTE, &ModelServer::new([]), "--stream -m other");
    let model = ModelServer::new([]);
    assert_eq!(state(model.run(&project, REPLAY)), expected);
    assert_eq!(state(model.run(&project, "run g.yaml --json --mock-responses r.json -m other")), expected);
    assert!(model.received().is_empty());
}

#[test]
fn a_race_is_replayed_with_its_recorded_winner() {
    let graph = "ir_version: 1.0.0
id: race
state_schema: {question: str, answer: str, text: str, summary: str}
nodes: [{id: a, kind: echo}, {id: slow, kind: reason}, {id: fast, kind: summarize}, {id: z, kind: echo}]
rules: [{id: r, when: {node: a}, then: [{kind: parallel, targets: [slow, fast], join: z, strategy: race}]}]
";
    let (project, _) = recorded(graph, &ModelServer::new([on("tardy").hang()]), "-i question=tardy");
    project.run("verify-determinism g.yaml -r r.json -i question=tardy").exits(0);
    let id = project.run(&format!("{REPLAY} -i question=tardy")).exits(0).json()["run_id"].take();
    project.run(&format!("replay {}", id.as_str().unwrap())).exits(0).says("same path: 3 steps");
}

#[test]
fn any_change_to_a_request_is_a_mismatch_at_its_step() {
    let ((project, _), model) = (recorded(NOTE, &ModelServer::new([]), ""), ModelServer::new([]));
    for (old, new, flags) in
        [("0.5", "0.6", ""), ("4o", "5", ""), ("", "", "-m gpt-5"), ("", "", "-s topic=x")]
    {
        project.write("g.yaml", &NOTE.replace(old, new));
        let failed =
            model.run(&project, &format!("{REPLAY} {flags}")).exits(1).says("does not match the recording");
        assert!(failed.json()["error"].as_str().unwrap().contains("`outline`"));
    }
    let fallback =
        model.run(&project, &format!("{REPLAY} -s topic=x --allow-default-fallback")).says("placeholder");
    assert_eq!(state(fallback)["outline"], "Mock response");
    assert!(model.received().is_empty());
}

#[test]
fn a_model_that_a_flag_chose_is_not_passed_off_as_the_files() {
    let model = ModelServer::new([]);
    let (project, _) = recorded(NOTE, &model, "-m other");
    model.run(&project, &format!("{REPLAY} -m gpt-4o")).exits(1).says("from the model `other`");
}

#[test]
fn a_cut_runs_only_its_steps_live() {
    let (project, _) = recorded(NOTE, &ModelServer::new([]), "");
    for (flags, calls) in [("--force-live outline", 1), ("--live-from outline --record new.json", 2)] {
        let model = ModelServer::new([]);
        model.run(&project, &format!("{REPLAY} {flags}")).exits(0);
        assert_eq!(model.received().len(), calls, "{flags}");
    }
    let model = ModelServer::new([]);
    assert_eq!(state(model.run(&project, "replay g.yaml -r new.json --json"))["aside"], "re: Aside");
    model.run(&project, &format!("{REPLAY} --live-from outlin")).exits(2).says("did you mean `outline`?");
    model.run(&project, &format!("{REPLAY} --live-from write --record r.json")).exits(2).says("of its own");
    model.run(&project, "run g.yaml --record g.yaml").exits(2).says("not overwritten");
    assert!(model.received().is_empty());
}

#[test]
fn a_replay_changes_nothing_outside_unless_told_to() {
    let (project, _) = recorded(COPY, &ModelServer::new([]), "");
    project.write("out.txt", "mine");
    project.run(REPLAY).exits(1).says("no result for this call to `file_write`");
    project.run(&format!("{REPLAY} --tools replay")).exits(1).says("no result for this call to `file_read`");
    assert_eq!(project.read("out.txt"), "mine");
    project.run(&format!("{REPLAY} --tools live")).exits(0);
    assert_eq!(project.read("out.txt"), "x");
}

#[test]
fn recorded_tools_are_served_or_verified() {
    let (project, expected) = recorded(COPY, &ModelServer::new([]), "--record-tools");
    project.run(&format!("{REPLAY} --tools verify")).exits(0);
    ["in.txt", "out.txt"].iter().for_each(|name| project.write(name, "new"));
    assert_eq!(state(project.run(REPLAY)), expected);
    project.run(&format!("{REPLAY} --tools verify")).exits(1).says("it was 'old', and is now 'new'");
    assert_eq!(project.read("out.txt"), "new");
}

#[test]
fn verify_determinism_compares_replays_with_the_recorded_run() {
    let (project, _) = recorded(COPY, &ModelServer::new([]), "--record-tools");
    let verify = "verify-determinism g.yaml -r r.json --runs 3";
    let agreed = project.run(&format!("{verify} --events-out e.jsonl")).exits(0);
    assert_eq!(agreed.stdout, "deterministic: 3 replays agree (2 steps, done)\n");
    assert_eq!(project.read("e.jsonl").lines().count(), 2);
    project.write("in.txt", "new");
    project.run(&format!("{verify} --tools live")).exits(1).says("--- the recording\n+++ replay 1\n");
}

#[test]
fn keys_and_redacted_fields_reach_no_recording() {
    let graph = format!("{NOTE}state_schema: {{topic: {{redact: true}}}}");
    let model = ModelServer::new([on("Aside").say(KEY)]);
    let (project, _) = recorded(&graph, &model, "-s topic=hunter22 --record-tools");
    assert!(["hunter22", KEY].iter().all(|secret| !project.read("r.json").contains(secret)));
    model.run(&project, &format!("{REPLAY} -s topic=hunter22")).exits(0);
    assert_eq!(model.received().len(), 3);
}

#[test]
fn a_secret_is_recognised_with_its_quotes_escaped() {
    let (graph, secret) = (format!("{NOTE}state_schema: {{topic: {{redact: true}}}}"), r#"hunter"'22"#);
    let said = format!(r#"{} or 'hunter"\'22'"#, json!({"topic": secret}));
    let (project, expected) =
        recorded(&graph, &ModelServer::new([on("Outline").say(&said)]), &format!("-s topic={secret}"));
    assert_eq!(expected["outline"], r#"{"topic":"<redacted:topic:json>"} or '<redacted:topic:python>'"#);
    assert_eq!(state(project.run(&format!("{REPLAY} -s topic={secret}"))), expected);
    assert!(!project.has_anywhere_but("hunter", &[]));
}

#[test]
fn redaction_leaves_a_replay_of_tools_strict() {
    let graph = format!("{COPY}state_schema: {{pin: {{redact: true}}}}");
    let (project, _) = recorded(&graph, &ModelServer::new([]), "--record-tools");
    project.run(REPLAY).exits(0);
    project.write("g.yaml", &graph.replace("content: x", "content: y"));
    project.run(REPLAY).exits(1).says("no result for this call to `file_write`");
}

const REVIEW: &str = "state: {content: str, verdict: str, tool_result: dict}
nodes:
  check: {kind: judge, rubric: Is it kind?}
  read: {kind: tool, tool: std.file_read, static: {path: in.txt}}
  ask: {kind: interrupt, prompt: Send it?}
routes: {check: {fail: check, pass: read}, read: ask, ask: done}
";

#[test]
fn a_recording_follows_its_run_through_a_loop_and_a_pause() {
    let project = Project::new(&[("g.yaml", REVIEW), ("in.txt", "old")]);
    let model = ModelServer::new([on("").once().json(json!({"verdict": "fail", "score": 0}))]);
    let id =
        model.run(&project, "run g.yaml --json --record r.json --record-tools").exits(3).json()["run_id"]
            .take();
    let id = id.as_str().unwrap();
    model.run(&project, &format!("respond {id} --approve")).exits(0);
    project.run(&format!("runs {id} --record again.json --record-tools")).exits(0);
    assert_eq!(project.read("again.json"), project.read("r.json"));
    let agreed = model.run(&project, "verify-determinism g.yaml -r r.json").exits(0);
    assert!(agreed.stdout.contains("(4 steps, done)"), "{}", agreed.stdout);
    model.run(&project, &format!("{REPLAY} --live-from read")).exits(3);
    assert_eq!(model.received().len(), 2);
}

#[test]
fn a_recording_of_format_1_still_replays() {
    let recording = include_str!("recordings/format-1.json");
    let (project, model) = (Project::new(&[("g.yaml", REVIEW), ("r.json", recording)]), ModelServer::new([]));
    assert_eq!(state(model.run(&project, REPLAY))["tool_result"]["content"], "old");
    project.write("r.json", &recording.replace("\"_starpath\": 1", "\"_starpath\": 2"));
    model.run(&project, REPLAY).exits(2).says("newer");
}

/// The keys are what Python makes of each version's recipe.
#[test]
fn agentlooms_recordings_replay() {
    let graph = "name: g\nsteps: [{id: a, type: llm_call, prompt: Café, temperature: 0, output: out}]";
    let reply = json!({"content": "Yes", "model": "gpt-4o-mini-2024-07-18", "usage": {"total_tokens": 1}});
    let (first, second) = (
        "7e264dac43408725ff87925859677f7bb1c5fb78ccb4feddbce13fdd3328bce7",
        "5152343deb5fb27514045c38962d9451377fad4926d1a355dd601545c655f56d",
    );
    for recording in [json!({first: reply}), json!({"_version": 2, second: reply})] {
        let (project, model) =
            (Project::new(&[("g.yaml", graph), ("r.json", &recording.to_string())]), ModelServer::new([]));
        assert_eq!(state(model.run(&project, REPLAY))["out"], "Yes");
        model.run(&project, &format!("{REPLAY} -m gpt-4o")).exits(1).says("the recording");
    }
}
