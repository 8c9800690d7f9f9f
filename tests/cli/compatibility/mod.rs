//! Every command and flag of Stargraph, AgentLoom, Loopstack and Stella works, or is refused with its replacement.
//!
//! Each tool has a table, whose rows run in order in a copy of `project/`:
//!
//! ```text
//! [NAME=VALUE] ARGUMENTS [< FILE]  =>  EXIT | TEXT | !TEXT
//! ```
//!
//! A text must be, or after `!` must not be, in what the command prints or sends to the model. In place of an exit code,
//! `stays` is a command that goes on running. `cat FILE` stands for that file's text. `{model}` and `{server}` are
//! addresses, and `{run}` is the run that `run` printed last.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, PipeReader};
use std::process::{Child, Command};

use rusqlite::Connection;
use serde_json::json;

use crate::model_server::{ModelServer, on};
use crate::support::{Project, interleaved, repository, run_id_in, spawn_interleaved};

#[test]
fn stargraph() {
    let session = Session::new();
    let registry = "
        CREATE TABLE models (model_id TEXT, version TEXT, created_at TEXT);
        CREATE TABLE model_aliases (model_id TEXT, alias TEXT, version TEXT);
        INSERT INTO models VALUES ('risk', '1', '2024'), ('risk', '2', '2025');
        INSERT INTO model_aliases VALUES ('risk', 'production', '2'), ('risk', 'canary', '2');";
    Connection::open(session.project.path("models.db")).unwrap().execute_batch(registry).unwrap();
    session.walk("stargraph.txt");
}

#[test]
#[cfg(unix)]
fn agentloom() {
    Session::new().walk("agentloom.txt");
}

/// Elsewhere `--open` would start a real browser, whatever `BROWSER` says.
#[test]
#[cfg(target_os = "linux")]
fn loopstack() {
    Session::new().walk("loopstack.txt");
}

#[test]
#[cfg(unix)]
fn stella() {
    Session::new().walk("stella.txt");
}

struct Session {
    /// Each with its output, which must stay open.
    staying: Vec<(Child, BufReader<PipeReader>)>,
    project: Project,
    model: ModelServer,
    server: String,
    run: String,
}

impl Session {
    fn new() -> Self {
        let (project, folder) = (Project::new(&[]), repository().join("tests/cli/compatibility/project"));
        for file in ignore::Walk::new(&folder).flatten().filter(|file| file.path().is_file()) {
            let name = file.path().strip_prefix(&folder).unwrap().to_str().unwrap();
            project.write(name, &fs::read_to_string(file.path()).unwrap());
        }
        let model = ModelServer::new([
            on("Write a note").call("std_file_write", json!({"path": "note.txt", "content": "Noted"})),
            on("Refuse this").fail(400, "not today"),
        ]);
        Self { staying: Vec::new(), project, model, server: String::new(), run: String::new() }
    }

    fn walk(mut self, table: &str) {
        let rows = fs::read_to_string(repository().join("tests/cli/compatibility").join(table)).unwrap();
        let rows = rows.lines().filter(|row| !row.is_empty() && !row.starts_with('#'));
        let faults: Vec<_> = rows.filter_map(|row| self.fault(row)).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    fn fault(&mut self, row: &str) -> Option<String> {
        let row = row
            .replace("{model}", &self.model.url)
            .replace("{server}", &self.server)
            .replace("{run}", &self.run);
        let (line, expected) = row.split_once(" => ").unwrap();
        let mut expected = expected.split(" | ").map(str::trim);
        let (exit, texts) = (expected.next().unwrap(), expected.collect::<Vec<_>>());
        let fits = |seen: &str| {
            texts
                .iter()
                .all(|text| text.strip_prefix('!').map_or(seen.contains(text), |it| !seen.contains(it)))
        };
        let (ended, seen) = match line.trim().strip_prefix("cat ") {
            Some(file) => ("0".into(), fs::read_to_string(self.project.path(file)).unwrap_or_default()),
            None if exit == "stays" => (exit.into(), self.start(line, fits)),
            None => self.execute(line),
        };
        (ended != exit || !fits(&seen)).then(|| format!("{row}\nexits with {ended} after:\n{seen}"))
    }

    fn execute(&mut self, line: &str) -> (String, String) {
        let earlier = self.model.received().len();
        let (code, mut seen) = interleaved(self.command(line));
        if let Some(id) = run_id_in(&seen).filter(|_| line.split(' ').any(|word| word == "run")) {
            self.run = id.into();
        }
        let requests = self.model.received().into_iter().skip(earlier);
        seen.extend(requests.map(|it| format!("POST {} {} {}\n", it.path, it.headers, it.body)));
        (code.to_string(), seen)
    }

    /// Gives what the command has printed by the time that it `is_ready`.
    fn start(&mut self, line: &str, is_ready: impl Fn(&str) -> bool) -> String {
        let (child, output) = spawn_interleaved(self.command(line));
        let (mut output, mut seen) = (BufReader::new(output), String::new());
        while !is_ready(&seen) && output.read_line(&mut seen).unwrap() > 0 {}
        if let Some((_, url)) = seen.split_once("listening on ") {
            self.server = url.trim().into();
        }
        self.staying.push((child, output));
        seen
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.model.command(&self.project, "");
        let (line, stdin) =
            line.split_once(" < ").map_or((line, None), |(line, file)| (line, Some(file.trim())));
        let words = shlex::split(line).unwrap();
        let variables: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        command.args(&words[variables.len()..]).envs(variables);
        if let Some(file) = stdin {
            command.stdin(File::open(self.project.path(file)).unwrap());
        }
        command
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.staying.iter_mut().for_each(|(child, _)| _ = (child.kill(), child.wait()));
    }
}
