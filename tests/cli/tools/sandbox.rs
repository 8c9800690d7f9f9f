use serde_json::{Value as Json, json};

use super::server::Server;
use super::workflow;
use crate::support::{Project, Ran};

fn boxed(project: &Project, sandbox: &Json, (tool, arguments): (&str, Json), flags: &str) -> Ran {
    let mut graph = workflow(tool, arguments);
    graph["config"] = json!({"sandbox": sandbox});
    project.run_graph(graph, flags)
}

fn write(path: &str, content: &str) -> (&'static str, Json) {
    ("file_write", json!({"path": path, "content": content}))
}

#[test]
fn a_list_holds_without_enabled() {
    let project = Project::new(&[("in/a", "A")]);
    let sandbox = json!({"readable_paths": ["in"], "writable_paths": ["out"], "max_write_bytes": 2});
    assert_eq!(boxed(&project, &sandbox, ("file_read", json!({"path": "in/a"})), "").out(), "A");
    boxed(&project, &sandbox, write("out/a", "ok"), "").exits(0);
    boxed(&project, &sandbox, write("in/a", "ok"), "--allow path=in").exits(1).says("`writable_paths`");
    boxed(&project, &sandbox, write("out/a", "long"), "").exits(1).says("`max_write_bytes`");
}

#[test]
fn only_enabled_makes_a_missing_list_empty() {
    let project = Project::new(&[]);
    boxed(&project, &json!({"allow_network": false}), write("a", ""), "").exits(0);
    boxed(&project, &json!({"enabled": true}), write("a", ""), "").exits(1).says("sandbox refuses");
}

#[test]
fn a_sandbox_grants_nothing() {
    let project = Project::new(&[]);
    let sandbox = json!({"enabled": true, "allowed_paths": [".git"], "allowed_commands": ["ls"]});
    boxed(&project, &sandbox, write(".git/a", ""), "").exits(2).says("--allow path=.git/a");
    boxed(&project, &sandbox, ("shell_command", json!({"command": "ls"})), "").exits(2).says("--allow exec");
}

#[test]
#[cfg(unix)]
fn a_command_is_one_listed_program() {
    let project = Project::new(&[]);
    let sandbox = json!({"allowed_commands": ["echo", "sh"], "allowed_paths": ["."]});
    let run = |line| {
        boxed(&project, &sandbox, ("shell_command", json!({"command": line})), "--allow exec -s x=a;b")
    };
    assert_eq!(run("echo {state.x}").out()["stdout"], "a;b\n");
    run("ls").exits(1).says("`ls` is not in `allowed_commands`");
    run("./echo").exits(1).says("`./echo` is not in `allowed_commands`");
    run("echo a | echo b").exits(1).says("one program");
    run("echo ../a").exits(1).says("../a is not in `allowed_paths`");
    run("echo ..").exits(1).says(".. is not in `allowed_paths`");
    run("sh -c true").exits(1).says("`danger_opt_in`");
}

#[test]
fn the_network_can_be_narrowed() {
    let (project, server) = (Project::new(&[]), Server::new());
    let get =
        |sandbox| boxed(&project, &sandbox, ("http_request", json!({"url": server.url})), &server.allow);
    get(json!({"allow_network": false})).exits(1).says("`allow_network` is false");
    get(json!({"allowed_domains": ["example.com"]})).exits(1).says("not in `allowed_domains`");
    get(json!({"allowed_schemes": ["https"]})).exits(1).says("not in `allowed_schemes`");
    assert!(server.received().is_empty());
    get(json!({"allowed_domains": ["127.0.0.1"]})).exits(0);
}

#[test]
fn a_subworkflow_stays_inside_its_parents_sandbox() {
    let (tool, arguments) = write("a", "");
    let step = json!({"id": "sub", "type": "subworkflow", "workflow_inline": workflow(tool, arguments)});
    let graph = json!({"name": "w", "config": {"sandbox": {"enabled": true}}, "steps": [step]});
    Project::new(&[]).run_graph(graph, "").exits(1).says("sandbox refuses");
}
