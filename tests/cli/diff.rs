use serde_json::json;

use crate::support::{Project, Ran};

const OLD: &str = "id: refunds
state: {amount: int, note: str}
nodes:
  intake: {kind: echo}
  review: {kind: template, template: Reviewed, out: note}
  pay: {kind: echo}
routes:
  intake: [{if: amount <= 100, to: pay}]
";

fn project() -> Project {
    Project::new(&[("old.yaml", OLD), ("new.yaml", &OLD.replace("100", "50"))])
}

#[test]
fn a_difference_is_shown_with_its_scenario() {
    insta::assert_snapshot!(project().run("diff old.yaml new.yaml").exits(0).stdout, @r"
    1. after intake
      inputs: {amount: 100}
    - intake → pay → [done]  (by r-intake-1)
    + intake → review → pay → [done]

    1 scenario routed differently.
    ");
}

#[test]
fn the_old_version_can_come_from_stdin() {
    let project = project();
    let old = std::fs::File::open(project.path("old.yaml")).unwrap();
    let piped = Ran::of(project.command(&["diff", "-", "new.yaml"]).stdin(old)).exits(0);
    assert_eq!(piped.stdout, project.run("diff old.yaml new.yaml").stdout);
}

#[test]
fn markdown_keeps_names_in_a_code_block() {
    let markdown = project().run("diff old.yaml new.yaml --format markdown --exit-code").exits(1).stdout;
    assert!(
        markdown.starts_with("**1 scenario routed differently.**\n\n```diff\n# 1. after intake\n"),
        "{markdown}"
    );
}

#[test]
fn a_graph_and_its_compiled_form_route_alike() {
    let project = project();
    project.write("ir.yaml", &project.run("compile old.yaml").exits(0).stdout);
    let report = project.run("diff old.yaml ir.yaml --json --exit-code").exits(0).json();
    assert_eq!(report, json!({"same": true, "complete": true, "differences": []}));
}

#[test]
fn stored_runs_that_would_go_another_way_are_listed() {
    let project = project();
    let run = |amount: u32| project.run(&format!("run old.yaml -i amount={amount} --json")).exits(0).json();
    let runs = [20, 70, 500].map(run);
    let report = project.run("diff old.yaml new.yaml --runs --format json").exits(0).json();
    assert_eq!(report["runs_checked"], 3);
    let [rerouted] = &report["runs"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(rerouted["run_id"], runs[1]["run_id"]);
    assert_eq!(rerouted["new"]["path"], json!(["intake", "review", "pay"]));
}
