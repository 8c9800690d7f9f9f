//! `llm_call`, providers, retries, timeouts and budgets.

use serde_json::{Value as Json, json};

use crate::model_server::{KEY, ModelServer, on};
use crate::support::{Project, Ran};

const RUN: &str = "run g.yaml --json";

/// A workflow whose one step `a` has these further keys.
fn asking(config: &str, keys: &str) -> Project {
    let step = format!("{{id: a, type: llm_call, prompt: Hi, output: out, {keys}}}");
    Project::new(&[("g.yaml", &format!("name: g\nconfig: {{{config}}}\nsteps: [{step}]\n"))])
}

const CHAIN: &str = "name: chain
steps:
  - {id: a, type: llm_call, prompt: first, output: a}
  - {id: b, type: llm_call, prompt: second, output: b, depends_on: [a]}
  - {id: c, type: llm_call, prompt: third, output: c, depends_on: [b]}
";

fn out(ran: Ran) -> Json {
    ran.exits(0).json()["state"]["out"].clone()
}

#[test]
fn a_step_sends_what_its_file_says_and_is_priced() {
    let project = asking("model: gpt-4o", "system_prompt: 'Be {state.mood}', temperature: 0, max_tokens: 9");
    let model = ModelServer::new([]);
    let result = model.run(&project, "run g.yaml -s mood=brief --json").exits(0).json();
    assert_eq!(result["state"]["out"], "re: Hi");
    assert_eq!(result["usage"], json!({"tokens": 2000, "cost_usd": 0.0125}));
    let sent = &model.received()[0];
    assert_eq!(
        (&*sent.path, &sent.headers["authorization"]),
        ("/v1/chat/completions", &json!(format!("Bearer {KEY}")))
    );
    let messages = json!([{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}]);
    assert_eq!(
        sent.body,
        json!({"model": "gpt-4o", "messages": messages, "temperature": 0.0, "max_tokens": 9})
    );
}

#[test]
fn each_provider_is_spoken_to_in_its_own_protocol() {
    let anthropic = r#"{"content": [{"type": "text", "text": "Yes"}], "stop_reason": "end_turn"}"#;
    let gemini = r#"{"candidates": [{"content": {"parts": [{"text": "Yes"}]}, "finishReason": "STOP"}]}"#;
    let lines = "{\"message\": {\"content\": \"Y\"}}\n{\"message\": {\"content\": \"es\"}, \"done\": true}\n";
    for (flags, content_type, reply, path) in [
        ("-m anthropic/m", "application/json", anthropic, "/v1/messages"),
        ("-m gemini-x", "application/json", gemini, "/v1beta/models/gemini-x:generateContent"),
        ("-p ollama -m m --stream", "application/x-ndjson", lines, "/api/chat"),
    ] {
        let model = ModelServer::new([on("").raw(200, content_type, reply)]);
        assert_eq!(out(model.run(&asking("", ""), &format!("{RUN} {flags}"))), "Yes", "{flags}");
        assert_eq!(model.received()[0].path, path);
    }
}

#[test]
fn a_model_that_takes_no_temperature_is_asked_without() {
    let model = ModelServer::new([on("").once().fail(400, "`temperature` is deprecated for this model")]);
    assert_eq!(
        out(model.run(&asking("", "temperature: 0"), RUN).says("asking without `temperature`")),
        "re: Hi"
    );
    let sent: Vec<_> = model.received().iter().map(|sent| sent.body["temperature"].clone()).collect();
    assert_eq!(sent, [json!(0.0), Json::Null]);
}

#[test]
fn a_secret_that_is_streamed_in_pieces_is_not_shown() {
    let (head, tail) = KEY.split_at(5);
    let event = |piece| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": piece}}]}));
    let stream = ["It is ", head, tail, ", not ", head].map(event).concat() + "data: [DONE]\n\n";
    let model = ModelServer::new([on("").raw(200, "text/event-stream", &stream)]);
    let ran = model.run(&asking("", "stream: true"), "run g.yaml --output-format stream-json").exits(0);
    let events = ran.stdout.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    let shown: String = events.filter_map(|event| event["token"].as_str().map(String::from)).collect();
    assert!(shown.starts_with("It is <redacted:") && shown.ends_with(&format!(">, not {head}")), "{shown}");
}

#[test]
fn an_address_with_a_key_in_it_is_refused() {
    let (project, model) = (asking("", ""), ModelServer::new([]));
    model.run(&project, &format!("{RUN} --base-url {}?a=1&api-Key=k", model.url)).exits(2).says("--lm-key");
    model.run(&project, &format!("{RUN} --base-url {}?api-version=1", model.url)).exits(0);
}

#[test]
fn resuming_replaces_only_the_reply_that_failed_the_run() {
    let read = || on("").once().call("file_read", json!({"path": "g.yaml"}));
    let tools = "tools: [{name: file_read}]";
    let prose = || on("").once().say("Who knows");
    for (project, script) in [
        (asking("", tools), vec![read(), on("").once().call("undeclared", json!({}))]),
        (asking("", &format!("{tools}, max_tool_iterations: 2")), vec![read(), read()]),
        (
            Project::new(&[("g.yaml", "state: {text: str}\nnodes: {a: {kind: classify, labels: [x, z]}}")]),
            vec![prose(); 3],
        ),
    ] {
        let (paid, model) = (script.len(), ModelServer::new(script));
        let id = model.run(&project, RUN).exits(1).json()["run_id"].as_str().unwrap().to_owned();
        let resumed = model.run(&project, &format!("resume {id} --json")).exits(0).json();
        assert_eq!(
            (model.received().len(), &resumed["usage"]["tokens"]),
            (paid + 1, &json!(2000 * (paid + 1)))
        );
        project.run(&format!("replay {id}")).exits(0).says("same path");
    }
}

#[test]
fn a_local_server_gets_no_key_but_its_own() {
    let (project, model) = (asking("", ""), ModelServer::new([]));
    let line = format!("{RUN} --lm-url {} --lm-model openai/oss", model.url);
    model.run(&project, &line).exits(0);
    model.run(&project, &format!("{line} --lm-key mine")).exits(0);
    let keys: Vec<_> = model.received().iter().map(|sent| sent.headers["authorization"].clone()).collect();
    assert_eq!(keys, [Json::Null, json!("Bearer mine")]);
    assert_eq!(model.received()[0].body["model"], "openai/oss");
}

#[test]
fn what_is_not_configured_is_refused_before_the_first_step() {
    let (project, model) = (asking("", ""), ModelServer::new([]));
    Ran::of(model.command(&project, RUN).env_remove("OPENAI_API_KEY")).exits(2).says("set OPENAI_API_KEY");
    for (flags, advice) in [
        ("-p opnai", "there is no provider `opnai`"),
        ("-p anthropic", "pass --model NAME"),
        ("-m local/m", "pass --base-url URL"),
        ("-m mystery --budget 1", "\"mystery\" = { input"),
        ("--lm-model m", "--lm-url"),
    ] {
        model.run(&project, &format!("{RUN} {flags}")).exits(2).says(advice);
    }
    assert!(model.received().is_empty() && !project.path(".stargraph").exists());
}

#[test]
fn a_permanent_error_is_not_retried_and_says_what_to_set() {
    for (status, advice) in
        [(401, "_API_KEY>; check the key in OPENAI_API_KEY"), (404, "has the model `gpt-4o-mini`")]
    {
        let model = ModelServer::new([on("").fail(status, &format!("bad {KEY}"))]);
        model.run(&asking("", ""), RUN).exits(1).says(advice);
        assert_eq!(model.received().len(), 1);
    }
}

#[test]
fn a_passing_error_is_retried_when_the_server_says() {
    let model = ModelServer::new([on("").once().fail(429, "slow down"), on("").once().fail(503, "busy")]);
    assert_eq!(out(model.run(&asking("", "retry: {backoff_base: 1000}"), RUN)), "re: Hi");
    let model = ModelServer::new([on("").fail(500, "broken")]);
    model.run(&asking("max_retries: 2", ""), RUN).exits(1).says("broken (tried 3 times)");
}

#[test]
fn a_tool_is_run_again_only_if_its_step_says_so() {
    for (retry, lines) in [("", 1), ("retry: {max_retries: 2, backoff_max: 0}", 3)] {
        let step = format!(
            "id: a, type: tool, tool_name: shell_command, tool_args: {{command: 'echo >>log; exit 1'}}, {retry}"
        );
        let project = Project::new(&[("g.yaml", &format!("name: g\nsteps: [{{{step}}}]"))]);
        project.run("run g.yaml --allow exec").exits(1);
        assert_eq!(project.read("log").len(), lines);
    }
}

#[test]
fn a_stream_that_just_stops_is_a_failed_attempt() {
    let fragment = || {
        on("").raw(200, "text/event-stream", "data: {\"choices\": [{\"delta\": {\"content\": \"Hal\"}}]}\n\n")
    };
    let project = asking("stream: true", "retry: {max_retries: 1, backoff_max: 0}");
    assert_eq!(out(ModelServer::new([fragment().once()]).run(&project, RUN)), "re: Hi");
    let result = ModelServer::new([fragment()])
        .run(&project, RUN)
        .exits(1)
        .says("before the reply was complete")
        .json();
    assert_eq!(result["state"]["out"], Json::Null);
}

#[test]
fn what_a_broken_stream_delivered_is_charged() {
    let event = json!({"choices": [{"delta": {"content": "x".repeat(4000)}}]});
    let model = ModelServer::new([on("").raw(200, "text/event-stream", &format!("data: {event}\n\n"))]);
    let project = asking("stream: true", "retry: {max_retries: 9, backoff_max: 0}");
    let result = model.run(&project, &format!("{RUN} -q --budget 0.001")).exits(1).says("is used up").json();
    assert_eq!((model.received().len(), &result["usage"]["tokens"]), (2, &json!(2 * (8 + 1000))));
    model
        .run(&project, &format!("resume {}", result["run_id"].as_str().unwrap()))
        .exits(1)
        .says("is used up");
    assert_eq!(model.received().len(), 2);
}

#[test]
fn a_reply_that_has_ended_is_kept_whatever_follows() {
    let event = json!({"choices": [{"delta": {"content": "All"}, "finish_reason": "stop"}]});
    let stream = format!("data: {event}\n\ndata: {{\"usa\n\n");
    let model = ModelServer::new([on("").raw(200, "text/event-stream", &stream)]);
    assert_eq!(out(model.run(&asking("stream: true", ""), RUN)), "All");
    assert_eq!(model.received().len(), 1);
}

#[test]
fn a_withheld_reply_fails_its_step_until_the_run_is_resumed() {
    let reply = r#"{"choices": [{"message": {"content": ""}, "finish_reason": "content_filter"}]}"#;
    let summary = "state: {text: str, summary: str}\nnodes: {a: {kind: summarize}}";
    for project in [asking("", ""), Project::new(&[("g.yaml", summary)])] {
        let model = ModelServer::new([on("").once().raw(200, "application/json", reply)]);
        let result = model.run(&project, RUN).exits(1).says("withheld the reply (content_filter)").json();
        assert_ne!(result["usage"]["tokens"], 0);
        model.run(&project, &format!("resume {}", result["run_id"].as_str().unwrap())).exits(0);
        assert_eq!(model.received().len(), 2);
    }
}

#[test]
fn an_empty_reply_that_hit_its_limit_is_a_result() {
    let reply = r#"{"choices": [{"message": {"content": null}, "finish_reason": "length"}]}"#;
    assert_eq!(
        out(ModelServer::new([on("").raw(200, "application/json", reply)]).run(&asking("", ""), RUN)),
        ""
    );
}

#[test]
fn a_failure_skips_what_is_below_it_and_is_named_as_the_cause() {
    let (project, model) =
        (Project::new(&[("g.yaml", CHAIN)]), ModelServer::new([on("first").fail(400, "no")]));
    let id = model.run(&project, RUN).exits(1).json()["run_id"].as_str().unwrap().to_owned();
    let steps = project.run(&format!("inspect {id} --json")).json()["steps"].clone();
    assert_eq!(
        steps[0]["skipped"],
        json!(["b", "c"].map(|node| json!({"node": node, "reason": "`a` failed"})))
    );
    assert_eq!(model.received().len(), 1);
}

#[test]
fn timeouts_fail_the_step() {
    let model = ModelServer::new([on("").hang()]);
    model.run(&asking("", "timeout: 0.05"), RUN).exits(1).says("the `timeout` is 50ms for the step `a`");
    model.run(&asking("timeout: 0.05", ""), RUN).exits(1).says("the `timeout` is 50ms for the workflow `g`");
    model
        .run(&asking("max_retries: 0", ""), &format!("{RUN} --lm-timeout 0.05"))
        .exits(1)
        .says("50ms of silence");
}

#[test]
fn a_budget_stops_the_run_and_keeps_what_was_paid_for() {
    let project =
        Project::new(&[("g.yaml", CHAIN), ("starpath.toml", "[prices]\nm = {input = 300, output = 300}")]);
    let model = ModelServer::new([]);
    let result =
        model.run(&project, "run g.yaml -m m --spend-limit 1 --json").exits(1).says("budget of $1").json();
    assert_eq!((&result["state"]["b"], &result["state"]["c"]), (&json!("re: second"), &Json::Null));
    assert_eq!((model.received().len(), &result["usage"]["cost_usd"]), (2, &json!(1.2)));
    let resume = format!("resume {}", result["run_id"].as_str().unwrap());
    model.run(&project, &resume).exits(1).says("budget of $1");
    model.run(&project, &format!("{resume} --budget 2")).exits(0);
    assert_eq!((model.received().len(), &model.received()[2].body["model"]), (3, &json!("m")));
}

#[test]
fn a_subworkflow_keeps_to_its_own_budget() {
    let parent = "name: p\nsteps: [{id: sub, type: subworkflow, workflow_path: child.yaml}]";
    let child = format!("{CHAIN}config: {{budget_usd: 0.001}}");
    let model = ModelServer::new([]);
    model
        .run(&Project::new(&[("g.yaml", parent), ("child.yaml", &child)]), RUN)
        .exits(1)
        .says("in `sub`, the budget");
    assert_eq!(model.received().len(), 2);
}

#[test]
fn attachments_are_read_under_the_permissions() {
    let project = asking(
        "",
        "attachments: [{source: '{state.file}'}, {source: 'http://a.invalid/b.png', fetch: provider}]",
    );
    ["a.jpg", ".hidden/a.jpg"].iter().for_each(|name| project.write(name, "abc"));
    let model = ModelServer::new([]);
    model.run(&project, "run g.yaml -s file=.hidden/a.jpg").exits(1).says("--allow path=");
    model.run(&project, "run g.yaml -s file=a.jpg").exits(0);
    let parts = &model.received()[0].body["messages"][0]["content"];
    assert_eq!(parts[1]["image_url"]["url"], "data:image/jpeg;base64,YWJj");
    assert_eq!(parts[2]["image_url"]["url"], "http://a.invalid/b.png");
}

#[test]
fn a_project_names_a_provider_only_once_it_is_trusted() {
    let (project, model) = (asking("provider: acme", ""), ModelServer::new([]));
    let entry =
        format!("[providers.acme]\nbase_url = '{}'\napi_key_env = 'OPENAI_API_KEY'\nmodel = 'm'", model.url);
    project.write("starpath.toml", &entry);
    model.run(&project, RUN).exits(2).says("starpath trust");
    assert_eq!(out(model.run(&project, &format!("{RUN} --trust"))), "re: Hi");
    assert_eq!(model.received().len(), 1);
}

#[test]
fn the_mock_answers_from_its_file_or_fails() {
    let (project, model) = (asking("provider: mock, responses_file: r.json", ""), ModelServer::new([]));
    model.run(&project, RUN).exits(2).says("cannot read the recording r.json");
    project.write("r.json", r#"{"a": {"content": 3}}"#);
    model.run(&project, RUN).exits(2).says("in `a`, invalid type: integer `3`, expected a string");
    project.write("r.json", r#"{"other": {"content": "No"}}"#);
    model.run(&project, RUN).exits(1).says("has no reply");
    project.write("r.json", "\u{feff}{\r\n\"a\": {\"content\": \"Yes\", \"tool_calls\": null}}");
    assert_eq!(out(model.run(&project, RUN)), "Yes");
    assert!(model.received().is_empty());
}

#[test]
fn info_tells_what_is_configured_and_no_key() {
    let (project, model) = (Project::new(&[]), ModelServer::new([]));
    let shown = Ran::of(model.command(&project, "info").env_remove("GOOGLE_API_KEY")).exits(0).stdout;
    insta::assert_snapshot!(shown.replace(&model.url, "URL").split_once('\n').unwrap().1);
}
