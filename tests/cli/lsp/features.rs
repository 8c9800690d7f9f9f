use serde_json::json;

use super::editor::{at, range};
use super::{GRAPH, capable, editing};

const TESTS: &str = "\
scenarios:
  - {name: answered, expect: {path: [triage, reply]}}
  - {name: junk, fixtures: {triage: {verdict: spam}}, expect: {visits: [reply]}}
always: [{visit: triage, before: reply}, {visit: reply}]
";
const FILES: [(&str, &str); 2] = [("g.yaml", GRAPH), ("g.test.yaml", TESTS)];

#[test]
fn answers_stay_within_what_the_editor_supports() {
    let graph = GRAPH.replace("kind: echo", "kind: judg");
    let answers = |capabilities| {
        let mut editor = editing(&[("g.yaml", &graph)], capabilities);
        let items = editor.ask("textDocument/completion", "g.yaml", at(3, 20))["items"].take();
        let judge = items.as_array().unwrap().iter().find(|item| item["label"] == "judge").unwrap().clone();
        let fixes = json!({"range": range(3, 17, 17), "context": {"diagnostics": [], "only": ["quickfix"]}});
        json!([
            judge["textEdit"]["newText"],
            editor.ask("textDocument/hover", "g.yaml", at(2, 19))["contents"]["kind"],
            editor.ask("textDocument/documentSymbol", "g.yaml", json!({}))[1]["name"],
            editor.ask("textDocument/codeAction", "g.yaml", fixes)[0]["command"],
        ])
    };
    assert_eq!(answers(capable()), json!(["judge, rubric: $1", "markdown", "nodes", null]));
    assert_eq!(answers(json!({})), json!(["judge", "plaintext", "ticket", "starpath.applyEdit"]));
}

#[test]
fn a_rename_edits_open_and_closed_files_or_says_why_not() {
    let mut editor = editing(&FILES, capable());
    let to = |name: &str| json!({"position": at(3, 3)["position"], "newName": name});
    let changes = editor.ask("textDocument/rename", "g.yaml", to("answer"))["documentChanges"].take();
    assert_eq!(changes[0]["textDocument"], json!({"uri": editor.uri("g.test.yaml"), "version": null}));
    assert_eq!(changes[1]["textDocument"]["version"], 1);
    assert_eq!(changes[1]["edits"][1], json!({"range": range(5, 21, 26), "newText": "answer"}));
    let refusal = editor.ask("textDocument/rename", "g.yaml", to("triage"));
    assert_eq!(refusal, json!({"code": -32803, "message": "the name `triage` is taken"}));
}

#[test]
fn tokens_count_from_the_one_before() {
    let mut editor = editing(&FILES, capable());
    let tokens = editor.ask("textDocument/semanticTokens/range", "g.yaml", json!({"range": range(5, 0, 26)}));
    assert_eq!(tokens["data"], json!([5, 2, 6, 0, 0, 0, 9, 8, 3, 0, 0, 10, 5, 0, 0]));
}

#[test]
fn the_chosen_scenario_decides_hints_and_trace() {
    let mut editor = editing(&FILES, capable());
    for (scenario, steps, hint) in [("answered", 2, "✓ fires at step 0"), ("junk", 1, "✗ not taken")] {
        let listed = editor.ask("starpath/chooseScenario", "g.test.yaml", json!({"scenario": scenario}));
        assert_eq!((&listed["chosen"], &listed["graph"]), (&json!(scenario), &json!(editor.uri("g.yaml"))));
        assert_eq!(
            editor.ask("starpath/trace", "g.yaml", json!({}))["steps"].as_array().unwrap().len(),
            steps
        );
        assert_eq!(
            editor.ask("textDocument/inlayHint", "g.yaml", json!({"range": range(5, 0, 99)}))[0]["label"],
            hint
        );
    }
    assert_eq!(editor.ask("starpath/chooseScenario", "g.yaml", json!({"scenario": "other"}))["code"], -32803);
}

#[test]
fn tests_run_on_unsaved_text() {
    let mut editor = editing(&FILES, capable());
    let results = editor.ask("starpath/test", "g.yaml", json!({}))["results"].take();
    assert_eq!([0, 1, 2, 3].map(|at| results[at]["passed"] == true), [true, false, true, false]);
    assert_eq!(results[1]["failures"][0]["location"]["range"], range(2, 72, 77));
    editor.change("g.yaml", 2, range(5, 34, 38), "reply");
    assert_eq!(
        editor.ask("starpath/test", "g.yaml", json!({"scenario": "junk"}))["results"][0]["passed"],
        true
    );
}

#[test]
fn a_lens_opens_what_compile_prints() {
    let mut editor = editing(&FILES, capable());
    let command = editor.ask("textDocument/codeLens", "g.yaml", json!({}))[2]["command"].take();
    editor.request("workspace/executeCommand", command);
    let shown = editor.wait_for(|message| message["method"] == "window/showDocument");
    let path = shown["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), editor.project.run("compile g.yaml").stdout);
}

#[test]
fn the_diagram_shows_unsaved_text_and_saves_its_choices() {
    let mut editor = editing(&FILES[..1], capable());
    editor.change("g.yaml", 2, range(3, 2, 2), "unsaved: {kind: echo}\n  ");
    assert!(editor.ask("starpath/preview", "g.yaml", json!({})).to_string().contains("unsaved"));
    let params = json!({"name": "mine", "choices": {"inputs": {"ticket": "Hi"}}});
    let changes = editor.ask("starpath/saveScenario", "g.yaml", params)["documentChanges"].take();
    assert_eq!(changes[0], json!({"kind": "create", "uri": editor.uri("g.test.yaml")}));
    editor.project.write("g.test.yaml", changes[1]["edits"][0]["newText"].as_str().unwrap());
    editor.open("g.test.yaml");
    let trace = editor.ask("starpath/trace", "g.yaml", json!({}));
    assert_eq!(json!([trace["scenario"], trace["state"]["ticket"]]), json!(["mine", "Hi"]));
}

#[test]
fn what_no_run_reaches_is_dimmed() {
    let mut editor = editing(&[("g.yaml", &GRAPH.replace("😀: reply", "😀: done"))], capable());
    assert_eq!(editor.diagnosed("g.yaml", &["unreachable-node"])["diagnostics"][0]["tags"], json!([1]));
}
