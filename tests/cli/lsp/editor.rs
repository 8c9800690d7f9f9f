//! An editor that talks to `starpath lsp`.

use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::frames;
use crate::support::Project;

/// Only a server that hangs takes this long.
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Editor {
    pub(super) project: Project,
    /// What the server offers.
    pub(super) capabilities: Json,
    server: Child,
    incoming: Receiver<Json>,
    /// Messages that came while another was awaited.
    pub(super) unread: Vec<Json>,
    requests: u64,
}

impl Editor {
    pub(super) fn start(files: &[(&str, &str)], capabilities: Json) -> Self {
        let project = Project::new(files);
        project.write("starpath.toml", "[check.levels]\nnot-portable = \"off\"\n");
        let mut server = project
            .command(&["lsp", "--stdio"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| frames::read(&mut output)).try_for_each(|it| sender.send(it))
        });
        let mut editor =
            Self { project, capabilities: Json::Null, server, incoming, unread: Vec::new(), requests: 0 };
        let params = json!({"rootUri": editor.uri(""), "capabilities": capabilities});
        editor.capabilities = editor.request("initialize", params)["result"]["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    pub(super) fn uri(&self, name: &str) -> String {
        format!("file://{}", self.project.path(name).display())
    }

    pub(super) fn send(&mut self, body: &str) {
        frames::write(&self.server, body);
    }

    pub(super) fn notify(&mut self, method: &str, params: Json) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request and gives its id.
    pub(super) fn begin(&mut self, method: &str, params: Json) -> u64 {
        self.requests += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}).to_string(),
        );
        self.requests
    }

    pub(super) fn response(&mut self, id: u64) -> Json {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    pub(super) fn request(&mut self, method: &str, params: Json) -> Json {
        let id = self.begin(method, params);
        self.response(id)
    }

    /// The result, or else the error, of a request about a file.
    pub(super) fn ask(&mut self, method: &str, name: &str, mut params: Json) -> Json {
        params["textDocument"] = json!({"uri": self.uri(name)});
        let response = self.request(method, params);
        response.get("result").unwrap_or(&response["error"]).clone()
    }

    pub(super) fn wait_for(&mut self, is_wanted: impl Fn(&Json) -> bool) -> Json {
        loop {
            if let Some(at) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(at);
            }
            let message = self.incoming.recv_timeout(TIMEOUT);
            self.unread.push(message.unwrap_or_else(|_| panic!("it is not among {:#?}", self.unread)));
        }
    }

    pub(super) fn open(&mut self, name: &str) {
        let document = json!({"uri": self.uri(name), "languageId": "yaml", "version": 1, "text": self.project.read(name)});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub(super) fn change(&mut self, name: &str, version: usize, range: Json, text: &str) {
        let document = json!({"uri": self.uri(name), "version": version});
        let changes = [json!({"range": range, "text": text})];
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    }

    /// Waits until a file's diagnostics have just these codes, and gives the notification's parameters.
    pub(super) fn diagnosed(&mut self, name: &str, codes: &[&str]) -> Json {
        let uri = self.uri(name);
        let has_codes = |list: &Vec<Json>| list.iter().map(|it| &it["code"]).eq(codes);
        let is_wanted = |it: &Json| {
            it["params"]["uri"] == uri && it["params"]["diagnostics"].as_array().is_some_and(has_codes)
        };
        let published = self.wait_for(is_wanted)["params"].take();
        self.unread.retain(|message| message["params"]["uri"] != uri);
        published
    }

    /// Waits for the server to end, with its stdin still open.
    pub(super) fn exit_code(&mut self) -> Option<i32> {
        let _stdin = self.server.stdin.take();
        while self.incoming.recv_timeout(TIMEOUT).is_ok() {}
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Closing stdin ends it.
        _ = self.server.wait();
    }
}

pub(super) fn range(line: u32, start: u32, end: u32) -> Json {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

pub(super) fn at(line: u32, character: u32) -> Json {
    json!({"position": {"line": line, "character": character}})
}
