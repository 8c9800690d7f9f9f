//! The protocol, through the binary. What each feature answers is tested in the engine.

mod editor;
mod features;

use serde_json::{Value as Json, json};

use editor::{Editor, at, range};

const GRAPH: &str = "\
state: {ticket: str, verdict: {type: str, route: true}}
nodes:
  triage: {kind: classify, input: ticket, labels: [вопрос😀, spam]}
  reply: {kind: echo}
routes:
  triage: {вопрос😀: reply, spam: done}
";

fn capable() -> Json {
    json!({
        "workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]}},
        "window": {"showDocument": {"support": true}},
        "textDocument": {
            "publishDiagnostics": {"versionSupport": true, "tagSupport": {"valueSet": [1]}},
            "completion": {"completionItem": {"snippetSupport": true}},
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        },
    })
}

/// With the first file open.
fn editing(files: &[(&str, &str)], capabilities: Json) -> Editor {
    let mut editor = Editor::start(files, capabilities);
    editor.open(files[0].0);
    editor
}

#[test]
fn diagnostics_are_those_of_check_and_follow_the_edits() {
    let mut editor = editing(&[("g.yaml", &GRAPH.replace("spam: done", "spam: rply"))], capable());
    let checked = editor.project.run("check g.yaml --format json").json()["diagnostics"].take();
    let codes: Vec<_> = checked.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect();
    assert_eq!(editor.diagnosed("g.yaml", &codes)["diagnostics"][0]["range"], range(5, 34, 38));
    editor.change("g.yaml", 2, range(5, 34, 38), "done");
    assert_eq!(editor.diagnosed("g.yaml", &[])["version"], 2);
}

#[test]
fn columns_are_in_the_agreed_encoding_both_ways() {
    for (encoding, start) in [("utf-16", 21), ("utf-8", 29)] {
        let mut editor = editing(&[("g.yaml", GRAPH)], json!({"general": {"positionEncodings": [encoding]}}));
        assert_eq!(editor.capabilities["positionEncoding"], encoding);
        editor.change("g.yaml", 2, range(5, start + 1, start + 2), "");
        let published = editor.diagnosed("g.yaml", &["unknown-node"]);
        assert_eq!(published["diagnostics"][0]["range"], range(5, start, start + 4));
    }
}

#[test]
fn a_burst_of_edits_and_requests_keeps_its_order() {
    let mut editor = editing(&[("g.yaml", GRAPH)], capable());
    let mut asked = Vec::new();
    for count in 1..=300 {
        editor.change("g.yaml", count + 1, range(3, 2, 2), "x");
        let mut params = at(3, 2);
        params["textDocument"] = json!({"uri": editor.uri("g.yaml")});
        asked.push((count, editor.begin("textDocument/documentHighlight", params)));
    }
    let (_, cancelled) = asked.remove(250);
    editor.notify("$/cancelRequest", json!({"id": cancelled}));
    for (count, id) in asked {
        assert_eq!(editor.response(id)["result"][0]["range"], range(3, 2, 7 + count as u32));
    }
    let cancelled = editor.response(cancelled);
    assert!(cancelled["error"]["code"] == -32800 || cancelled["result"].is_array());
    editor.wait_for(|message| message["params"]["version"] == 301);
    let versions: Vec<_> = editor.unread.iter().filter_map(|it| it["params"]["version"].as_u64()).collect();
    assert!(versions.is_sorted());
}

#[test]
fn odd_messages_cost_no_more_than_themselves() {
    let mut editor = editing(&[("g.yaml", GRAPH)], capable());
    editor.send("{not json");
    assert_eq!(editor.wait_for(|message| message["error"].is_object())["error"]["code"], -32700);
    assert_eq!(editor.request("no/suchMethod", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    assert_eq!(editor.ask("textDocument/hover", "g.yaml", at(99, 99)), Json::Null);
    assert_eq!(editor.ask("textDocument/hover", "absent.yaml", at(0, 0)), Json::Null);
    editor.change("absent.yaml", 2, range(0, 0, 0), "x");
    editor.change("g.yaml", 2, range(99, 5, 2), "other: 1");
    editor.diagnosed("g.yaml", &["unknown-key"]);
}

#[test]
fn other_yaml_gets_nothing() {
    let mut editor = editing(&[("ci.yaml", "steps: [{run: make}"), ("g.yaml", GRAPH)], capable());
    for method in ["textDocument/completion", "textDocument/documentSymbol", "starpath/scenarios"] {
        assert_eq!(editor.ask(method, "ci.yaml", at(0, 9)), Json::Null);
    }
    editor.open("g.yaml");
    editor.diagnosed("g.yaml", &[]);
    assert_eq!(editor.unread, [Json::Null; 0]);
}

#[test]
fn a_subgraph_is_followed_on_disk_and_in_its_buffer() {
    let (parent, child) = ("nodes: {a: {kind: subgraph, spec: child.yaml}}", "nodes: {b: {kind: ecko}}");
    let mut editor = editing(&[("g.yaml", parent)], capable());
    editor.diagnosed("g.yaml", &["unknown-file"]);
    editor.project.write("child.yaml", child);
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": editor.uri("child.yaml"), "type": 1}]}),
    );
    editor.diagnosed("g.yaml", &[]);
    editor.diagnosed("child.yaml", &["unknown-kind"]);
    editor.project.write("child.yaml", &child.replace("ecko", "echo"));
    editor.open("child.yaml");
    editor.diagnosed("child.yaml", &[]);
    editor.project.write("child.yaml", child);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("child.yaml")}}));
    editor.diagnosed("child.yaml", &["unknown-kind"]);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("g.yaml")}}));
    editor.diagnosed("child.yaml", &[]);
}

#[test]
fn a_test_file_is_marked_until_it_has_its_graph() {
    let mut editor = editing(&[("g.test.yaml", "scenarios: [{name: a}]")], capable());
    editor.diagnosed("g.test.yaml", &["unknown-file"]);
    editor.project.write("g.yaml", GRAPH);
    editor.open("g.yaml");
    editor.diagnosed("g.test.yaml", &[]);
}

#[test]
fn a_pack_keeps_its_marks_while_it_is_open_and_loses_them_as_it_is_mended() {
    let graph = "{ir_version: 1.0.0, id: g, nodes: [{id: a, kind: echo}], governance: [{id: p}]}";
    let rules = "packs/p/rules.clp";
    let files = [("g.yaml", graph), ("packs/p/manifest.yaml", "id: p"), (rules, "(defrool r)")];
    let mut editor = editing(&files, capable());
    editor.diagnosed(rules, &["bad-condition"]);
    editor.open(rules);
    editor.wait_for(|it| {
        it["params"]["version"] == 1 && it["params"]["diagnostics"][0]["code"] == "bad-condition"
    });
    editor.change(rules, 2, range(0, 0, 11), "");
    editor.diagnosed(rules, &[]);
}

#[test]
fn exit_ends_it_while_the_pipe_is_open() {
    for (shuts_down, code) in [(true, 0), (false, 1)] {
        let mut editor = editing(&[("g.yaml", GRAPH)], capable());
        if shuts_down {
            assert_eq!(editor.request("shutdown", json!({})).get("result"), Some(&Json::Null));
        }
        editor.notify("exit", Json::Null);
        assert_eq!(editor.exit_code(), Some(code));
    }
}
