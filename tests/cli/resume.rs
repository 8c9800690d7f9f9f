//! Runs that are cut off, and what it takes to carry them on.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use serde_json::Value as Json;

use crate::model_server::{ModelServer, on};
use crate::support::{Project, Ran};

/// Two laps of a loop with a parallel round of subgraphs, then a pause, then one more call.
const TOUR: &str = r#"ir_version: 1.0.0
id: tour
state_schema: {laps: str, left: str, right: str, last: str}
nodes:
  - {id: lap, kind: template, config: {template: '{laps}x', out: laps}}
  - {id: l, kind: subgraph, spec: ask.yaml, config: {inputs: {laps: laps}, outputs: {left: reply}}}
  - {id: r, kind: subgraph, spec: ask.yaml, config: {inputs: {laps: laps}, outputs: {right: reply}}}
  - {id: join, kind: echo}
  - {id: pause, kind: interrupt, config: {prompt: Go on?}}
  - {id: end, kind: subgraph, spec: ask.yaml, config: {inputs: {laps: left}, outputs: {last: reply}}}
rules:
  - {id: fan, when: {node: lap}, then: [{kind: parallel, targets: [l, r], join: join}]}
  - {id: again, when: {node: join, laps: x}, then: [{kind: goto, target: lap}]}
"#;
const ASK: &str = "name: ask
state: {laps: ''}
steps:
  - {id: one, type: llm_call, prompt: 'first {laps}', output: draft}
  - {id: two, type: llm_call, prompt: 'then {draft}', output: reply, depends_on: [one]}
";
const CALLS: usize = 10;

const CHAIN: &str = "name: chain
steps:
  - {id: a, type: llm_call, prompt: first, output: a}
  - {id: b, type: llm_call, prompt: 'then {a}', output: b, depends_on: [a], retry: {max_retries: 0}}
";

fn tour() -> (Project, ModelServer) {
    let rules = [
        on("first xx").say("B"),
        on("first x").say("A"),
        on("then A").say("a"),
        on("then B").say("b"),
        on("").say("z"),
    ];
    (
        Project::new(&[
            ("g.yaml", TOUR),
            ("ask.yaml", ASK),
            ("warm.yaml", "state: {x: str}\nnodes: {a: {kind: echo}}"),
        ]),
        ModelServer::new(rules),
    )
}

fn journal(project: &Project) -> Connection {
    Connection::open(project.path(".stargraph/run.sqlite")).unwrap()
}

fn stored(project: &Project, graph: &str) -> Option<Json> {
    project.run(&format!("history --workflow {graph} --json")).exits(0).json().get(0).cloned()
}

/// The command that takes the tour further, if it is not over.
fn next_command(project: &Project) -> Option<String> {
    let Some(run) = stored(project, "tour") else { return Some("run g.yaml".to_owned()) };
    let id = run["run_id"].as_str().unwrap();
    match run["status"].as_str().unwrap() {
        "done" => None,
        "waiting" => Some(format!("resume {id} --approve")),
        "interrupted" => Some(format!("resume {id}")),
        status => panic!("the run is {status}: {}", run["error"]),
    }
}

/// Finishes the tour without making a finished call again, and gives its steps and its state.
fn finish(project: &Project, server: &ModelServer) -> (Vec<Json>, Json) {
    let query =
        "SELECT count(*) FROM starpath_effects WHERE request ->> 'kind' = 'model' AND result IS NOT NULL";
    let finished = stored(project, "tour")
        .map_or(0, |_| journal(project).query_row(query, [], |row| row.get::<_, u32>(0)).unwrap());
    let before = server.received().len();
    while let Some(command) = next_command(project) {
        assert!(matches!(server.run(project, &command).code, 0 | 3));
    }
    assert_eq!(server.received().len() - before, CALLS - finished as usize);
    let run = project
        .run(&format!("inspect {} --json", stored(project, "tour").unwrap()["run_id"].as_str().unwrap()))
        .json();
    (run["steps"].as_array().unwrap().iter().map(|step| step["node"].clone()).collect(), run["state"].clone())
}

#[test]
fn a_run_cut_at_any_commit_ends_as_an_undisturbed_one() {
    let (project, server) = tour();
    let undisturbed = finish(&project, &server);
    assert_eq!(undisturbed.1["right"], "b");
    for commits in 0.. {
        let (project, server) = tour();
        project.start("warm.yaml");
        let fuse = format!(
            "CREATE TABLE fuse AS SELECT {commits} AS commits;
             CREATE TRIGGER cut BEFORE UPDATE ON starpath_runs BEGIN
                 SELECT raise(ABORT, 'cut') FROM fuse WHERE commits = 0;
                 UPDATE fuse SET commits = commits - 1;
             END"
        );
        journal(&project).execute_batch(&fuse).unwrap();
        let is_cut = std::iter::from_fn(|| next_command(&project))
            .any(|command| server.run(&project, &command).code == 2);
        journal(&project).execute_batch("DROP TRIGGER cut").unwrap();
        assert_eq!(finish(&project, &server), undisturbed, "after {commits} commits");
        if !is_cut {
            return assert!(commits > CALLS);
        }
    }
}

#[test]
#[ignore = "takes a minute"]
fn a_run_killed_at_any_moment_ends_as_an_undisturbed_one() {
    let (project, server) = tour();
    let began = Instant::now();
    server.run(&project, "run g.yaml").exits(3);
    let (span, undisturbed, mut chance) =
        (began.elapsed(), finish(&project, &server), fastrand::Rng::with_seed(1));
    for _ in 0..100 {
        let (project, server) = tour();
        for command in std::iter::from_fn(|| next_command(&project)).take(2) {
            let mut child = server
                .command(&project, &command)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(span.mul_f64(chance.f64()));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        // A server of its own, since the first may still be reading a killed process's request.
        assert_eq!(finish(&project, &tour().1), undisturbed);
    }
}

fn wait_until(is_so: impl Fn() -> bool) {
    (0..3000)
        .find(|_| {
            is_so() || {
                std::thread::sleep(Duration::from_millis(10));
                false
            }
        })
        .expect("it never happened");
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_run_that_only_then_can_be_resumed() {
    let project = Project::new(&[("w.yaml", CHAIN)]);
    let server = ModelServer::new([on("first").say("one"), on("then").once().hang(), on("then").say("two")]);
    let child = server
        .command(&project, "run w.yaml --json")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| server.received().len() == 2);
    let run = stored(&project, "chain").unwrap();
    let resume = format!("resume {} --json", run["run_id"].as_str().unwrap());
    assert_eq!(run["status"], "running");
    server.run(&project, &resume).exits(1).says("running in another process");

    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let result: Json = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!([&result["status"], &result["state"]["a"]], ["interrupted", "one"]);
    assert_eq!(server.run(&project, &resume).exits(0).json()["state"]["b"], "two");
    assert_eq!(server.received().len(), 3);
}

#[test]
fn only_the_call_that_failed_is_made_again() {
    let project = Project::new(&[("w.yaml", CHAIN)]);
    let server =
        ModelServer::new([on("first").say("one"), on("then").once().fail(400, "no"), on("then").say("two")]);
    let id = server.run(&project, "run w.yaml --json").exits(1).json()["run_id"].as_str().unwrap().to_owned();
    project.run(&format!("replay {id}")).exits(1).says("same path");
    assert_eq!(server.run(&project, &format!("resume {id} --json")).exits(0).json()["state"]["b"], "two");
    assert_eq!(server.received().len(), 3);
    assert_eq!(project.run(&format!("inspect {id}")).stdout.lines().count(), 2);
    server.run(&project, &format!("resume {id}")).exits(1).says("nothing to resume");
}

#[test]
fn a_loop_goes_on_under_a_higher_limit() {
    let graph = "state: {n: str}
nodes: {a: {kind: template, template: '{n}x', out: n}}
routes: {a: [{if: 'visits.a < 5', to: a}, {to: done}]}";
    let project = Project::new(&[("g.yaml", graph)]);
    let id = project.start("g.yaml --max-visits 3");
    project.run(&format!("resume {id}")).exits(1).says("--max-visits");
    assert_eq!(
        project.run(&format!("resume {id} --max-visits 9 --json")).exits(0).json()["state"]["n"],
        "xxxxx"
    );
    project.run(&format!("replay {id}")).exits(0).says("same path: 5 steps");
}

#[cfg(unix)]
#[test]
fn a_side_effect_that_was_cut_off_is_repeated_only_on_request() {
    let workflow = "name: w
steps: [{id: pay, type: tool, tool_name: shell_command, tool_args: {command: 'echo paid >>ledger; test -e go || sleep 60'}}]";
    let project = Project::new(&[("w.yaml", workflow), ("ledger", "")]);
    let mut child = project.command(&["run", "w.yaml", "-q", "--allow", "exec"]).spawn().unwrap();
    wait_until(|| !project.read("ledger").is_empty());
    child.kill().and_then(|()| child.wait()).unwrap();
    project.write("go", "");
    let resume =
        format!("resume {} --allow exec", stored(&project, "w").unwrap()["run_id"].as_str().unwrap());
    for _ in 0..2 {
        project.run(&resume).exits(1).says("`shell_command` may have taken effect");
    }
    assert_eq!(project.read("ledger"), "paid\n");
    project.run(&format!("{resume} --repeat")).exits(0);
    assert_eq!(project.read("ledger"), "paid\npaid\n");
}

#[test]
fn a_side_effect_that_timed_out_is_repeated_only_on_request() {
    for (of_step, of_tool) in [("timeout: 0.3", ""), ("", "timeout: 0.3")] {
        let arguments = format!("{{command: 'test -e go || sleep 60', {of_tool}}}");
        let step =
            format!("{{id: a, type: tool, tool_name: shell_command, tool_args: {arguments}, {of_step}}}");
        let project = Project::new(&[("w.yaml", &format!("name: w\nsteps: [{step}]"))]);
        let resume = format!("resume {} --allow exec", project.start("w.yaml --allow exec"));
        project.write("go", "");
        project.run(&resume).exits(1).says("may have taken effect");
        let repeated = project.run(&format!("{resume} --repeat"));
        assert!(repeated.stderr.contains("calls shell_command"), "{}", repeated.stderr);
    }
}

#[test]
fn a_post_whose_connection_broke_is_repeated_only_on_request() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let arguments = format!("{{url: 'http://{}', method: POST}}", listener.local_addr().unwrap());
    let hang_up = std::thread::spawn(move || listener.accept().unwrap().0.peek(&mut [0]).unwrap());
    let workflow =
        format!("name: w\nsteps: [{{id: a, type: tool, tool_name: http_request, tool_args: {arguments}}}]");
    let project = Project::new(&[("w.yaml", &workflow)]);
    let resume = format!("resume {} --allow host=127.0.0.1", project.start("w.yaml --allow host=127.0.0.1"));
    hang_up.join().unwrap();
    project.run(&resume).exits(1).says("may have taken effect");
}

#[test]
fn the_next_command_is_spelt_for_the_folder_that_the_user_is_in() {
    let gates = "name: w\nsteps: [{id: a, type: approval_gate}, {id: b, type: approval_gate}]";
    let project = Project::new(&[("w.yaml", gates), ("below/file", "")]);
    let mut respond = project.command(&["respond", &project.start("w.yaml"), "--approve"]);
    respond.args(["--db", "../.stargraph/run.sqlite"]).current_dir(project.path("below"));
    Ran::of(&mut respond).exits(3).says(" --db ../.stargraph/run.sqlite ");
}

#[test]
fn the_next_command_repeats_the_permissions() {
    let project = Project::new(&[("w.yaml", "name: w\nsteps: [{id: a, type: approval_gate}]")]);
    project.run("run w.yaml --allow exec --trust").exits(3).says(" --allow exec --trust --approve");
}

#[test]
fn an_empty_id_approves_nothing() {
    let project = Project::new(&[("w.yaml", "name: w\nsteps: [{id: a, type: approval_gate}]")]);
    project.start("w.yaml");
    Ran::of(&mut project.command(&["respond", "", "--approve"])).exits(2).says("id is empty");
}

#[test]
fn a_fork_calls_out_only_when_told_to() {
    let project = Project::new(&[("w.yaml", CHAIN), ("m.yaml", "node_output_overrides: {a: other}")]);
    let server = ModelServer::new([on("then other").say("new"), on("").say("old")]);
    let id = server.run(&project, "run w.yaml --json").json()["run_id"].as_str().unwrap().to_owned();
    server.run(&project, &format!("replay {id} --mutation m.yaml")).exits(1).says("--live");
    project.write("hot.yaml", &CHAIN.replace("prompt: first", "temperature: 1, prompt: first"));
    server.run(&project, &format!("replay {id} --graph hot.yaml")).exits(1).says("diverges at step 0");
    assert_eq!(server.received().len(), 2);
    let fork = server.run(&project, &format!("replay {id} --mutation m.yaml --live --json")).exits(0).json();
    assert_eq!((&fork["state"]["b"], server.received().len()), (&"new".into(), 3));
}
