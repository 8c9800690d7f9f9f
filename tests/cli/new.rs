use serde_json::json;

use crate::model_server::{ModelServer, on};
use crate::support::{Project, repository};

#[test]
fn every_template_is_clean_passes_its_scenarios_and_runs_to_the_end() {
    let (project, model) =
        (Project::new(&[("manual/care.md", "The warranty lasts two years.")]), ModelServer::new([]));
    project.run("index manual").exits(0);
    let listed = project.run("new").exits(0).stdout;
    assert_eq!(listed.lines().count(), 8);
    for name in listed.lines().filter_map(|line| line.split(' ').next()) {
        let made = project.run(&format!("new {name}")).exits(0).stdout;
        let next = made.lines().find_map(|line| line.strip_prefix("next: starpath ")).unwrap();
        let is_bundle = name != "research-bot";
        assert!(!is_bundle || project.read(&format!("{name}/SKILL.md")).contains(&format!("name: {name}\n")));
        // It runs the Python that the model writes.
        if name == "coding-agent" && std::process::Command::new("python3").arg("-V").output().is_err() {
            continue;
        }
        let mut result = model.run(&project, &format!("{} --json", next.replace("TEXT", "warranty"))).json();
        if name == "hitl-approval" {
            result = model
                .run(&project, &format!("resume {} --approve --json", result["run_id"].as_str().unwrap()))
                .json();
            assert_eq!(result["state"]["approved_plan"], "some answer");
        }
        assert_eq!(result["status"], "done", "{name}: {result}");
    }
    project.run("check --strict").exits(0);
    project.run("test --min-coverage 100").exits(0);
}

#[test]
fn an_objection_reaches_the_next_draft() {
    let objection = json!({"verdict": "fail", "score": 0, "rationale": "Too long."});
    let (project, model) = (Project::new(&[]), ModelServer::new([on("Draft:").once().json(objection)]));
    project.run("new evaluator-optimizer --dest a/b").exits(0);
    assert_eq!(model.run(&project, "run a/b/graph.yaml --json").exits(0).json()["state"]["verdict"], "pass");
    assert!(model.received()[2].body.to_string().contains("What to improve: Too long."));
}

#[test]
fn a_rejection_really_rejects() {
    let (project, model) = (Project::new(&[]), ModelServer::new([]));
    project.run("new hitl-approval").exits(0);
    let waiting = model.run(&project, "run hitl-approval/graph.yaml --json").exits(3).json();
    let line = format!("resume {} --reject --json", waiting["run_id"].as_str().unwrap());
    let result = model.run(&project, &line).exits(1).json();
    assert_eq!((&result["status"], &result["state"]["approved_plan"]), (&json!("cancelled"), &json!("")));
}

#[test]
fn nothing_is_overwritten() {
    let project =
        Project::new(&[("research-bot.test.yaml", "mine"), ("rag-qa/notes", ""), ("app/.gitignore", "mine")]);
    project.run("new research-bot").exits(1).says("research-bot.test.yaml exists already");
    project.run("new rag-qa").exits(1).says("rag-qa exists already");
    project.run("create app").exits(1).says(".gitignore exists already");
    project.run("new rag_qa").exits(1).says("did you mean `rag-qa`?");
    assert_eq!([project.read("research-bot.test.yaml"), project.read("app/.gitignore")], ["mine"; 2]);
    assert!(
        ["research-bot.yaml", "rag-qa/graph.yaml", "app/hello.yaml"]
            .iter()
            .all(|it| !project.path(it).exists())
    );
}

#[test]
fn a_new_project_runs_with_no_key_and_passes_its_own_workflow() {
    let project = Project::new(&[]);
    project.run("create . --no-git").exits(0);
    assert!(!project.path(".git").exists());
    assert_eq!(
        project.run("run hello.yaml -i name=Ada --json").exits(0).json()["state"]["greeting"],
        "Hello, Ada!"
    );
    let workflow = project.read(".github/workflows/graphs.yml");
    let steps = workflow.lines().filter_map(|line| line.trim().strip_prefix("- run: starpath "));
    assert_eq!(steps.map(|step| project.run(step).code).collect::<Vec<_>>(), [0, 0]);
}

#[test]
fn the_examples_are_clean_pass_their_scenarios_and_run_with_no_key() {
    let project = Project::new(&[]);
    let names = std::fs::read_dir(repository().join("examples")).unwrap().map(|file| file.unwrap().path());
    for path in names.filter(|path| path.is_file()) {
        project.write(path.file_name().unwrap().to_str().unwrap(), &std::fs::read_to_string(&path).unwrap());
    }
    project.run("check --strict").exits(0);
    project.run("test --min-coverage 100").exits(0);
    for (line, field, value) in [
        ("discount.yaml", "quote", "4 pieces at 25.00"),
        ("alerts.yaml -i severity=9", "message", "Wake someone: checkout is at severity 9"),
        ("notes.yaml -s note=TODO", "text", "TODO"),
    ] {
        assert_eq!(project.run(&format!("run {line} --json")).exits(0).json()["state"][field], value);
    }
}
