use insta::assert_snapshot;
use serde_json::json;

use crate::support::Project;

const DESK: &str = "
state: {ticket: str, summary: str, reply: str, verdict: {type: str, route: true}}
nodes:
  triage: {kind: classify, input: ticket, labels: [question, outage, spam]}
  brief: {kind: summarize, input: ticket}
  approve: {kind: interrupt, prompt: 'Send it?'}
  send: {kind: template, template: 'Re: {ticket}', out: reply}
routes:
  triage: {question: brief, outage: send, spam: done}
";

const SPAM: &str = "scenarios:
  - name: spam is dropped
    inputs: {ticket: Win a prize}
    fixtures: {triage: {verdict: spam}}
    expect: {status: done, path: [triage], state: {verdict: spam}}
";

fn desk(tests: &str) -> Project {
    Project::new(&[("desk.yaml", DESK), ("desk.test.yaml", tests)])
}

#[test]
fn failures_tell_where_and_why() {
    let more = "  - name: an outage <waits>
    fixtures: {triage: {verdict: outage}}
    expect: {path: [triage, approve]}
always:
  - {visit: brief, before: approve}
  - {visit: approve, before: send}
";
    let project = desk(&format!("{SPAM}{more}"));
    assert_snapshot!("failures", project.run("test --junit out/junit.xml").exits(1).stdout);
    assert_snapshot!("junit", project.read("out/junit.xml"));
    let json = project.run("test --json").exits(1).json();
    assert_eq!((&json["passed"], &json["failed"]), (&json!(2), &json!(2)));
    assert_eq!(json["suites"][0]["coverage"]["rules"], json!({"total": 3, "missed": ["r-triage-question"]}));
}

#[test]
fn a_graph_its_tests_or_its_folder_can_be_named() {
    let project = desk(SPAM);
    for path in ["desk.yaml", "desk.test.yaml", ". desk.yaml"] {
        assert_eq!(project.run(&format!("test {path} --json")).exits(0).json()["passed"], 1);
    }
}

#[test]
fn a_graph_and_its_tests_may_differ_in_their_extension() {
    for (graph, tests) in [("desk.yml", "desk.test.yaml"), ("desk.yaml", "desk.test.yml")] {
        let project = Project::new(&[(graph, DESK), (tests, SPAM)]);
        for path in [graph, tests, "."] {
            assert_eq!(project.run(&format!("test {path} --json")).exits(0).json()["passed"], 1);
        }
    }
}

#[test]
fn nothing_passes_by_not_being_run() {
    Project::new(&[("desk.yaml", DESK)]).run("test").exits(2).says("found no tests");
    Project::new(&[("desk.test.yaml", SPAM)]).run("test").exits(1).says("there is no graph `desk.yaml`");
    let shown = desk(&SPAM.replace("expect", "expcet")).run("test").exits(1).stdout;
    assert!(shown.contains("did you mean `expect`?") && shown.ends_with("0 passed, 1 failed\n"), "{shown}");
}

#[test]
fn generate_adds_only_what_coverage_lacks() {
    let project = desk(&format!("# Mine.\n{SPAM}"));
    project.run("test --min-coverage 25").exits(0);
    project.run("test --min-coverage 30").exits(1).says("25% of the nodes are covered, and 30% must be");
    project.run("test --generate --min-coverage 100").exits(0).says("added 2 scenarios to desk.test.yaml");
    let generated = project.read("desk.test.yaml");
    assert_snapshot!("generated", generated);
    project.run("test --generate").exits(0);
    assert_eq!(project.read("desk.test.yaml"), generated);
}

#[test]
fn a_parents_scenarios_cover_its_subgraph_and_no_other_graph() {
    let parent = "state: {ticket: str}\nnodes: {inner: {kind: subgraph, spec: desk.yaml}}";
    let project = Project::new(&[("desk.yaml", DESK), ("parent.yaml", parent)]);
    project.run("test --generate parent.yaml").exits(0);
    project.run("test --min-coverage 100").exits(0);
    project.write("other.yaml", DESK);
    project.run("test --min-coverage 100").exits(1);
}

#[test]
fn usage_in_a_fixture_is_checked_and_is_no_field() {
    let project = desk("scenarios: [{name: dear, fixtures: {brief: {summary: s, $usage: {tokens: 9}}}}]");
    let json = project.run("simulate desk.yaml --scenario dear --json").exits(0).json();
    assert_eq!(json["steps"][1]["writes"], json!({"summary": "s"}));
    project.write("desk.test.yaml", "scenarios: [{name: dear, fixtures: {brief: {$usage: {token: 9}}}}]");
    project.run("simulate desk.yaml --scenario dear").exits(1).says("did you mean `tokens`?");
}

#[test]
fn simulate_takes_a_scenario_and_inputs_over_it() {
    let project = desk(&SPAM.replace("spam is dropped", "spam"));
    let json = project.run("simulate desk.yaml --scenario spam -i summary=mine --json").exits(0).json();
    assert_eq!(
        json["state"],
        json!({"ticket": "Win a prize", "summary": "mine", "reply": "", "verdict": "spam"})
    );
    project.run("simulate desk.yaml --scenario span").exits(2).says("did you mean `spam`?");
}

#[test]
fn a_stored_run_becomes_a_scenario() {
    let graph = "state: {pet: str, verdict: str}\nnodes: {ask: {kind: interrupt, prompt: p, choices: [a, b]}, end: {kind: echo}}\nroutes: {ask: {a: end, b: done}}";
    let project = Project::new(&[("g.yaml", graph)]);
    let id = project.start("g.yaml -i pet=cat");
    project.run(&format!("runs {id} --save-scenario early")).exits(2).says("has not ended");
    project.run(&format!(r#"respond {id} --payload "b""#)).exits(0);
    project.run(&format!("runs {id} --save-scenario kept")).exits(0);
    assert_snapshot!(project.read("g.test.yaml"), @r"
    scenarios:
      - name: kept
        inputs: {pet: cat}
        fixtures: {ask: {verdict: b}}
        expect: {status: done, path: [ask]}
    ");
    project.run("test").exits(0);
}

#[test]
fn simulate_warns_of_a_verdict_that_no_run_gives() {
    let graph = "state: {content: str, verdict: str}\nnodes: {review: {kind: judge, rubric: Good}}";
    let project = Project::new(&[("g.yaml", graph), ("f.yaml", "review: {verdict: passs}")]);
    project.run("simulate g.yaml --fixtures f.yaml").exits(0).says("did you mean `pass`?");
}
