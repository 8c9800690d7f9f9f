#![cfg(unix)]

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use super::workflow;
use crate::support::{Project, Ran};

const EXEC: &str = "--allow exec";

#[test]
fn a_command_needs_its_flag() {
    let project = Project::new(&[("sub/a", "")]);
    let arguments = json!({"command": "ls", "cwd": "sub"});
    project
        .step("shell_command", arguments.clone(), "")
        .exits(2)
        .says("--allow exec: `call` runs `shell_command`");
    assert_eq!(
        project.step("shell_command", arguments, EXEC).out(),
        json!({"returncode": 0, "stdout": "a\n", "stderr": ""})
    );
}

#[test]
fn a_failure_fails_a_step_but_is_a_result_for_rules() {
    let (project, arguments) = (Project::new(&[]), json!({"command": "echo oops >&2; exit 3"}));
    project.step("shell_command", arguments.clone(), EXEC).exits(1).says("the command exited with 3: oops");
    assert_eq!(project.call("std.shell", arguments, EXEC).out()["exit_code"], 3);
}

#[test]
fn a_value_in_a_command_stays_text() {
    let (project, value) = (Project::new(&[]), "it's \"$(touch ran)\"; `touch ran`  *\nEOF");
    for command in [
        "printf '%s\\n' {state.x}",
        "printf '%s\\n' '{state.x}'",
        "printf '%s\\n' \"{state.x}\"",
        "cat <<EOF\n{state.x}\nEOF",
    ] {
        let mut graph = workflow("shell_command", json!({"command": command}));
        graph["state"]["x"] = value.into();
        assert_eq!(project.run_graph(graph, EXEC).out()["stdout"], format!("{value}\n"), "{command}");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn output_and_time_are_bounded() {
    let project = Project::new(&[]);
    let out = project.call("std.shell", json!({"command": "yes | head -c 1000000"}), EXEC).out();
    assert_eq!((out["stdout"].as_str().unwrap().len(), &out["truncated"]), (1 << 16, &json!(true)));
    let out = project.call("std.shell", json!({"command": "sleep 600", "timeout_s": 0.05}), EXEC).out();
    assert_eq!([&out["timed_out"], &out["exit_code"]], [&json!(true), &json!(-1)]);
    project
        .step("shell_command", json!({"command": "sleep 600", "timeout": 0.05}), EXEC)
        .exits(1)
        .says("within 50ms");
}

#[test]
fn a_key_reaches_a_command_only_with_its_flag() {
    let project = Project::new(&[(
        "g.yaml",
        &workflow("shell_command", json!({"command": "echo $MY_API_KEY"})).to_string(),
    )]);
    let stdout = |allowed| {
        let mut command =
            project.command(&["run", "g.yaml", "--json", "--allow", "exec", "--allow", allowed]);
        Ran::of(command.env("MY_API_KEY", "k")).out()["stdout"].take()
    };
    assert_eq!([stdout("env=OTHER"), stdout("env=MY_API_KEY")], ["\n", "k\n"]);
}

/// The grandchild holds a named pipe open, so the pipe ends when it dies.
#[test]
fn children_die_with_their_command_and_with_a_killed_run() {
    for (line, is_killed) in [("exec 3>pipe; sleep 600 &", false), ("sleep 600 >pipe & wait", true)] {
        let project =
            Project::new(&[("g.yaml", &workflow("shell_command", json!({"command": line})).to_string())]);
        assert!(std::process::Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
        let mut command = project.command(&["run", "g.yaml", "--allow", "exec"]);
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut pipe = std::fs::File::open(project.path("pipe")).unwrap();
        if is_killed {
            run.kill().unwrap();
        }
        assert_eq!(pipe.read(&mut [0]).unwrap(), 0);
        assert_eq!(run.wait().unwrap().success(), !is_killed);
    }
}
