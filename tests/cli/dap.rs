//! `starpath dap`, driven as an editor drives it.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value as Json, json};

use crate::frames;
use crate::support::Project;

const GRAPH: &str = "\
id: count
state: {text: str, notes: {type: list, default: [{by: ada}]}}
nodes:
  grow: {kind: template, template: '{text}x', out: text}
  finish:
    kind: subgraph
    spec: child.yaml
routes:
  grow:
    - {if: 'visits.grow < 2', to: grow}
    - {to: finish}
";
const CHILD: &str = "\
id: child
state: {text: str}
nodes:
  shout: {kind: template, template: '{text}!', out: text}
";
const TESTS: &str = "\
scenarios:
  - {name: short, inputs: {text: a}, expect: {state: {text: axx!}}}
  - {name: wrong, expect: {path: [finish]}}
";

struct Client {
    adapter: Child,
    output: BufReader<ChildStdout>,
    sent: usize,
}

fn project() -> Project {
    Project::new(&[("g.yaml", GRAPH), ("child.yaml", CHILD), ("g.test.yaml", TESTS)])
}

impl Client {
    fn new(project: &Project) -> Self {
        let mut adapter =
            project.command(&["dap"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { output: BufReader::new(adapter.stdout.take().unwrap()), adapter, sent: 0 };
        assert_eq!(client.ask("initialize", json!({"adapterID": "starpath"}))["supportsStepBack"], true);
        client.event("initialized");
        client
    }

    fn until(&mut self, key: &str, wanted: Json) -> Json {
        loop {
            let message = frames::read(&mut self.output).unwrap();
            if message[key] == wanted {
                return message;
            }
            assert_eq!(message["event"], "output", "expected {wanted}, not {message}");
        }
    }

    fn event(&mut self, name: &str) -> Json {
        self.until("event", name.into())["body"].take()
    }

    fn send(&mut self, command: &str, arguments: Json) -> Json {
        self.sent += 1;
        let request =
            json!({"seq": self.sent, "type": "request", "command": command, "arguments": arguments});
        frames::write(&self.adapter, &request.to_string());
        self.until("request_seq", self.sent.into())
    }

    #[track_caller]
    fn ask(&mut self, command: &str, arguments: Json) -> Json {
        let mut response = self.send(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].take()
    }

    fn frames(&mut self) -> Json {
        self.ask("stackTrace", json!({"threadId": 1}))["stackFrames"].take()
    }

    /// Moves, and tells why and where it stopped.
    fn go(&mut self, command: &str) -> String {
        self.ask(command, json!({"threadId": 1}));
        let (stopped, frames) = (self.event("stopped"), self.frames());
        let place =
            |frame: &Json| format!("{} at {}:{}", frame["name"], frame["source"]["name"], frame["line"]);
        let places: Vec<_> = frames.as_array().unwrap().iter().map(place).collect();
        format!("{}: {}", stopped["reason"], places.join(" < ")).replace('"', "")
    }

    /// The value that is shown under a scope and these names.
    fn variable(&mut self, path: &[&str]) -> Json {
        let frame = self.frames()[0]["id"].take();
        let mut listed = self.ask("scopes", json!({"frameId": frame}))["scopes"].take();
        let mut found = Json::Null;
        for name in path {
            if !found.is_null() {
                listed = self.ask("variables", found)["variables"].take();
            }
            found = listed.as_array().unwrap().iter().find(|it| it["name"] == *name).unwrap().clone();
        }
        found["value"].take()
    }

    fn break_at(&mut self, path: &str, lines: &[usize]) -> Json {
        let breakpoints: Json = lines.iter().map(|line| json!({"line": line})).collect();
        self.ask("setBreakpoints", json!({"source": {"path": path}, "breakpoints": breakpoints}))["breakpoints"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input, as an editor that goes away does.
        self.adapter.wait().unwrap();
    }
}

#[test]
fn a_scenario_is_stepped_through_forwards_and_backwards() {
    let project = project();
    let mut client = Client::new(&project);
    client.ask("launch", json!({"program": "g.yaml", "scenario": "short"}));
    let placed = client.break_at("g.yaml", &[1, 7, 10]);
    assert_eq!(
        [&placed[0]["verified"], &placed[1]["line"], &placed[2]["line"]],
        [&json!(false), &json!(5), &json!(10)]
    );

    assert_eq!(client.go("configurationDone"), "breakpoint: r-grow-1 (after grow) at g.yaml:10");
    assert_eq!(client.variable(&["State", "text"]), "'ax'");
    assert_eq!(client.variable(&["State", "notes", "0", "by"]), "'ada'");
    assert_eq!(client.go("next"), "step: grow (step 1) at g.yaml:4");
    assert_eq!(
        client.variable(&["Rules", "r-grow-1"]),
        "unmatched: `visits.grow < 2` is false: visits.grow is 2"
    );
    assert_eq!(client.go("continue"), "breakpoint: finish (step 3) at g.yaml:5");
    assert_eq!(client.go("stepIn"), "step: shout (step 2) at child.yaml:4 < finish (step 3) at g.yaml:5");
    assert_eq!(client.go("stepOut"), "step: end: done at g.yaml:5");
    assert_eq!(client.ask("evaluate", json!({"expression": "text"}))["result"], "'axx!'");
    assert_eq!(client.go("stepBack"), "breakpoint: finish (step 3) at g.yaml:5");
    assert_eq!(client.variable(&["State", "text"]), "'axx'");

    client.break_at("g.yaml", &[]);
    assert_eq!(client.go("reverseContinue"), "entry: grow (step 0) at g.yaml:4");
    client.ask("continue", json!({}));
    assert_eq!(client.event("exited")["exitCode"], 0);
    client.event("terminated");
    client.ask("disconnect", json!({}));
}

#[test]
fn a_scenario_that_is_not_met_stops_at_its_end() {
    let project = project();
    let mut client = Client::new(&project);
    client.ask("configurationDone", json!({}));
    client.ask("launch", json!({"program": "g.test.yaml", "scenario": "wrong"}));
    assert_eq!(client.event("stopped")["reason"], "entry");
    assert_eq!(client.go("continue"), "exception: end: done at g.yaml:5");
    assert_eq!(
        client.variable(&["Result", "remark"]),
        "the scenario is not met: step 0 is `grow`, not `finish`"
    );
}

#[test]
fn a_stored_run_is_shown_as_it_was_after_its_file_has_changed() {
    let project = project();
    let run = project.run("run g.yaml -i text=stored --json").exits(0).json();
    project.write("g.yaml", &format!("# New.\n{}", GRAPH.replace("{text}x", "other")));
    let mut client = Client::new(&project);
    client.break_at("g.yaml", &[6]);
    client.ask("launch", json!({"run": run["run_id"].as_str().unwrap()[..8]}));
    assert_eq!(client.go("configurationDone"), "breakpoint: finish (step 3) at g.yaml:5");
    let source = client.frames()[0]["source"].take();
    assert_eq!(client.ask("source", source)["content"], GRAPH);
    assert_eq!(client.go("stepBack"), "step: r-grow-2 (after grow) at g.yaml:11");
    assert_eq!(client.variable(&["State", "text"]), "'storedxx'");
    assert_eq!(client.variable(&["Rules", "r-grow-2"]), "won: it is the first that holds");
}

#[test]
fn a_request_that_cannot_be_met_says_why_and_the_adapter_lives_on() {
    let project = project();
    project.write("bad.yaml", "nodes: [");
    let mut client = Client::new(&project);
    for (command, arguments, why) in [
        ("next", json!({}), "nothing has been launched"),
        ("launch", json!({}), "give `program`"),
        ("launch", json!({"program": "none.yaml"}), "cannot read"),
        ("launch", json!({"program": "bad.yaml"}), "bad.yaml:1: "),
        ("launch", json!({"program": "g.yaml", "scenario": "long"}), "expected `short` or `wrong`"),
        ("launch", json!({"program": "g.yaml", "inputs": {"txt": "a"}}), "did you mean `text`?"),
        ("launch", json!({"run": "abc"}), "there is no run `abc`"),
        ("launch", json!({"program": 1}), "are wrong"),
        ("attach", json!({}), "`attach` is not supported"),
    ] {
        let response = client.send(command, arguments);
        assert!(response["message"].as_str().unwrap().contains(why), "{response}");
    }
}
