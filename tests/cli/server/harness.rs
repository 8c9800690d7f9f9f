//! A server on a port of its own, and plain requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::support::Project;

/// It is killed when it is dropped, as by `kill -9`.
pub(super) struct Server {
    process: Child,
    pub(super) url: String,
}

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) head: String,
    pub(super) body: String,
}

impl Server {
    pub(super) fn start(project: &Project, flags: &str) -> Self {
        Self::of(project.command(&format!("serve --port 0 {flags}").split_whitespace().collect::<Vec<_>>()))
    }

    pub(super) fn of(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("it starts").unwrap();
        Self { process, url: line.strip_prefix("listening on ").unwrap().to_owned() }
    }

    /// Sends a request, and gives the connection. HTTP/1.0 spares the reader chunks.
    pub(super) fn open(&self, line: &str, headers: &[&str], body: &str) -> BufReader<TcpStream> {
        let address = self.url.strip_prefix("http://").unwrap();
        let version = if headers.contains(&"Upgrade: websocket") { "1.1" } else { "1.0" };
        let mut request = format!("{line} HTTP/{version}\r\nContent-Length: {}\r\n", body.len());
        let host = format!("Host: {address}");
        let host = (!headers.iter().any(|it| it.starts_with("Host:"))).then_some(&*host);
        request.extend(headers.iter().copied().chain(host).map(|header| format!("{header}\r\n")));
        let mut connection = TcpStream::connect(address).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        connection.write_all(format!("{request}\r\n{body}").as_bytes()).unwrap();
        BufReader::new(connection)
    }

    pub(super) fn request(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        let mut text = String::new();
        self.open(line, headers, body).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub(super) fn get(&self, path: &str) -> Reply {
        self.request(&format!("GET {path}"), &[], "")
    }

    pub(super) fn post(&self, path: &str, body: Json) -> Reply {
        self.request(&format!("POST {path}"), &["Content-Type: application/json"], &body.to_string())
    }

    #[track_caller]
    pub(super) fn run(&self, graph: &str, params: Json) -> String {
        let accepted = self.post("/v1/runs", json!({"graph_id": graph, "params": params})).is(202);
        accepted["run_id"].as_str().unwrap().to_owned()
    }

    /// The run, once it is in this phase.
    #[track_caller]
    pub(super) fn reaches(&self, id: &str, phase: &str) -> Json {
        eventually(|| Some(self.get(&format!("/v1/runs/{id}")).is(200)).filter(|run| run["phase"] == phase))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.process.kill(), self.process.wait());
    }
}

impl Reply {
    #[track_caller]
    pub(super) fn is(self, status: u16) -> Json {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub(super) fn refuses(self, status: u16, why: &str) {
        let detail = self.is(status)["detail"].take();
        assert!(detail.as_str().unwrap().contains(why), "expected {why:?} in {detail}");
    }
}

#[track_caller]
pub(super) fn eventually<T>(mut find: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(30), "it never came to that");
        std::thread::sleep(Duration::from_millis(20));
    }
}
