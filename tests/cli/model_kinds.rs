//! The kinds with structured replies, and the tool loop.

use serde_json::{Value as Json, json};

use crate::model_server::{KEY, ModelServer, on};
use crate::support::Project;

const RUN: &str = "run g.yaml -i text=Hello --json";

fn graph(state: &str, node: &str) -> Project {
    Project::new(&[(
        "g.yaml",
        &format!("state: {{text: str, {state}}}\nnodes: {{n: {{{node}}}}}\nroutes: {{n: done}}"),
    )])
}

/// The fields that a run ends with, but for its input.
fn written(model: &ModelServer, project: &Project) -> Json {
    let mut state = model.run(project, RUN).exits(0).json()["state"].take();
    state.as_object_mut().unwrap().remove("text");
    state
}

#[test]
fn each_kind_fills_its_fields() {
    let model = ModelServer::new([]);
    for (state, node, expected) in [
        ("answer: str", "kind: reason, input: text", json!({"answer": "some answer"})),
        ("summary: str", "kind: summarize", json!({"summary": "some summary"})),
        ("tasks: list", "kind: plan, input: text", json!({"tasks": ["some tasks"]})),
        (
            "verdict: str, confidence: str",
            "kind: classify, labels: [a, b]",
            json!({"verdict": "a", "confidence": "1.0"}),
        ),
        (
            "verdict: int, confidence: float",
            "kind: classify, labels: [3, 4]",
            json!({"verdict": 3, "confidence": 1.0}),
        ),
        (
            "verdict: str, score: float",
            "kind: judge, rubric: r, input: text",
            json!({"verdict": "pass", "score": 1.0}),
        ),
        ("n: float, ok: bool", "kind: extract, fields: {n: float, ok: bool}", json!({"n": 1.0, "ok": true})),
        ("answer: str", "kind: dspy, stub: true", json!({"answer": "stub-answer"})),
        (
            "ns: list, mood: str",
            r#"kind: dspy, module: cot, signature: "q -> ns: list[int], mood: Literal['up', 'down']", signature_map: {text: q}"#,
            json!({"ns": [1], "mood": "up"}),
        ),
    ] {
        assert_eq!(written(&model, &graph(state, node)), expected, "{node}");
    }
}

#[test]
fn a_wrong_label_is_asked_again_and_never_reaches_the_state() {
    let project = graph("verdict: str", "kind: classify, labels: [spam, ham], instructions: Be strict.");
    let wrong = json!({"verdict": "eggs", "confidence": 1});
    let model = ModelServer::new([on("Hello").json(wrong.clone())]);
    assert_eq!(written(&model, &project), json!({"verdict": "spam"}));
    insta::assert_snapshot!(serde_json::to_string_pretty(&model.received()[1].body).unwrap());
    let model = ModelServer::new([on("").json(wrong)]);
    let result = model.run(&project, RUN).exits(1).says("no usable reply in 3 attempts").json();
    assert_eq!((&result["state"]["verdict"], model.received().len()), (&json!(""), 3));
}

#[test]
fn a_server_without_structured_output_is_asked_without() {
    let model =
        ModelServer::new([on("").once().fail(400, "response_format is not supported"), on("").say("Short.")]);
    assert_eq!(written(&model, &graph("summary: str", "kind: summarize")), json!({"summary": "Short."}));
    assert_eq!(model.received()[1].body["response_format"], Json::Null);
}

#[test]
fn a_server_that_the_graph_names_needs_permission_and_gets_only_the_key_it_is_allowed() {
    let model = ModelServer::new([]);
    let node = format!("kind: summarize, model: openai/m, api_base: '{}'", model.url);
    let allowed = format!("{RUN} --allow host=127.0.0.1");
    model.run(&graph("summary: str", &node), RUN).exits(2).says("--allow host=127.0.0.1");
    model.run(&graph("summary: str", &node), &allowed).exits(0);
    let keyed = graph("summary: str", &format!("{node}, api_key_env: GOOGLE_API_KEY"));
    model.run(&keyed, &allowed).exits(2).says("--allow env=GOOGLE_API_KEY");
    model.run(&keyed, &format!("{allowed} --allow env=GOOGLE_API_KEY")).exits(0);
    let keys: Vec<_> = model.received().iter().map(|sent| sent.headers["authorization"].clone()).collect();
    assert_eq!(keys, [Json::Null, json!(format!("Bearer {KEY}"))]);
}

#[test]
fn an_lm_block_attaches_to_its_server_without_a_key() {
    let (project, model) = (graph("summary: str", "kind: summarize"), ModelServer::new([]));
    let port = model.url.rsplit(':').next().unwrap();
    project
        .write("g.yaml", &format!("{}\nlm: {{model: google/gemma, port: {port}}}", project.read("g.yaml")));
    model.run(&project, &format!("{RUN} --allow host=127.0.0.1 --lm-key for-another")).exits(0);
    let sent = &model.received()[0];
    assert_eq!((&sent.body["model"], &sent.headers["authorization"]), (&json!("google/gemma"), &Json::Null));
}

const REACT: &str = "kind: react, input: text, tools: [std.calculator], max_iters: 2";

#[test]
fn a_model_is_told_what_its_tools_gave_and_how_they_failed() {
    let model = ModelServer::new([
        on("Hello").call("std_calculator", json!({"sum": "6*7"})),
        on("no argument `sum`").call("std_calculator", json!({"expression": "6*7"})),
    ]);
    let state = written(&model, &graph("answer: str, tool_trace: list", REACT));
    assert_eq!(state["answer"], r#"re: {"result":42}"#);
    assert_eq!(state["tool_trace"][1]["args"], json!({"expression": "6*7"}));
    let last = &model.received()[2].body;
    assert_eq!(last["tool_choice"], "none");
    assert_eq!(last["tools"][0]["function"]["parameters"]["required"], json!(["expression"]));
}

#[test]
fn a_tool_that_was_not_offered_fails_the_step() {
    let model = ModelServer::new([on("").call("std_file_write", json!({"path": "x", "content": ""}))]);
    let project = graph("answer: str", REACT);
    model.run(&project, RUN).exits(1).says("the model called `std_file_write`, which is not among `tools`");
    assert!(!project.path("x").exists());
}

#[test]
fn a_model_is_told_that_there_is_no_search_service() {
    let model = ModelServer::new([on("Hello").call("std_web_search", json!({"query": "tea"}))]);
    let project = graph("answer: str", "kind: react, input: text, tools: [std.web_search]");
    assert!(written(&model, &project)["answer"].as_str().unwrap().contains("needs a search service"));
}

#[test]
fn rag_answers_from_what_was_indexed() {
    let project = graph(
        "answer: str, citations: list",
        "kind: rag, query: text, stores: [{provider: sqlite_doc, path: kb.db}]",
    );
    let model = ModelServer::new([]);
    assert_eq!(written(&model, &project), json!({"answer": "", "citations": []}));
    for (name, text) in
        [("a.md", "\u{feff}Say hello.\r\nTwice."), ("b.md", "Bye."), (".env", "hello"), ("c.bin", "hello\0")]
    {
        project.write(&format!("docs/{name}"), text);
    }
    assert_eq!(
        project.run("index docs").exits(0).says("skipped docs/c.bin").stdout,
        "indexed 2 files as 2 documents in kb.db\n"
    );
    assert_eq!(written(&model, &project), json!({"answer": "some answer", "citations": ["docs/a.md"]}));
    let prompt =
        "<documents>\n[docs/a.md]\nSay hello.\nTwice.\n</documents>\n<question>\nHello\n</question>\n";
    assert_eq!(model.received()[0].body["messages"][1]["content"], prompt);
    project.run("index docs/b.md --replace").exits(0);
    assert_eq!(written(&model, &project)["citations"], json!([]));
}

const LOOP: &str = "name: g
steps:
  - id: a
    type: llm_call
    prompt: Hello
    tools: [{name: file_read, parameters: {properties: {path: {enum: [a.txt]}}}}]
    tool_choice: required
    max_tool_iterations: 3
    retry: {max_retries: 0}
    output: out
";

#[test]
fn a_tool_loop_keeps_to_the_files_schema_and_resumes_without_paying_again() {
    let project = Project::new(&[("g.yaml", LOOP), ("a.txt", "Aye"), ("b.txt", "Bee")]);
    let model = ModelServer::new([
        on("Hello").call("file_read", json!({"path": "b.txt"})),
        on("error: in `path`").call("file_read", json!({"path": "a.txt"})),
        on("Aye").once().fail(500, "down"),
    ]);
    let id = model.run(&project, "run g.yaml --json").exits(1).json()["run_id"].take();
    project.write("a.txt", "changed");
    let resumed = model.run(&project, &format!("resume {} --json", id.as_str().unwrap())).exits(0).json();
    assert_eq!(resumed["state"]["out"], "re: Aye");
    let choices: Json = model.received().iter().map(|sent| sent.body["tool_choice"].clone()).collect();
    assert_eq!(choices, json!(["required", "auto", "auto", "auto"]));
}

#[test]
fn a_tool_loop_that_does_not_end_fails() {
    let model = ModelServer::new([on("").call("file_read", json!({"path": "a.txt"}))]);
    model.run(&Project::new(&[("g.yaml", LOOP)]), "run g.yaml").exits(1).says("raise `max_tool_iterations`");
    assert_eq!(model.received().len(), 3);
}
