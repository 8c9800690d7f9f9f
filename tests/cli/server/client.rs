use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value as Json, json};

use super::GRAPHS;
use super::harness::Server;
use crate::support::{Project, Ran};

#[test]
fn commands_say_the_same_here_and_on_a_server() {
    let (here, there) = (Project::new(GRAPHS), Project::new(GRAPHS));
    let server = Server::start(&there, "--graph graphs");
    for place in [String::new(), format!("--url {}", server.url)] {
        let run = |line: &str| here.run(&format!("{line} {place}"));
        assert_eq!(run("list --json").json()[1]["inputs"][1]["type"], "int");
        assert!(run("list approval").stdout.contains("-i draft=TEXT"));
        run("run graphs/routed.yaml -i count=many").exits(2).says("must be int");
        let done = run("run graphs/routed.yaml -i text=007 --arg count=7 --json").exits(0).says("a ✓").json();
        assert_eq!(done["state"], json!({"text": "007ac", "count": 7}));

        let waiting = run("run graphs/approval.yaml -i draft=hi --json").exits(3).says("Send hi!?").json();
        let id = &waiting["run_id"].as_str().unwrap()[..8];
        assert_eq!(run("runs --json").json()[0]["status"], "waiting");
        assert_eq!(run("runs --status done --search routed --json").json()[0]["run_id"], done["run_id"]);
        run(&format!("attach {id}")).exits(3).says("write ✓");
        run(&format!("respond {id} --arg answer=maybe")).exits(2).says("yes or no");
        let answered = run(&format!("respond {id} --approve --actor ops --json")).exits(0).says("send ✓");
        assert!(!answered.stderr.contains("write ✓"));
        assert!(run(&format!("runs {id}")).stdout.contains("ops approved `approve`"));
        run(&format!("answer {id} --approve")).exits(2);
        run(&format!("stop {id}")).exits(1).says("the run is done");
        run("runs nobody").exits(1).says("there is no run");

        let id = here.start(&format!("graphs/approval.yaml {place}"));
        assert!(run(&format!("stop {id}")).exits(0).stdout.contains("status=cancelled"));
    }
}

#[test]
fn watch_prints_the_events_that_are_asked_for() {
    let (here, there) = (Project::new(GRAPHS), Project::new(GRAPHS));
    let server = Server::start(&there, "--graph graphs");
    for place in [["--env", "local"], ["--url", &server.url]] {
        let mut command = here.command(&["watch", "--json", "--type", "result"]);
        let mut watch = command.args(place).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(watch.stderr.as_mut().unwrap()).lines().next();
        let id = here.start(&format!("graphs/routed.yaml {}", place.join(" ")));
        let line = BufReader::new(watch.stdout.as_mut().unwrap()).lines().next();
        _ = (watch.kill(), watch.wait());
        let event: Json = serde_json::from_str(&line.unwrap().unwrap()).unwrap();
        assert_eq!((&event["run_id"], &event["status"]), (&json!(id), &json!("done")));
    }
}

#[test]
fn flags_come_before_variables_and_those_before_a_login() {
    let (here, first, second) = (Project::new(&[]), Project::new(GRAPHS), Project::new(GRAPHS));
    let token = first.run("token create ci").stdout;
    let saved = Server::start(&first, "--graph graphs/routed.yaml --behind-proxy");
    let other = Server::start(&second, "--graph graphs");
    here.run(&format!("login --url {} --token wrong", saved.url)).exits(2).says("does not accept the token");
    here.run(&format!("login --url {} --token {token} --name staging", saved.url)).exits(0);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(here.path(".home/.config/starpath/config.json").metadata().unwrap().mode() & 0o777, 0o600);
    }
    let graphs = |flags: &[&str], url: &str| {
        Ran::of(here.command(&["list", "--json"]).args(flags).env("STARPATH_URL", url))
            .json()
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [graphs(&[], ""), graphs(&[], &other.url), graphs(&["--env", "staging"], &other.url)],
        [1, 2, 1]
    );
    assert_eq!(graphs(&["--env", "local"], &other.url), 0);
    assert!(!here.run("env list").stdout.contains(token.trim()));
    here.run("env use local").exits(0);
    assert_eq!(graphs(&[], ""), 0);
    here.run("env use stagign").exits(2).says("`staging`");
}

#[test]
fn what_a_server_cannot_do_is_refused() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs");
    let url = server.url.clone();
    let refuses = |line: &str, why: &str| _ = project.run(&format!("{line} --url {url}")).exits(2).says(why);
    refuses("run routed --model other", "--env local");
    refuses("run routed --allow exec", "--env local");
    refuses("run routed --workspace 1", "no workspaces");
    refuses("run missing", "there is no graph");
    refuses("runs --db other.sqlite", "either a journal or a server");
    refuses("login --studio-url x", "no Studio");
}

#[test]
fn respond_with_server_prints_stargraphs_summary() {
    let project = Project::new(GRAPHS);
    project.write("yes.json", r#"{"approved": true}"#);
    let server = Server::start(&project, "--graph graphs");
    let id = project.run(&format!("run approval --detach --url {}", server.url)).exits(0).stdout;
    server.reaches(id.trim(), "waiting");
    let line = format!("respond {id} --response yes.json --actor ops --server {}", server.url);
    assert_eq!(project.run(&line).exits(0).json()["status"], "running");
    project.run(&line).exits(1).says("does not wait");
}
