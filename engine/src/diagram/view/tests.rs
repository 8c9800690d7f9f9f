use serde_json::{Value as Json, json};

use super::{Choices, save_scenario, view};
use crate::testing::{load_files, snapshot};

const REVIEW: &str = "
state: {draft: str, verdict: str, tries: int}
nodes:
  write: {kind: reason, input: draft}
  judge: {kind: judge, input: draft, rubric: good}
routes:
  judge: {pass: done, fail: write}
--- graph.test.yaml
scenarios:
  # Keep me.
  - {name: slow, fixtures: {judge: [{verdict: fail}, {verdict: fail}, {verdict: pass}]}}
";

const WORKFLOW: &str = "
name: support
steps:
  - {id: ask, type: llm_call, prompt: hi, output: topic}
  - id: route
    type: router
    depends_on: [ask]
    conditions: [{expression: state.topic == 'bill', target: bill}]
    default: other
  - {id: bill, type: approval_gate, depends_on: [route]}
  - {id: other, type: llm_call, prompt: a, depends_on: [route]}
";

fn choices(json: Json) -> Choices {
    serde_json::from_value(json).unwrap()
}

fn show(text: &str, chosen: Json) -> Json {
    json!(view(&load_files(text), &snapshot(text), &choices(chosen)))
}

fn path(view: &Json) -> String {
    let steps = view["run"]["steps"].as_array().unwrap().iter();
    steps.map(|step| step["node"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn verdict(visit: usize, value: &str) -> Json {
    json!({"node": "judge", "visit": visit, "field": "verdict", "value": value})
}

#[test]
fn a_flipped_verdict_holds_for_one_visit() {
    assert_eq!(path(&show(REVIEW, json!({}))), "write judge");
    assert_eq!(path(&show(REVIEW, json!({"picks": [verdict(0, "fail")]}))), "write judge write judge");
}

#[test]
fn picks_are_laid_over_a_scenario() {
    assert_eq!(path(&show(REVIEW, json!({"scenario": "slow"}))), "write judge write judge write judge");
    let view = show(REVIEW, json!({"scenario": "slow", "picks": [verdict(1, "pass")]}));
    assert_eq!(path(&view), "write judge write judge");
}

#[test]
fn a_step_tells_its_changes_and_the_reason_for_each_rule() {
    let view = show(REVIEW, json!({"picks": [verdict(0, "fail")]}));
    insta::assert_snapshot!(serde_json::to_string_pretty(&view["run"]["steps"][1]).unwrap());
}

#[test]
fn a_reply_offers_what_the_router_compares_it_with() {
    let view = show(WORKFLOW, json!({}));
    assert_eq!(path(&view), "ask route other");
    assert_eq!(view["run"]["steps"][0]["dials"][0]["options"], json!(["bill"]));
    for node in ["ask", "route"] {
        let view = show(WORKFLOW, json!({"picks": [{"node": node, "visit": 0, "value": "bill"}]}));
        assert_eq!(path(&view), "ask route bill");
        assert_eq!(view["run"]["steps"][2]["dials"][0]["options"], json!(["approved", "rejected"]));
    }
}

#[test]
fn choices_that_no_longer_fit_are_passed_over() {
    let pick = json!({"node": "gone", "visit": 0, "value": "x"});
    let stale =
        json!({"scenario": "gone", "inputs": {"gone": "1"}, "picks": [pick, verdict(usize::MAX, "fail")]});
    assert_eq!(path(&show(REVIEW, stale)), "write judge");
}

#[test]
fn a_bad_input_leaves_the_picture_and_says_why() {
    let view = show(REVIEW, json!({"inputs": {"tries": "many"}}));
    assert!(view["picture"].is_object() && view["run"].is_null());
    assert!(view["notice"].as_str().unwrap().starts_with("the input `tries` must be"));
}

#[test]
fn a_finding_in_a_route_sits_on_its_node() {
    let view = show(&REVIEW.replace("fail: write", "fail: wirte"), json!({}));
    let finding =
        view["findings"].as_array().unwrap().iter().find(|it| it["code"] == "unknown-node").unwrap();
    assert_eq!(view["picture"]["vertices"][finding["vertex"].as_u64().unwrap() as usize]["path"], "judge");
}

#[test]
fn broken_text_has_no_picture() {
    let view = show("nodes: {a: {kind: echo}\nroutes: [", json!({}));
    assert!(view["picture"].is_null());
    assert!(view["notice"].as_str().unwrap().starts_with("line "));
}

#[test]
fn a_saved_scenario_takes_the_path_that_was_shown() {
    let chosen = choices(json!({"inputs": {"tries": "2"}, "picks": [verdict(0, "fail")]}));
    let (file, text) = save_scenario(&load_files(REVIEW), &snapshot(REVIEW), &chosen, "once more").unwrap();
    assert_eq!(file.to_str(), Some("/graph.test.yaml"));
    assert!(text.contains("# Keep me."));
    let saved = format!("{}--- graph.test.yaml\n{text}", REVIEW.split("--- ").next().unwrap());
    assert_eq!(path(&show(&saved, json!({"scenario": "once more"}))), "write judge write judge");
}
