use serde_json::{Value as Json, json};

use crate::support::Project;

const GRAPH: &str = "state: {name: str, verdict: str, greeting: str}
nodes:
  judge: {kind: template, template: kind, out: verdict}
  hello: {kind: template, template: 'Hello, {name}', out: greeting}
  shoo: {kind: template, template: 'Go away, {name}', out: greeting}
routes:
  judge: [{if: \"verdict == 'kind'\", to: hello}, {to: shoo}]
  hello: done
  shoo: done
";

/// The result of forking a run of `GRAPH` with this mutation.
fn fork(mutation: Json, flags: &str) -> Json {
    let project = Project::new(&[("g.yaml", GRAPH), ("m.json", &mutation.to_string())]);
    let id = project.start("g.yaml -i name=Ada");
    let before = project.run(&format!("inspect {id} --json")).stdout;
    let result = project.run(&format!("replay {id} --mutation m.json --json {flags}")).exits(0).json();
    assert_eq!(project.run(&format!("inspect {id} --json")).stdout, before);
    let stored = project.run(&format!("inspect {} --json", result["run_id"].as_str().unwrap())).json();
    assert_eq!(stored["state"], result["state"]);
    let promise = project.run("counterfactual g.yaml --step 0 --mutate m.json").exits(0).stdout;
    assert!(promise.ends_with(&format!("derived_graph_hash={}\n", stored["graph_hash"].as_str().unwrap())));
    result
}

#[test]
fn an_override_holds_from_its_step_on() {
    let result = fork(json!({"state_overrides": {"name": "Bo"}, "facts_assert": null}), "--from-step 1");
    assert_eq!(
        (&result["state"]["greeting"], &result["divergence"]["step"]),
        (&json!("Hello, Bo"), &json!(1))
    );
}

#[test]
fn an_override_of_what_the_step_writes_reroutes_it() {
    assert_eq!(
        fork(json!({"state_overrides": {"verdict": "rude"}}), "")["state"]["greeting"],
        "Go away, Ada"
    );
}

#[test]
fn an_output_is_overridden_only_from_the_fork_on() {
    let mutation = json!({"node_output_overrides": {"judge": {"verdict": "rude"}}});
    assert_eq!(fork(mutation.clone(), "")["state"]["greeting"], "Go away, Ada");
    assert_eq!(fork(mutation, "--from-step 1")["divergence"], Json::Null);
}

#[test]
fn facts_can_be_asserted_and_retracted() {
    let graph = "ir_version: 1.0.0
id: g
state_schema: {message: str}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
rules:
  - {id: flag, when: '(node-id (id a))', then: [{kind: assert, fact: hold, slots: '{\"why\": \"audit\"}'}]}
  - {id: held, when: '(node-id (id b)) (hold)', then: [{kind: halt}]}
";
    let project = Project::new(&[("g.yaml", graph), ("m.yaml", "facts_retract: [{template: hold}]")]);
    let id = project.start("g.yaml");
    let freed = project.run(&format!("replay {id} --mutation m.yaml --from-step 1 --json")).exits(0).json();
    assert_eq!(freed["divergence"]["replayed"]["to"], json!(["c"]));
    project.write("m.yaml", "facts_assert: [{template: hold, slots: {why: again}}]");
    let held = project
        .run(&format!("replay {} --mutation m.yaml --from-step 1 --json", freed["run_id"].as_str().unwrap()));
    assert_eq!(held.exits(0).json()["divergence"]["replayed"]["rule"], "held");
}

#[test]
fn an_answer_is_replayed_unless_it_is_replaced() {
    let graph = "state: {note: str}\nnodes: {ask: {kind: interrupt, prompt: Say, out: note}, say: {kind: template, template: '{note}!', out: note}}";
    let project =
        Project::new(&[("g.yaml", graph), ("m.json", r#"{"respond_payloads": {"0": {"note": "no"}}}"#)]);
    let id = project.start("g.yaml");
    project.run(&format!("respond {id} --arg answer=yes")).exits(0);
    project.run(&format!("replay {id}")).exits(0).says("same path: 2 steps");
    project.write("m.json", r#"{"respond_payloads": {"0": "no"}}"#);
    assert_eq!(
        project.run(&format!("replay {id} --mutation m.json --json")).exits(0).json()["state"]["note"],
        "no!"
    );
    project.write("m.json", r#"{"respond_payloads": {"1": "no"}}"#);
    project.run(&format!("replay {id} --mutation m.json")).exits(2).says("`say`, which asked nothing");
}

#[test]
fn an_edited_graph_leads_with_its_first_divergence() {
    let project = Project::new(&[("g.yaml", GRAPH), ("new.yaml", &GRAPH.replace("== 'kind'", "!= 'kind'"))]);
    let id = project.start("g.yaml -i name=Ada");
    let ran = project.run(&format!("replay {id} --graph new.yaml --diff")).exits(0);
    insta::assert_snapshot!(ran.stderr, @"
    diverges at step 0
      the run:  judge  → hello by r-judge-1
      the fork: judge  → shoo by r-judge-2
    ");
    let diff: Json = serde_json::from_str(ran.stdout.lines().nth(1).unwrap()).unwrap();
    assert_eq!(diff["steps"][0]["diverged_at"], "edge_taken");
    assert_eq!(
        diff["final_state_diff"],
        json!([{"op": "replace", "path": "/greeting", "value": "Go away, Ada"}])
    );
}

#[test]
fn a_difference_names_only_the_parts_that_differ() {
    let workflow = "name: w
config: {provider: mock}
steps:
  - {id: a, type: llm_call, prompt: Hi, output: doc.title}
  - {id: b, type: llm_call, prompt: Hi, output: doc.title, depends_on: [a]}";
    let project = Project::new(&[("w.yaml", workflow), ("m.yaml", "node_output_overrides: {a: other}")]);
    let ran = project.run(&format!("replay {} --mutation m.yaml --diff", project.start("w.yaml"))).exits(0);
    let diff: Json = serde_json::from_str(ran.stdout.lines().nth(1).unwrap()).unwrap();
    let [title, record] = ["/doc/title", "/steps/a/output"]
        .map(|path| json!({"op": "replace", "path": path, "value": "other"}));
    assert_eq!(diff["steps"][0]["state_diff"], json!([title, record]));
    assert_eq!([&diff["steps"][1]["state_diff"], &diff["final_state_diff"]], [&json!([record]); 2]);
}

#[test]
fn a_mutation_that_would_change_nothing_is_refused() {
    let project = Project::new(&[("g.yaml", GRAPH)]);
    let id = project.start("g.yaml");
    for (mutation, complaint) in [
        ("state_overides: {}", "unknown field `state_overides`"),
        ("state_overrides: {nme: x}", "did you mean `name`?"),
        ("node_output_overrides: {juge: {}}", "did you mean `judge`?"),
        ("node_output_overrides: {judge: {verdit: x}}", "did you mean `verdict`?"),
        ("rule_pack_version: '2'", "mounts no pack"),
    ] {
        project.write("m.yaml", mutation);
        project.run(&format!("replay {id} --mutation m.yaml")).exits(2).says(complaint);
    }
    project.run(&format!("replay {id} --from-step 2")).exits(2).says("there is no step 2");
}
