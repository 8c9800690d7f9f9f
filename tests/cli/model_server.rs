//! A scripted model on a port of its own, which speaks OpenAI's protocol.
//!
//! ```text
//! let model = ModelServer::new([on("Win a prize").json(json!({"verdict": "spam", "confidence": 1}))]);
//! model.run(&project, "run graph.yaml --json").exits(0);
//! ```
//!
//! Where no rule applies, a request with a schema gets the first value that fits it, so a judge passes,
//! and any other gets `re: ` and its last message.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value as Json, json};

use crate::support::{Project, Ran};

pub(crate) const KEY: &str = "sk-test-0123456789";

pub(crate) struct ModelServer {
    /// Without a path.
    pub(crate) url: String,
    script: Arc<Mutex<Script>>,
}

#[derive(Clone)]
pub(crate) struct Received {
    pub(crate) path: String,
    /// With their names in lower case.
    pub(crate) headers: Json,
    pub(crate) body: Json,
}

/// What to do when the last message holds some text. The first rule that applies decides.
#[derive(Clone)]
pub(crate) struct Rule {
    text: String,
    uses: usize,
    action: Action,
}

#[derive(Clone)]
enum Action {
    Message(Json),
    Raw { status: u16, content_type: &'static str, body: String },
    Hang,
}

struct Script {
    rules: Vec<Rule>,
    received: Vec<Received>,
}

pub(crate) fn on(text: &str) -> Rule {
    Rule { text: text.into(), uses: usize::MAX, action: Action::Hang }
}

impl Rule {
    pub(crate) fn once(self) -> Self {
        Self { uses: 1, ..self }
    }

    pub(crate) fn say(self, text: &str) -> Self {
        Self { action: Action::Message(json!({"content": text})), ..self }
    }

    pub(crate) fn json(self, fields: Json) -> Self {
        self.say(&fields.to_string())
    }

    pub(crate) fn call(self, tool: &str, arguments: Json) -> Self {
        let call =
            json!({"index": 0, "id": "c1", "function": {"name": tool, "arguments": arguments.to_string()}});
        Self { action: Action::Message(json!({"tool_calls": [call]})), ..self }
    }

    /// An HTTP error, which asks for a retry at once.
    pub(crate) fn fail(self, status: u16, message: &str) -> Self {
        self.raw(status, "application/json", &json!({"error": {"message": message}}).to_string())
    }

    pub(crate) fn raw(self, status: u16, content_type: &'static str, body: &str) -> Self {
        Self { action: Action::Raw { status, content_type, body: body.into() }, ..self }
    }

    /// Never answers.
    pub(crate) fn hang(self) -> Self {
        Self { action: Action::Hang, ..self }
    }
}

impl ModelServer {
    pub(crate) fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script =
            Arc::new(Mutex::new(Script { rules: rules.into_iter().collect(), received: Vec::new() }));
        let server =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), script: script.clone() };
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let script = script.clone();
                thread::spawn(move || while serve(&connection, &script).is_some() {});
            }
        });
        server
    }

    /// The binary with every provider pointed here, so that no test can reach a real one.
    pub(crate) fn command(&self, project: &Project, line: &str) -> Command {
        let mut command = project.command(&line.split_whitespace().collect::<Vec<_>>());
        for provider in ["OPENAI", "ANTHROPIC", "GOOGLE", "OLLAMA"] {
            command.env(format!("{provider}_BASE_URL"), &self.url).env(format!("{provider}_API_KEY"), KEY);
        }
        command
    }

    pub(crate) fn run(&self, project: &Project, line: &str) -> Ran {
        Ran::of(&mut self.command(project, line))
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.script.lock().unwrap().received.clone()
    }
}

fn serve(mut connection: &TcpStream, script: &Mutex<Script>) -> Option<()> {
    let request = receive(connection)?;
    let messages = request.body.get("messages").or(request.body.get("contents"));
    let last = messages.and_then(|it| it.as_array()?.last()).unwrap_or(&Json::Null);
    let last = last["content"].as_str().map_or_else(|| last.to_string(), String::from);
    let action = {
        let mut script = script.lock().unwrap();
        script.received.push(request.clone());
        let rule = script.rules.iter_mut().find(|rule| rule.uses > 0 && last.contains(&rule.text));
        rule.map(|rule| (rule.uses -= 1, rule.action.clone()).1)
    };
    let unscripted = || match &request.body["response_format"]["json_schema"]["schema"] {
        Json::Null => format!("re: {last}"),
        schema => sample("", schema).to_string(),
    };
    let (status, (content_type, body)) =
        match action.unwrap_or_else(|| Action::Message(json!({"content": unscripted()}))) {
            Action::Message(message) => (200, completion(message, request.body["stream"] == true)),
            Action::Raw { status, content_type, body } => (status, (content_type, body)),
            Action::Hang => return connection.read_exact(&mut [0]).ok(),
        };
    let head = format!(
        "HTTP/1.1 {status} X\r\nRetry-After: 0\r\nContent-Type: {content_type}\r\nContent-Length: {}",
        body.len()
    );
    connection.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()
}

fn receive(connection: &TcpStream) -> Option<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers: Json = headers.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let mut body = vec![0; headers["content-length"].as_str().map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let path = head.first()?.split(' ').nth(1)?.into();
    Some(Received { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// Every reply counts as 1,000 tokens in and 1,000 out.
fn completion(message: Json, is_streamed: bool) -> (&'static str, String) {
    let choice = json!({if is_streamed { "delta" } else { "message" }: message, "finish_reason": "stop"});
    let event = json!({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 1000}});
    match is_streamed {
        true => ("text/event-stream", format!("data: {event}\n\ndata: [DONE]\n\n")),
        false => ("application/json", event.to_string()),
    }
}

fn sample(name: &str, schema: &Json) -> Json {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, it)| (key, sample(key, it)))
            .collect(),
        Some("array") => json!([sample(name, &schema["items"])]),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ if name == "code" => json!("print(42)"),
        _ => json!(format!("some {name}")),
    }
}
