use serde_json::json;

use super::server::Server;
use crate::support::{Project, Ran};

#[test]
fn a_private_host_needs_its_flag() {
    let (project, server) = (Project::new(&[]), Server::new());
    project.step("http_request", json!({"url": server.url}), "").exits(2).says(&server.allow);
    let by_name = server.url.replace("127.0.0.1", "localhost");
    project
        .step("http_request", json!({"url": "state.x"}), &format!("-s x={by_name}"))
        .exits(1)
        .says("--allow host=localhost");
    assert!(server.received().is_empty());
    assert_eq!(
        project.step("http_request", json!({"url": by_name}), &server.allow).out()["status_code"],
        200
    );
}

#[test]
fn each_redirect_is_checked_and_headers_stay_behind() {
    let (project, first, second) = (Project::new(&[]), Server::new(), Server::new());
    let arguments =
        json!({"url": format!("{}/go", first.url), "params": {"to": second.url}, "headers": {"x-key": "k"}});
    project.call("std.http_request", arguments.clone(), &first.allow).exits(1).says(&second.allow);
    assert!(second.received().is_empty());
    project.call("std.http_request", arguments, "--allow host=127.0.0.1").exits(0);
    assert_eq!(second.received()[0]["headers"].get("x-key"), None);
}

#[test]
fn values_stay_text_in_a_request() {
    let (project, server) = (Project::new(&[]), Server::new());
    let arguments = json!({"url": format!("{}/a?q={{state.x}}", server.url), "method": "post",
        "headers": {"x-name": "{state.x}"}, "body": "{{\"name\": \"{state.x}\"}}"});
    project.step("http_request", arguments, &format!("{} -s x=\"&b=1", server.allow)).exits(0);
    let got = &server.received()[0];
    assert_eq!(
        [&got["method"], &got["uri"], &got["body"]],
        ["POST", "/a?q=%22%26b%3D1", r#"{"name":"\"&b=1"}"#]
    );
    assert_eq!([&got["headers"]["x-name"], &got["headers"]["content-type"]], ["\"&b=1", "application/json"]);
    let split = json!({"url": server.url, "headers": {"a": "1\r\nb: 2"}});
    project.call("std.http_request", split, &server.allow).exits(1).says("line break");
}

#[test]
fn size_time_and_scheme_are_bounded() {
    let (project, server) = (Project::new(&[]), Server::new());
    let get = |url: String, seconds| {
        project.call("std.http_request", json!({"url": url, "timeout_s": seconds}), &server.allow)
    };
    assert_eq!(get(format!("{}/big", server.url), 30.0).out()["truncated"], true);
    get(format!("{}/slow", server.url), 0.05).exits(1).says("did not answer within 50ms");
    get(format!("file://{}", project.path("g.yaml").display()), 30.0)
        .exits(1)
        .says("not an http or https address");
}

#[test]
fn a_page_becomes_text() {
    let (project, server) = (Project::new(&[]), Server::new());
    let out =
        project.call("std.fetch_page", json!({"url": format!("{}/page", server.url)}), &server.allow).out();
    assert_eq!([&out["title"], &out["text"]], ["A & B", "News\n\n1 < 2"]);
}

#[test]
fn a_search_goes_to_the_service_that_the_operator_chose() {
    let (project, server) = (Project::new(&[]), Server::new());
    let search = |flags| project.call("std.web_search", json!({"query": "a&b"}), flags);
    search("").exits(2).says("SEARXNG_URL");
    Ran::of(project.command(&["run", "g.yaml"]).env("SEARXNG_URL", &server.url)).exits(0);
    project
        .write("starpath.toml", &format!("[tools.web_search]\nservice = 'searxng'\nurl = '{}'", server.url));
    search("").exits(2).says("starpath trust");
    assert_eq!(
        search("--trust").out()["results"],
        json!([{"title": "T", "url": "u", "snippet": "q=a%26b&format=json"}])
    );
}

#[test]
fn a_search_key_goes_to_its_service_and_not_to_the_journal() {
    for (service, header, value) in
        [("brave", "x-subscription-token", "s3cret"), ("tavily", "authorization", "Bearer s3cret")]
    {
        let server = Server::new();
        let settings =
            format!("[tools.web_search]\nservice = '{service}'\nurl = '{}'\napi_key_env = 'K'", server.url);
        let project = Project::new(&[("starpath.toml", &settings)]);
        project.call("std.web_search", json!({"query": "a"}), "--trust").exits(2).says("needs K to be set");
        Ran::of(project.command(&["run", "g.yaml", "--trust"]).env("K", "s3cret")).exits(0);
        assert_eq!(server.received()[0]["headers"][header], value);
        assert!(!project.has_anywhere_but("s3cret", &[]));
    }
}

#[test]
fn a_gate_notifies_its_webhook() {
    let (project, server) = (Project::new(&[]), Server::new());
    let gate = |notify| json!({"name": "w", "state": {"x": "\"a\""}, "steps": [{"id": "g", "type": "approval_gate", "notify": notify}]});
    project.run_graph(gate(json!({"url": server.url})), "").exits(2).says(&server.allow);
    let id =
        project.run_graph(gate(json!({"url": server.url})), &server.allow).exits(3).json()["run_id"].take();
    let custom = json!({"url": server.url, "body_template": "{{\"text\": \"{step_id}: {state.x}\"}}"});
    project.run_graph(gate(custom), &server.allow).exits(3);
    let bodies: Vec<_> = server.received().iter().map(|it| it["body"].clone()).collect();
    let usual = json!({"run_id": id, "step_id": "g", "workflow_name": "w", "status": "awaiting_approval"});
    assert_eq!(bodies, [usual.to_string(), json!({"text": "g: \"a\""}).to_string()]);
}

#[test]
fn a_response_is_read_in_the_charset_that_it_names() {
    let (project, server) = (Project::new(&[]), Server::new());
    let ran = project.step("http_request", json!({"url": format!("{}/latin", server.url)}), &server.allow);
    assert_eq!(ran.out()["body"], "café €");
}
