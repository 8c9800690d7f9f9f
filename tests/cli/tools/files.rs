use serde_json::json;

use crate::model_server::{ModelServer, on};
use crate::support::Project;

#[test]
fn both_families_write_and_read() {
    let project = Project::new(&[("dos.txt", "\u{feff}a < b\r\n")]);
    let written = project.step("file_write", json!({"path": "new/a.txt", "content": "größe"}), "").out();
    assert_eq!(written, json!({"written": 5, "path": "new/a.txt"}));
    let appended =
        project.call("std.file_write", json!({"path": "new/a.txt", "content": "é", "append": true}), "");
    assert_eq!(appended.out()["bytes_written"], 2);
    let start = project.call("std.file_read", json!({"path": "new/a.txt", "max_bytes": 3}), "").out();
    assert_eq!([&start["content"], &start["truncated"]], [&json!("gr"), &json!(true)]);
    assert_eq!(project.step("file_read", json!({"path": "dos.txt"}), "").out(), "a < b\n");
    project.step("file_read", json!({"path": "new"}), "").exits(1).says("new is not a file");
}

#[test]
fn a_path_outside_needs_its_flag() {
    let (project, other) = (Project::new(&[]), Project::new(&[("a.txt", "A")]));
    let (file, allow) = (other.path("a.txt"), format!("--allow path={}", other.path("").display()));
    project
        .step("file_read", json!({"path": file}), "")
        .exits(2)
        .says("--allow path=")
        .says("a.txt: `call` calls");
    assert!(!project.path(".stargraph").exists(), "the run must not have started");
    let late = format!("-s x={}", file.display());
    project
        .step("file_read", json!({"path": "state.x"}), &late)
        .exits(1)
        .says("leads out of the working directory");
    assert_eq!(project.step("file_read", json!({"path": file}), &allow).out(), "A");
}

#[test]
fn a_hidden_path_needs_its_flag() {
    let project = Project::new(&[("sub/.env", "A")]);
    project.step("file_read", json!({"path": "sub/.env"}), "").exits(2).says("--allow path=sub/.env");
    assert_eq!(project.step("file_read", json!({"path": "sub/.env"}), "--allow path=sub/.env").out(), "A");
}

#[test]
#[cfg(unix)]
fn a_link_is_judged_by_where_it_leads() {
    let (project, other) = (Project::new(&[]), Project::new(&[]));
    std::os::unix::fs::symlink(other.path("new.txt"), project.path("link")).unwrap();
    let write = |flags: &str| project.step("file_write", json!({"path": "link", "content": "A"}), flags);
    write("").exits(2).says("new.txt");
    assert!(!other.path("new.txt").exists());
    write(&format!("--allow path={}", other.path("").display())).exits(0);
    assert_eq!(other.read("new.txt"), "A");
}

#[test]
fn no_flag_lets_a_tool_write_settings_trust_or_the_journal() {
    let project = Project::new(&[]);
    for path in
        ["starpath.toml", "sub/Starpath.toml", ".home/.config/starpath/trusted/x", ".stargraph/run.sqlite"]
    {
        let ran = project.step("file_write", json!({"path": path, "content": ""}), "--allow path=.");
        ran.exits(1).says("belongs to starpath");
    }
}

#[test]
fn listing_and_searching_leave_out_what_is_hidden() {
    let project = Project::new(&[("d/a.md", "one\ntwo"), ("d/sub/b.md", "two"), ("d/.c.md", "two")]);
    let entries = |pattern| {
        project.call("std.file_list", json!({"path": "d", "pattern": pattern}), "").out()["entries"].take()
    };
    assert_eq!(
        entries("*"),
        json!([{"name": "a.md", "is_dir": false, "size": 7}, {"name": "sub", "is_dir": true, "size": 0}])
    );
    assert_eq!(entries("**/b.*")[0]["name"], "sub/b.md");
    assert_eq!(
        project.call("std.file_search", json!({"path": "d", "regex": "^t"}), "").out()["matches"],
        json!([{"name": "a.md", "line": 2, "text": "two"}, {"name": "sub/b.md", "line": 1, "text": "two"}])
    );
}

#[test]
fn an_edit_needs_one_match_and_keeps_line_ends() {
    let project = Project::new(&[("a.txt", "a\r\nb\r\na\r\n")]);
    let edit = |old| project.call("std.file_edit", json!({"path": "a.txt", "old": old, "new": "c\nd"}), "");
    edit("a").exits(1).says("2 times");
    edit("z").exits(1).says("does not hold");
    edit("a\nb").exits(0);
    assert_eq!(project.read("a.txt"), "c\r\nd\r\na\r\n");
}

#[test]
fn sql_only_reads_and_its_parameters_stay_values() {
    let project = Project::new(&[]);
    let setup = "create table t(n, s); insert into t values (1, 'it''s'), (2, 'it''s'), (3, null)";
    rusqlite::Connection::open(project.path("d.db")).unwrap().execute_batch(setup).unwrap();
    let query = |sql| project.call("std.sql_query", json!({"database": "d.db", "query": sql}), "");
    let arguments = json!({"database": "d.db", "query": "select n from t where s = ?", "params": ["it's"], "max_rows": 1});
    assert_eq!(
        project.call("std.sql_query", arguments, "").out(),
        json!({"columns": ["n"], "rows": [{"n": 1}], "row_count": 1, "truncated": true})
    );
    for sql in
        ["delete from t returning n", "vacuum into 'copy.db'", "attach 'copy.db' as c", "select 1; select 2"]
    {
        query(sql).exits(1);
    }
    assert_eq!(query("select count(*) as c from t").out()["rows"][0]["c"], 3);
    assert!(!project.path("copy.db").exists());
}

#[test]
fn an_artifact_is_kept_beside_the_journal() {
    let project = Project::new(&[]);
    let node = json!({"kind": "write_artifact", "content_field": "text", "name": "../report.md",
        "content_type": "text/markdown", "output_field": "out"});
    let out = project
        .run_graph(json!({"state": {"text": "str", "out": "dict"}, "nodes": {"save": node}}), "-i text=Hi")
        .out();
    let [run, id] = ["run_id", "artifact_id"].map(|key| out[key].as_str().unwrap());
    assert_eq!(project.read(&format!(".stargraph/artifacts/{run}/{id}/report.md")), "Hi");
}

#[test]
fn an_invoked_graph_runs_inside_the_run() {
    let child =
        "state: {name: str, hello: str}\nnodes: {greet: {kind: template, template: 'Hi {name}', out: hello}}";
    let project = Project::new(&[("child.yaml", child)]);
    let out =
        project.call("std.graph_invoke", json!({"graph": "child.yaml", "inputs": {"name": "Ada"}}), "").out();
    assert_eq!(out["final_state"]["hello"], "Hi Ada");
    project.call("std.graph_invoke", json!({"graph": "g.yaml"}), "").exits(1).says("levels deep");
}

#[test]
fn a_model_may_invoke_two_graphs_from_one_node() {
    let invoke = |name| json!({"graph": "read.yaml", "inputs": {"name": name}});
    let model = ModelServer::new([
        on("first").once().call("std_graph_invoke", invoke("b")),
        on("start").call("std_graph_invoke", invoke("a")),
    ]);
    let child = "state: {name: str, tool_result: dict}\nnodes: {r: {kind: tool, tool: std.file_read, inputs: {path: name}}}";
    let graph = "state: {question: str, answer: str}\nnodes: {ask: {kind: react, tools: [std.graph_invoke]}}";
    let project = Project::new(&[("g.yaml", graph), ("read.yaml", child), ("a", "first"), ("b", "second")]);
    let result = model.run(&project, "run g.yaml -i question=start --json").exits(0).json();
    assert!(result["state"]["answer"].as_str().unwrap().contains("second"), "{result}");
    project.run(&format!("replay {}", result["run_id"].as_str().unwrap())).exits(0);
}
