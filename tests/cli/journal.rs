//! Journals that cannot be used, and those that others wrote.

use std::fs;

use rusqlite::Connection;
use serde_json::json;

use crate::model_server::{ModelServer, on};
use crate::support::{Project, Ran};

const JOURNAL: &str = ".stargraph/run.sqlite";
const GRAPH: &str = "state: {text: str}\nnodes: {a: {kind: template, template: '{text}!', out: text}}";

fn project_with_a_run() -> (Project, String) {
    let project = Project::new(&[("g.yaml", GRAPH)]);
    let id = project.start("g.yaml");
    (project, id)
}

fn sql(project: &Project, statements: &str) {
    Connection::open(project.path(JOURNAL)).unwrap().execute_batch(statements).unwrap();
}

#[track_caller]
fn assert_refused(project: &Project, command: &str, complaint: &str) {
    let before = fs::read(project.path(JOURNAL)).unwrap();
    project.run(command).exits(2).says(complaint);
    assert!(fs::read(project.path(JOURNAL)).unwrap() == before, "the journal was changed");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let (project, id) = project_with_a_run();
    sql(&project, "UPDATE starpath_format SET version = 99");
    for command in ["run g.yaml", "runs", &format!("resume {id}"), "prune --older-than 0s"] {
        assert_refused(&project, command, "has format 99");
    }
}

#[test]
fn a_file_that_is_no_journal_is_left_alone() {
    let project = Project::new(&[("g.yaml", GRAPH), (JOURNAL, "")]);
    sql(&project, "CREATE TABLE customers (name TEXT)");
    assert_refused(&project, "run g.yaml", "another program's database");
    assert_refused(&project, "runs", "another program's database");
    project.write(JOURNAL, &"Dear diary, ".repeat(100));
    assert_refused(&project, "run g.yaml", "is not an SQLite database");
}

#[test]
fn a_truncated_journal_is_called_damaged() {
    let (project, id) = project_with_a_run();
    fs::File::options().write(true).open(project.path(JOURNAL)).unwrap().set_len(5000).unwrap();
    assert_refused(&project, &format!("inspect {id}"), "damaged or cut short");
    assert_refused(&project, "run g.yaml", "damaged or cut short");
}

#[test]
fn a_read_only_journal_can_only_be_read() {
    let (project, id) = project_with_a_run();
    // A write version that SQLite does not know makes the file read-only for root too.
    let mut bytes = fs::read(project.path(JOURNAL)).unwrap();
    bytes[18] = 9;
    fs::write(project.path(JOURNAL), bytes).unwrap();
    assert_refused(&project, "run g.yaml", "is read-only");
    project.run(&format!("inspect {id}")).exits(0);
}

#[test]
fn a_locked_journal_can_be_read_and_says_why_it_cannot_be_written() {
    let (project, id) = project_with_a_run();
    let holder = Connection::open(project.path(JOURNAL)).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    project.run(&format!("inspect {id}")).exits(0);
    project.run("run g.yaml").exits(2).says("locked by another program");
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_no_earlier_run() {
    let (project, id) = project_with_a_run();
    project.write("big", &"x".repeat(1 << 20));
    let script = format!(
        "trap '' XFSZ; ulimit -f 400; exec {:?} run g.yaml -q --arg text=@big",
        env!("CARGO_BIN_EXE_starpath")
    );
    Ran::of(std::process::Command::new("sh").args(["-c", &script]).current_dir(project.path("")))
        .exits(2)
        .says("the disk may be full");
    assert_eq!(project.run("runs --json").json().as_array().unwrap().len(), 1);
    project.run(&format!("replay {id}")).exits(0);
}

#[test]
fn many_processes_share_one_new_journal() {
    let project = Project::new(&[("g.yaml", GRAPH)]);
    std::thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(|| project.run("run g.yaml").exits(0))));
    assert_eq!(project.run("runs --json").json().as_array().unwrap().len(), 16);
}

#[test]
fn stargraphs_runs_are_listed_and_inspected_beside_ours() {
    let project = Project::new(&[("g.yaml", GRAPH), (JOURNAL, "")]);
    sql(
        &project,
        r#"CREATE TABLE stargraph_schema_version (version);
        CREATE TABLE runs (run_id, status);
        CREATE TABLE checkpoints (run_id, step_idx, ts, state_snapshot, last_node, next_action, structural_hash, parent_run_id);
        INSERT INTO checkpoints VALUES
            ('old', 0, '2026-01-02T03:04:05.6+00:00', CAST('{"n": 1}' AS BLOB), 'a', '{"kind": "goto", "target": "c"}', 'h', NULL),
            ('old', 1, '2026-01-02T03:04:06+00:00', CAST('{"n": 2}' AS BLOB), 'c', NULL, 'h', NULL)"#,
    );
    let ours = project.start("g.yaml");
    let runs = project.run("runs --json").json();
    assert_eq!(
        [&runs[0]["run_id"], &runs[1]["run_id"], &runs[1]["status"]],
        [&json!(ours), &json!("old"), &json!("done")]
    );
    assert_eq!(project.run("inspect old --step 0").json(), json!({"n": 1}));
    assert!(project.run("inspect old").stdout.starts_with("step=0 transition=goto node=a"));
    project.run("replay old").exits(2).says("stored by Stargraph");
    assert_eq!(project.run("prune --older-than 0s").stdout, "deleted 1 run\n");
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let (project, server) =
        (Project::new(&[(JOURNAL, "")]), ModelServer::new([on("Publish noted").say("out")]));
    fs::write(project.path(JOURNAL), include_bytes!("journals/format-1.sqlite")).unwrap();
    let runs = project.run("history --json").json();
    let [waiting, fork, done] = [0, 1, 2].map(|at| runs[at]["run_id"].as_str().unwrap());
    for (id, text) in [(done, "first"), (fork, "third")] {
        assert_eq!(
            project.run(&format!("replay {id} --json")).exits(0).says("same path: 3 steps").json()["state"]["text"],
            text
        );
    }
    // The race before it is one step, though its round has two nodes.
    project.write("m.yaml", "state_overrides: {text: later}");
    project
        .run(&format!("replay {done} --mutation m.yaml --from-step 2"))
        .exits(0)
        .says("diverges at step 2");
    assert!(project.run(&format!("runs {done}")).stdout.contains("ops approved `ask`"));
    assert_eq!(
        server.run(&project, &format!("respond {waiting} --approve --json")).exits(0).json()["state"]["published"],
        "out"
    );
    assert_eq!((server.received().len(), project.path("draft.txt").exists()), (1, false));
}
