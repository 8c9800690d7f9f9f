//! Keys and redacted fields reach no journal, log or output.

use serde_json::json;

use crate::model_server::{KEY, ModelServer, on};
use crate::support::{Project, Ran};

const SECRET: &str = "0123456789-not-to-be-seen";

impl Ran {
    #[track_caller]
    fn keeps(self, project: &Project, secret: &str) -> Self {
        assert!(
            !self.stdout.contains(secret) && !self.stderr.contains(secret),
            "{}{}",
            self.stdout,
            self.stderr
        );
        assert!(!project.has_anywhere_but(secret, &[]), "{secret} was stored");
        self
    }
}

fn redacting(steps: &str) -> Project {
    let head = "name: w\nstate: {token: ''}\nstate_schema: {token: {redact: true}}";
    Project::new(&[("w.yaml", &format!("{head}\nsteps: [{steps}]"))])
}

#[test]
fn keys_and_redacted_fields_are_stored_nowhere_and_asked_for_again() {
    let workflow = "name: w
state: {token: '', password: from-the-file}
state_schema: {token: {redact: true}, 'pass*': {redact: true}, minted: {redact: true}}
steps:
  - {id: a, type: llm_call, prompt: 'first {token} {password}', output: echo}
  - {id: gate, type: approval_gate, depends_on: [a]}
  - {id: b, type: llm_call, prompt: 'then {echo} {password}', output: minted, depends_on: [gate]}
";
    let project = Project::new(&[("w.yaml", workflow)]);
    let server = ModelServer::new([
        on("first").say(&format!("got typed-by-hand and {KEY}")),
        on("").say("freshly-minted"),
    ]);
    let id = server.run(&project, "run w.yaml -s token=typed-by-hand --log-file log --json").exits(3).json()
        ["run_id"]
        .as_str()
        .unwrap()
        .to_owned();
    server.run(&project, &format!("resume {id} --approve")).exits(2).says("-i token=VALUE");
    let done = server
        .run(&project, &format!("resume {id} --approve -s token=typed-by-hand --log-file log -v"))
        .exits(0);
    let sent = server.received();
    assert_eq!(
        (sent.len(), &sent[1].body["messages"][0]["content"]),
        (2, &format!("then got typed-by-hand and {KEY} from-the-file").into())
    );
    project.write("output", &(done.stdout + &done.stderr));
    project.run(&format!("replay {id}")).exits(0).says("same path");
    server.run(&project, &format!("replay {id} --live")).exits(2).says("-i token=VALUE");
    server.run(&project, &format!("replay {id} --live -i token=typed-by-hand")).exits(0).says("same path");
    for secret in ["typed-by-hand", "from-the-file", "freshly-minted", KEY] {
        assert!(!project.has_anywhere_but(secret, &["w.yaml"]), "{secret} was stored");
    }
}

#[test]
fn a_marker_is_never_sent_in_place_of_a_subgraphs_secret() {
    let parent = "name: w
steps: [{id: gate, type: approval_gate}, {id: sub, type: subworkflow, workflow_path: c.yaml, depends_on: [gate]}]";
    let child = "name: c
state: {token: in-the-child}
state_schema: {token: {redact: true}}
steps: [{id: a, type: llm_call, prompt: '{token}'}]";
    let (project, server) =
        (Project::new(&[("w.yaml", parent), ("c.yaml", child)]), ModelServer::new([on("").say("ok")]));
    let id = server.run(&project, "run w.yaml --json").json()["run_id"].as_str().unwrap().to_owned();
    project.write("c.yaml", "changed");
    server.run(&project, &format!("resume {id} --approve")).exits(2).says("holds a secret");
    project.write("c.yaml", child);
    server.run(&project, &format!("resume {id} --approve")).exits(0);
    assert_eq!(server.received()[0].body["messages"][0]["content"], "in-the-child");
}

#[test]
fn a_key_is_hidden_whatever_its_variable_is_called() {
    let server = ModelServer::new([on("").json(json!({"summary": SECRET}))]);
    let provider = format!("[providers.openai]\nbase_url = '{}'\napi_key_env = 'ACME'", server.url);
    for (variable, node, settings, flags) in [
        ("GITHUB_TOKEN", "", "", ""),
        ("ACME", "api_key_env: ACME", "", ""),
        ("ACME", "", provider.as_str(), "--trust"),
        ("ACME", "", "", "--allow env=ACME"),
    ] {
        let graph = format!("state: {{text: str, summary: str}}\nnodes: {{a: {{kind: summarize, {node}}}}}");
        let project = Project::new(&[("g.yaml", &graph), ("starpath.toml", settings)]);
        let mut run = server.command(&project, &format!("run g.yaml --json {flags}"));
        let result = Ran::of(run.env(variable, SECRET)).exits(0).keeps(&project, SECRET).json();
        assert_eq!(result["state"]["summary"], format!("<redacted:{variable}>"));
    }
}

#[test]
fn a_key_that_is_given_on_resuming_is_hidden_but_a_stand_in_is_not() {
    let project = redacting("{id: a, type: llm_call, prompt: Hi, output: out}");
    let server = ModelServer::new([
        on("").once().fail(401, "no placeholder, please"),
        on("").say(&format!("it is {SECRET}")),
    ]);
    let failed =
        server.run(&project, "run w.yaml --lm-key placeholder --json").says("no placeholder, please");
    let resume = format!("resume {} --lm-key {SECRET}", failed.json()["run_id"].as_str().unwrap());
    server.run(&project, &resume).exits(0).keeps(&project, SECRET);
}

#[test]
fn a_secret_in_an_address_is_hidden_and_replays() {
    let server = ModelServer::new([]);
    let arguments = format!("{{url: '{}/{{token}}?t={{token}}'}}", server.url);
    let project =
        redacting(&format!("{{id: a, type: tool, tool_name: http_request, tool_args: {arguments}}}"));
    let line = format!("run w.yaml -i token=a+/{SECRET} --allow host=127.0.0.1 --log-file log --json");
    let result = project.run(&line).exits(0).keeps(&project, SECRET).json();
    project.run(&format!("replay {}", result["run_id"].as_str().unwrap())).exits(0).says("same path");
}

#[test]
fn a_replay_takes_a_redacted_input_again() {
    let (project, server) = (redacting("{id: a, type: llm_call, prompt: '{token}'}"), ModelServer::new([]));
    let result = server.run(&project, "run w.yaml -i token=12 --json").json();
    let replay = format!("replay {}", result["run_id"].as_str().unwrap());
    project.run(&replay).exits(1).says("-i token=VALUE");
    project.run(&format!("{replay} -i token=12")).exits(0).says("same path");
    project.write("m.yaml", "state_overrides: {token: other}");
    project.run(&format!("{replay} --mutation m.yaml")).exits(2).says("`token` is redacted");
}

#[test]
fn a_secret_that_a_parallel_branch_makes_is_hidden_at_once() {
    let project =
        redacting("{id: sub, type: subworkflow, workflow_path: c.yaml}, {id: b, type: llm_call, prompt: Hi}");
    let child = "name: c
steps:
  - {id: mint, type: llm_call, prompt: Mint, output: token}
  - {id: use, type: llm_call, prompt: '{token}', depends_on: [mint]}";
    project.write("c.yaml", child);
    ModelServer::new([on("Mint").say(SECRET)])
        .run(&project, "run w.yaml --stream")
        .exits(0)
        .keeps(&project, SECRET);
}
