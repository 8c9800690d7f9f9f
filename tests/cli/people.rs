use serde_json::json;

use crate::support::Project;

const APPROVAL: &str = "state: {draft: str, sent: str}
nodes:
  approve: {kind: interrupt, prompt: 'Send {draft}?'}
  send: {kind: template, template: 'sent {draft}', out: sent}
";

const CHOICE: &str = "state: {verdict: str, plan: str}
nodes:
  pick: {kind: interrupt, prompt: Which way?, choices: [north, south]}
  cold: {kind: template, template: coat, out: plan}
  warm: {kind: template, template: hat, out: plan}
routes: {pick: {north: cold, south: warm}, cold: done, warm: done}
";

const FORM: &str = "state: {amount: int, pin: str, receipt: str}
nodes:
  ask:
    kind: interrupt
    prompt: How much?
    schema:
      type: object
      required: [amount, pin]
      properties: {amount: {type: integer, maximum: 100}, pin: {type: string, format: password}}
  pay: {kind: template, template: '{amount} with {pin}', out: receipt}
";

#[test]
fn a_question_waits_until_another_process_answers_it() {
    let project = Project::new(&[("g.yaml", APPROVAL)]);
    let waiting = project.run("run g.yaml -i draft=hi --json").exits(3).says("Send hi?").json();
    assert_eq!(
        (&waiting["pending"]["node"], &waiting["pending"]["prompt"]),
        (&json!("approve"), &json!("Send hi?"))
    );
    let id = waiting["run_id"].as_str().unwrap();
    project.write("g.yaml", "the stored copy is the one that counts");
    project.run(&format!("respond {id}")).exits(2).says("--approve | --reject");
    project.run(&format!("resume {id}")).exits(3);

    let done = project.run(&format!("respond {id} --approve --actor ops --json")).exits(0).json();
    assert_eq!(done["state"]["sent"], "sent hi");
    assert!(project.run(&format!("runs {id}")).stdout.contains("ops approved `approve`"));
    project.run(&format!("respond {id} --approve")).exits(1).says("does not wait for an answer");
    project.run(&format!("answer {id} --approve")).exits(2);
}

#[test]
fn a_rejection_that_nothing_reads_cancels_the_run() {
    for no in ["--reject", "--arg answer=no", r#"--payload {"approved":false}"#] {
        let project = Project::new(&[("g.yaml", APPROVAL)]);
        let id = project.start("g.yaml");
        let result = project.run(&format!("respond {id} {no} --json")).exits(1).json();
        assert_eq!((&result["status"], &result["state"]["sent"]), (&json!("cancelled"), &json!("")));
    }
}

#[test]
fn a_choice_routes_also_inside_a_subgraph() {
    let parent = "state: {plan: str}\nnodes: {trip: {kind: subgraph, spec: choice.yaml}}";
    let project = Project::new(&[("g.yaml", parent), ("choice.yaml", CHOICE)]);
    let id = project.start("g.yaml");
    project.run(&format!("answer {id} --arg answer=soth")).exits(2).says("did you mean `south`?");
    assert_eq!(project.run(&format!("runs {id} --json")).json()["pending"]["node"], "trip/pick");
    assert_eq!(
        project.run(&format!("answer {id} --arg answer=south --json")).exits(0).json()["state"]["plan"],
        "hat"
    );
}

#[test]
fn a_form_is_checked_and_its_secrets_are_not_stored() {
    let project = Project::new(&[
        ("g.yaml", FORM),
        ("answer.json", "\u{feff}{\"amount\": 7, \"pin\": \"hunter2\"}\r\n"),
    ]);
    let id = project.start("g.yaml");
    project.run(&format!("answer {id} --arg amount=101 --arg pin=1")).exits(2).says("`amount`");
    let done =
        project.run(&format!("respond {id} --response answer.json --log-file log --json")).exits(0).json();
    assert_eq!(done["state"]["receipt"], "7 with <redacted:pin>");
    assert!(!project.has_anywhere_but("hunter2", &["answer.json"]));
}

#[test]
fn an_approval_gate_gives_its_decision_to_a_router() {
    let workflow = "name: w
steps:
  - {id: gate, type: approval_gate, output: decision}
  - id: route
    type: router
    depends_on: [gate]
    conditions: [{expression: \"state.decision == 'approved'\", target: ship}]
    default: shelve
  - {id: ship, type: approval_gate, depends_on: [route]}
  - {id: shelve, type: approval_gate, depends_on: [route]}
";
    let project = Project::new(&[("w.yaml", workflow)]);
    let id = project.start("w.yaml");
    assert_eq!(
        project.run(&format!("resume {id} --reject --json")).exits(3).json()["pending"]["node"],
        "shelve"
    );
}

#[test]
fn an_overdue_question_takes_its_timeout_route() {
    let graph = "state: {note: str}
nodes:
  ask: {kind: interrupt, prompt: Go?, timeout: 0.001, on_timeout: 'goto:late'}
  go: {kind: template, template: went, out: note}
  late: {kind: template, template: too late, out: note}
routes: {go: done}
";
    let project = Project::new(&[("g.yaml", graph)]);
    let id = project.start("g.yaml");
    project.run(&format!("respond {id} --approve")).exits(2).says("timed out");
    assert_eq!(project.run(&format!("resume {id} --json")).exits(0).json()["state"]["note"], "too late");
}

#[test]
fn waiting_runs_lead_the_inbox() {
    let project =
        Project::new(&[("a.yaml", APPROVAL), ("b.yaml", "state: {x: str}\nnodes: {a: {kind: echo}}")]);
    let (waiting, done) = (project.start("a.yaml -i draft=invoice"), project.start("b.yaml"));
    let ids = |line: &str| {
        let runs = project.run(line).exits(0).json();
        runs.as_array()
            .unwrap()
            .iter()
            .map(|run| run["run_id"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(ids("runs --json"), [&*waiting, &done]);
    assert_eq!(ids("runs --json --search INVOICE"), [&*waiting]);
    assert_eq!(ids("runs --json --status done"), [&*done]);
    assert_eq!(ids("history --json"), [&*done, &waiting]);
    assert_eq!(ids("history --json --workflow b --since 2020-01-01 --max-cost 0"), [&*done]);
    assert_eq!(ids("history --json --until 2020-01-01"), [""; 0]);
    assert_eq!(project.run("prune --older-than 1h").stdout, "deleted 0 runs\n");
    assert_eq!(project.run("prune --older-than 0s").stdout, "deleted 1 run\n");
    assert_eq!(ids("runs --json"), [&*waiting]);
    project.run(&format!("resume {} --approve", &waiting[..8])).exits(0);
}
