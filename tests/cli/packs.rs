//! Governance packs in runs, `pack pin`, `pack revert` and `model rollback`.

use rusqlite::Connection;
use serde_json::{Value as Json, json};

use crate::model_server::ModelServer;
use crate::support::Project;

const GRAPH: &str = "\
# Guarded.
ir_version: 1.0.0
id: guarded
state_schema: {message: str}
nodes: [{id: first, kind: echo}, {id: second, kind: echo}]
governance:
  - id: policy  # ours
";
const RULES: &str = r#"
(defrule loud (state (message hello)) => (assert (bosun.violation (severity "warn") (reason "too loud"))))
(defrule stop (state (message stop)) => (assert (bosun.violation (severity "halt") (reason "told to"))))
"#;
const RULES_FILE: &str = "packs/policy/rules.clp";

fn project() -> Project {
    let manifest = ("packs/policy/manifest.yaml", "{id: policy, version: '1.0'}");
    Project::new(&[("g.yaml", GRAPH), manifest, (RULES_FILE, RULES)])
}

fn facts(project: &Project, log: &str) -> Vec<Json> {
    project.read(log).lines().map(|line| serde_json::from_str::<Json>(line).unwrap()["fact"].take()).collect()
}

#[test]
fn a_halt_stops_a_run_and_a_simulation_alike() {
    for command in ["run", "simulate"] {
        let ran = project().run(&format!("{command} g.yaml -i message=stop")).exits(1);
        ran.says("`first` failed: the rule `stop` of the pack `policy` halts the run: told to");
    }
}

#[test]
fn a_warning_is_shown_and_kept_with_the_run() {
    let project = project();
    let ran = project.run("run g.yaml -i message=hello --json").exits(0);
    let ran = ran.says("the rule `loud` of the pack `policy` objects (warn): too loud");
    let id = ran.json()["run_id"].as_str().unwrap().to_owned();
    let stored = project.run(&format!("inspect {id} --json")).exits(0).json();
    assert_eq!(stored["steps"][0]["violations"][0]["rule"], "loud");
    project.write(RULES_FILE, "(broken");
    project.run(&format!("replay {id}")).exits(0);
}

#[test]
fn spend_inside_a_subgraph_counts_and_is_the_same_on_replay_and_resume() {
    let (project, model) = (project(), ModelServer::new([]));
    let graph = "
        ir_version: 1.0.0
        id: loop
        state_schema: {text: str, summary: str}
        nodes: [{id: sub, kind: subgraph, spec: child.yaml}]
        rules: [{id: again, then: [{kind: goto, target: sub}]}]
        governance: [{id: policy, budget: {tokens: 5000}}]";
    let rules = r#"(defrule over (bosun.budget (kind "tokens") (allowed ?a) (consumed ?c&:(> ?c ?a)))
        => (assert (bosun.violation (severity "halt") (reason (str-cat ?c " tokens")))))"#;
    project.write("g.yaml", graph);
    project.write("child.yaml", "{state: {text: str, summary: str}, nodes: {n: {kind: summarize}}}");
    project.write(RULES_FILE, rules);
    let run = model.run(&project, "run g.yaml -i text=Hello --json").exits(1).json();
    assert!(run["error"].as_str().unwrap().ends_with("halts the run: 6000 tokens"), "{run}");
    for command in ["replay", "resume"] {
        let again = model.run(&project, &format!("{command} {} --json", run["run_id"].as_str().unwrap()));
        assert_eq!(again.exits(1).json()["error"], run["error"]);
    }
    assert_eq!(model.received().len(), 3);
}

#[test]
fn a_fork_runs_under_another_version_of_a_pack() {
    let project = project();
    let run = project.run("run g.yaml -i message=hello --json").exits(0).json();
    let fork = |version: &str| {
        project.write("m.yaml", &format!("rule_pack_version: '{version}'"));
        project.run(&format!("replay {} --mutation m.yaml --diff --json", run["run_id"].as_str().unwrap()))
    };
    fork("2.0").exits(2).says("there is no version `2.0` of `policy`");
    let predicted = project.run("counterfactual g.yaml --step 0 --mutate m.yaml").exits(0).stdout;

    project.write("packs/policy/manifest.yaml", "{id: policy, version: '2.0'}");
    project.write(RULES_FILE, &RULES.replace("warn", "halt"));
    let forked = fork("2.0").exits(1).says("the rule `loud` of the pack `policy` halts the run");
    let diff: Json = serde_json::from_str(forked.stdout.lines().next().unwrap()).unwrap();
    assert!(predicted.ends_with(&format!("={}\n", diff["derived_hash"].as_str().unwrap())));
}

#[test]
fn a_pack_that_cannot_be_loaded_is_marked_and_refuses_the_run() {
    let project = project();
    project.write(RULES_FILE, "\n(defglobal ?*x* = 1)");
    let found = project.run("check g.yaml --format json").exits(1).json();
    let [mount, construct] = &found["diagnostics"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!(mount["code"], "unknown-pack");
    assert_eq!(
        (&construct["file"], &construct["range"]["start"]),
        (&json!(RULES_FILE), &json!({"line": 2, "column": 2}))
    );
    for command in ["run g.yaml", "run g.yaml --no-check", "simulate g.yaml"] {
        project.run(command).exits(1).says("`defglobal` is not supported");
    }
}

#[test]
fn a_pin_and_its_revert_are_logged_and_leave_the_file_as_it_was() {
    let project = project();
    let pinned = project.run("pack pin policy 9.10 --graph g.yaml").exits(0);
    assert_eq!(pinned.stdout, "pinned pack 'policy' in g.yaml: (unpinned) -> 9.10\n");
    project.run("run g.yaml").exits(1).says("there is no version `9.10` of the pack `policy`");
    let reverted = project.run("pack revert policy --graph g.yaml").exits(0);
    assert_eq!(reverted.stdout, "reverted pack 'policy' in g.yaml: 9.10 -> (unpinned)\n");

    project.run("pack revert policy --graph g.yaml").exits(1).says("is not pinned");
    project.run("pack pin polcy 1 --graph g.yaml").exits(1).says("did you mean `policy`?");
    project.run("pack pin policy 1 --graph none.yaml").exits(1).says("cannot read none.yaml");
    project.run("pack pin policy 1 --graph g.yaml --audit-log packs").exits(2).says("cannot write packs");
    assert_eq!(project.read("g.yaml"), GRAPH);
    let fact = |kind, from, to| json!({"kind": kind, "pack": "policy", "graph": "g.yaml", "from_version": from, "to_version": to});
    assert_eq!(
        facts(&project, "g.yaml.audit.jsonl"),
        [fact("pack_pinned", "", "9.10"), fact("pack_unpinned", "9.10", "")]
    );
}

#[test]
fn a_log_that_stargraph_signed_is_left_whole() {
    let (project, signed) = (project(), "{\"seq\":0,\"prev_sha256\":null,\"jws\":\"x\",\"record\":{}}\n");
    project.write("g.yaml.audit.jsonl", signed);
    project.run("pack pin policy 1 --graph g.yaml").exits(0).says("writing to g.yaml.audit.unsigned.jsonl");
    assert_eq!(project.read("g.yaml.audit.jsonl"), signed);
    assert_eq!(facts(&project, "g.yaml.audit.unsigned.jsonl").len(), 1);
}

#[test]
fn a_rollback_goes_back_by_time_of_registration() {
    let project = project();
    let registry = "
        CREATE TABLE models (model_id TEXT, version TEXT, created_at TEXT);
        CREATE TABLE model_aliases (model_id TEXT, alias TEXT, version TEXT);
        INSERT INTO models VALUES ('m', '1', '2025'), ('m', '9', '2024'), ('other', '5', '2025'), ('m', '2', '2025');
        INSERT INTO model_aliases VALUES ('m', 'production', '2'), ('m', 'canary', 'gone');";
    Connection::open(project.path("r.db")).unwrap().execute_batch(registry).unwrap();
    let roll_back = |rest: &str| project.run(&format!("model rollback m --registry {rest}"));
    roll_back("r.db --audit-log packs").exits(2);
    assert_eq!(roll_back("r.db").exits(0).stdout, "rolled back 'm' alias 'production': 2 -> 1\n");
    assert_eq!(roll_back("r.db").exits(0).stdout, "rolled back 'm' alias 'production': 1 -> 9\n");

    roll_back("r.db").exits(1).says("`9` is the earliest registered version");
    roll_back("r.db --alias canary").exits(1).says("`gone`, which is not registered");
    roll_back("r.db --alias staging").exits(1).says("has no alias `staging`");
    roll_back("none.db").exits(1).says("there is no such registry");
    roll_back("g.yaml").exits(1).says("not a database");
    let first = json!({"kind": "model_rollback", "model_id": "m", "alias": "production", "from_version": "2", "to_version": "1"});
    let logged = facts(&project, "r.db.audit.jsonl");
    assert_eq!((&logged[0], logged.len()), (&first, 2));
}
