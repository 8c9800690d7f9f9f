//! `visualize` and `preview`.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value as Json, json};

use crate::support::Project;

const GRAPH: &str = "
state: {go: bool}
nodes: {first: {kind: passthrough}, left: {kind: passthrough}, right: {kind: passthrough}}
routes:
  first: [{if: go, to: right}]
  left: done
";
const TESTS: &str = "scenarios: [{name: go, inputs: {go: true}}]\n";

fn project() -> Project {
    Project::new(&[("g.yaml", GRAPH), ("g.test.yaml", TESTS)])
}

#[test]
fn a_scenario_and_a_stored_run_mark_the_same_path() {
    let project = project();
    let picture = project.run("visualize g.yaml --scenario go").exits(0).stdout;
    assert!(
        picture.contains("┃ right · passthrough ┃") && picture.contains("│ left · passthrough"),
        "{picture}"
    );
    let run = project.run("run g.yaml -i go=true --json").exits(0).json();
    project.write("g.yaml", "nodes: {other: {kind: passthrough}}");
    assert_eq!(project.run(&format!("visualize --run {}", run["run_id"].as_str().unwrap())).stdout, picture);
}

#[test]
fn the_output_file_implies_the_format() {
    let project = project();
    assert!(project.run("visualize g.yaml -f mermaid").stdout.starts_with("```mermaid\ngraph TD\n"));
    for (file, start) in
        [("g.svg", "<svg"), ("g.mmd", "graph TD"), ("g.md", "```mermaid"), ("g.dot", "digraph")]
    {
        project.run(&format!("visualize g.yaml -o {file}")).exits(0);
        assert!(project.read(file).starts_with(start), "{file}");
    }
    project.run("visualize g.yaml -o g.png").exits(2).says("no format writes `.png` files");
}

#[test]
fn what_cannot_be_drawn_is_named() {
    let project = project();
    project.run("visualize g.yaml --scenario og").exits(2).says("has no scenario `og`; did you mean `go`?");
    project.run("preview absent.yaml --no-open").exits(2).says("cannot read absent.yaml");
    project.write("g.yaml", "nodes: [");
    project.run("visualize g.yaml").exits(1).says("yaml-syntax");
}

struct Server {
    child: Child,
    printed: Lines<BufReader<ChildStdout>>,
    host: String,
}

impl Server {
    fn start(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command(&["preview", "g.yaml", "--no-open"]);
        let mut child = command
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
        let address = printed.next().unwrap().unwrap();
        Self { child, printed, host: address.trim_start_matches("http://").trim_end_matches('/').to_owned() }
    }

    fn send(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let rest =
            format!("connection: close\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
        write!(stream, "{line} HTTP/1.1\r\n{headers}\r\n{rest}\r\n\r\n{body}").unwrap();
        stream
    }

    fn events(&self) -> impl Iterator<Item = Json> + use<> {
        let lines = BufReader::new(self.send("GET /events", &format!("host: {}", self.host), "")).lines();
        lines.filter_map(|line| serde_json::from_str(line.unwrap().strip_prefix("data: ")?).ok())
    }

    fn ask(&self, line: &str, headers: &str, body: &str) -> String {
        let mut reply = String::new();
        self.send(line, headers, body).read_to_string(&mut reply).unwrap();
        reply
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn the_preview_answers_only_its_own_page() {
    let project = project();
    let server = Server::start(&project, &[]);
    let (own, save) = (format!("host: {}", server.host), r#"{"choices": {}, "name": "stay"}"#);
    assert!(server.ask("GET /", &own, "").contains("content-security-policy"));
    for headers in ["host: example.test".to_owned(), format!("{own}\r\norigin: http://example.test")] {
        assert!(server.ask("POST /scenarios", &headers, save).starts_with("HTTP/1.1 403"));
    }
    assert_eq!(project.read("g.test.yaml"), TESTS);
    let headers = format!("{own}\r\norigin: http://{}", server.host);
    assert!(server.ask("POST /scenarios", &headers, save).starts_with("HTTP/1.1 200"));
    assert!(server.ask("POST /view", &headers, "{}").contains(r#""scenarios":["go","stay"]"#));
}

#[test]
fn the_preview_tells_of_a_saved_file() {
    let project = project();
    let server = Server::start(&project, &[]);
    let mut events = server.events();
    assert_eq!(events.next(), Some(json!({"type": "changed"})));
    project.write("g.test.yaml", "scenarios: []");
    assert_eq!(events.next(), Some(json!({"type": "changed"})));
}

#[test]
fn the_preview_follows_an_editor_and_ends_with_it() {
    let project = project();
    let mut server = Server::start(&project, &["--editor"]);
    let (own, mut events) = (format!("host: {}", server.host), server.events());
    let mut editor = server.child.stdin.take().unwrap();
    let [graph, tests] = ["g.yaml", "g.test.yaml"].map(|it| project.path(it).display().to_string());
    events.next();

    writeln!(editor, "{}", json!({"unsaved": {&graph: "nodes: {typed: {kind: echo}}", &tests: ""}})).unwrap();
    assert_eq!(events.next().unwrap()["type"], "changed");
    assert!(server.ask("POST /view", &own, "{}").contains(r#""node":"typed""#));
    assert!(
        server.ask("POST /scenarios", &own, r#"{"choices": {}, "name": "a"}"#).ends_with("save it first")
    );

    let place = |file: &str| json!({"file": file, "line": 1, "column": 9});
    writeln!(editor, "{}", json!({"cursor": place(&graph)})).unwrap();
    assert_eq!(events.next().unwrap()["position"], json!({"line": 1, "column": 9}));
    for file in ["/other.yaml", &graph] {
        server.ask("POST /reveal", &own, &place(file).to_string());
    }
    assert_eq!(server.printed.next().unwrap().unwrap(), format!("{graph}:1:9"));

    drop(editor);
    assert!(server.child.wait().unwrap().success());
}
