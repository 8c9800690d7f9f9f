#![cfg(unix)]

use super::harness::eventually;
use super::{CHAIN, ROUTED};
use crate::model_server::{ModelServer, on};
use crate::support::Project;

#[test]
fn a_detached_run_goes_on_until_it_is_stopped() {
    let project = Project::new(&[("g.yaml", CHAIN), ("other.yaml", ROUTED)]);
    let model = ModelServer::new([on("one").say("fine"), on("two").hang()]);
    project.start("other.yaml");
    let id = model.run(&project, "run g.yaml --detach").exits(0).stdout;
    eventually(|| (model.received().len() == 2).then_some(()));
    let listed = project.run("daemon list --json").json();
    project.run(&format!("daemon stop {id}")).exits(0);
    assert_eq!((listed.as_array().unwrap().len(), listed[0]["status"].as_str()), (1, Some("running")));
    assert!(project.run(&format!("daemon logs {id} --follow")).stdout.contains("first ✓"));
    project.run(&format!("daemon attach {id}")).exits(1).says("first ✓").says("cancelled");
    project.run("prune --older-than 0s").exits(0);
    assert_eq!(project.path(".stargraph/run.sqlite.logs").read_dir().unwrap().count(), 0);
}

#[test]
fn a_detached_run_sees_its_question_time_out() {
    let graph = "nodes: {ask: {kind: interrupt, prompt: Well?, timeout: 0.1}}";
    let project = Project::new(&[("g.yaml", graph)]);
    let id = project.start("g.yaml --detach");
    let run = eventually(|| {
        Some(project.run(&format!("runs {id} --json")).json()).filter(|it| it["status"] == "failed")
    });
    assert!(run["error"].as_str().unwrap().contains("nobody answered in time"));
}

#[test]
fn a_run_that_cannot_start_is_refused_before_it_detaches() {
    let project = Project::new(&[("g.yaml", ROUTED)]);
    project.run("run g.yaml --detach -i txt=a").exits(2).says("did you mean `text`?");
}
