use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::server::serve;
use crate::support::{Project, Ran};

const SETTINGS: &str = "[mcp.calc]\ncommand = 'python3'\nargs = ['server.py']\nenv = {GIVEN = 'yes'}\n";

fn project() -> Project {
    Project::new(&[("starpath.toml", SETTINGS), ("server.py", include_str!("mcp_server.py"))])
}

#[test]
fn a_server_is_not_started_until_it_is_trusted() {
    project().call("calc.add", json!({"a": 1}), "").exits(2).says("starpath trust");
    project().run("tools").exits(2).says("the MCP server `calc` comes from");
}

#[test]
#[ignore = "needs Python"]
fn both_families_call_a_server_on_stdio() {
    let project = project();
    assert_eq!(project.call("calc.add", json!({"a": 1, "b": 2}), "--trust").out(), json!({"sum": 3}));
    assert_eq!(project.step("calc.env", json!({"name": "GIVEN"}), "--trust").out(), json!({"text": "yes"}));
    project.step("calc.sub", json!({}), "--trust").exits(1).says("it has no tool `sub`");
}

#[test]
#[ignore = "needs Python"]
fn a_server_sees_only_the_variables_that_it_is_passed() {
    let project = project();
    project.step("calc.env", json!({"name": "MINE"}), "");
    let run = || Ran::of(project.command(&["run", "g.yaml", "--trust", "--json"]).env("MINE", "m"));
    run().exits(1).says("`calc.env` failed: not set");
    project.write("starpath.toml", &format!("{SETTINGS}pass_env = ['MINE']"));
    assert_eq!(run().out()["text"], "m");
}

#[test]
fn a_server_that_cannot_start_is_named() {
    let project = Project::new(&[("starpath.toml", "[mcp.gone]\ncommand = './absent'")]);
    project.step("gone.tool", json!({}), "--trust").exits(1).says("the MCP server `gone`: cannot start");
}

#[test]
fn a_server_on_http_gets_its_token() {
    let answer = async |headers: HeaderMap, Json(request): Json<Value>| {
        let result = match request["method"].as_str().unwrap() {
            "initialize" => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "t", "version": "1"}})
            }
            "tools/list" => json!({"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}),
            "tools/call" => {
                json!({"content": [], "structuredContent": {"is_known": headers["authorization"] == "Bearer t0ken"}})
            }
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
    };
    let address = serve(Router::new().route("/mcp", post(answer)));
    let project = Project::new(&[(
        "starpath.toml",
        &format!("[mcp.web]\nurl = 'http://{address}/mcp'\ntoken_env = 'T'"),
    )]);
    project.step("web.who", json!({}), "--trust").exits(1).says("it needs T to be set");
    let ran = Ran::of(project.command(&["run", "g.yaml", "--trust", "--json"]).env("T", "t0ken"));
    assert_eq!(ran.out(), json!({"is_known": true}));
}

#[test]
fn the_tools_command_lists_and_describes() {
    let project = Project::new(&[]);
    assert!(project.run("tools").exits(0).stdout.contains("Runs a shell command. Needs --allow exec.\n"));
    insta::assert_snapshot!(project.run("tools std.file_read").exits(0).stdout, @"
    std.file_read
    Reads a text file.

      path (str, required)  The file, under the working directory.
      max_bytes (int, default 1048576)  The most bytes to read.

    It gives path, content, truncated.
    ");
    assert_eq!(
        project.run("tools file_write --json").json()[0]["schema"]["required"],
        json!(["path", "content"])
    );
    project.run("tools std.shel").exits(2).says("did you mean `std.shell`?");
}

#[test]
#[ignore = "needs Python"]
fn check_knows_the_saved_listing_and_starts_nothing() {
    let graph = "state: {tool_result: dict}
nodes:
  a: {kind: tool, tool: calc.ad}
  b: {kind: tool, tool: calc.add, static: {b: two}}
  c: {kind: tool, tool: calc.env, static: {anything: 1}}
";
    let project = project();
    project.write("g.yaml", graph);
    project.run("check g.yaml").exits(0);
    assert!(
        project.run("tools --trust").exits(0).says("saved 2 MCP tools").stdout.contains("Adds two numbers.")
    );
    project.write("server.py", "");
    let found = project.run("check g.yaml --format json").exits(1).json()["diagnostics"].take();
    let errors = found.as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    assert_eq!(
        errors.map(|it| &it["code"]).collect::<Vec<_>>(),
        ["unknown-tool", "bad-arguments", "type-mismatch"]
    );
}
