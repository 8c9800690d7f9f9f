//! `run --prompt`

use serde_json::{Value as Json, json};

use crate::model_server::{ModelServer, on};
use crate::support::{Project, Ran, repository};

fn offered(model: &ModelServer) -> String {
    model.received().last().unwrap().body["tools"].to_string()
}

fn fixing(model: &ModelServer, project: &Project, test: &str, flags: &[&str]) -> Ran {
    let line = "run --prompt Mend --pipeline until-pass --allow exec --json";
    Ran::of(model.command(project, line).args(["--test-command", test]).args(flags))
}

fn write(path: &str) -> Json {
    json!({"path": path, "content": "Hi"})
}

#[test]
fn the_shipped_graphs_have_no_findings() {
    let folder = repository().join("cli/src/commands/run");
    Ran::of(Project::new(&[]).command(&["check", "--strict"]).arg(folder)).exits(0);
}

#[test]
fn a_prompt_works_on_files_and_can_be_replayed() {
    let model = ModelServer::new([
        on("Greet").call("std_file_write", write("a.txt")),
        on("bytes_written").say("Done."),
    ]);
    let project = Project::new(&[]);
    let result = model.run(&project, "run --prompt Greet --json").exits(0).json();
    assert_eq!((project.read("a.txt").as_str(), &result["state"]["answer"]), ("Hi", &json!("Done.")));
    let replayed = project.run(&format!("replay {} --json", result["run_id"].as_str().unwrap()));
    assert_eq!(replayed.exits(0).json()["state"], result["state"]);
}

#[test]
fn the_shell_is_offered_only_with_exec() {
    let (model, project) = (ModelServer::new([]), Project::new(&[]));
    model.run(&project, "run --prompt Hi").exits(0);
    assert!(offered(&model).contains("file_edit") && !offered(&model).contains("shell"));
    model.run(&project, "run --prompt Hi --allow exec").exits(0);
    assert!(offered(&model).contains("shell"));
}

#[test]
#[cfg(unix)]
fn until_pass_tries_again_with_the_failure() {
    let model = ModelServer::new([on("still fails").call("std_file_write", write("mended"))]);
    let ran = fixing(&model, &Project::new(&[]), "test -f mended", &["--require-verdict"]);
    assert_eq!(ran.exits(0).json()["state"]["verdict"], "pass");
}

#[test]
#[cfg(unix)]
fn a_failing_verdict_fails_only_where_it_is_required() {
    let (model, project) = (ModelServer::new([]), Project::new(&[]));
    fixing(&model, &project, "false", &[]).exits(0).says("warning: the pipeline's verdict is `fail`");
    assert_eq!(model.received().len(), 5);
    fixing(&model, &project, "false", &["--require-verdict"]).exits(1);
}

#[test]
fn a_pipeline_can_be_the_users_own() {
    let graph = "state: {prompt: str, verdict: str}\nnodes: {a: {kind: template, template: '{prompt}', out: verdict}}";
    let project = Project::new(&[("mine.yaml", graph)]);
    project.run("run --prompt pass --pipeline mine --require-verdict").exits(0);
    project.run("run --prompt unsure --pipeline mine.yaml --require-verdict").exits(1).says("`unsure`");
    project.run("run --prompt a --pipeline mine --test-command x").exits(2).says("a field `test_command`");
}

#[test]
fn refusals_say_what_to_use() {
    let project = Project::new(&[]);
    for (flags, advice) in [
        ("--keep-witness", "starpath inspect"),
        ("--require-verified", "--require-verdict"),
        ("--require-verdict", "needs a --pipeline"),
        ("--test-command x", "needs a --pipeline"),
        ("--pipeline absent", "`until-pass`"),
        ("--pipeline until-pass", "needs a --test-command"),
        ("--pipeline until-pass --test-command x", "--allow exec"),
    ] {
        project.run(&format!("run --prompt a {flags}")).exits(2).says(advice);
    }
    Ran::of(&mut project.command(&["run", "Fix the tests"])).exits(2).says("pass it with --prompt");
}
