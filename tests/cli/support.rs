//! A scratch project in which the binary runs as it would for a user.

use std::fs;
use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value as Json;

pub(crate) struct Project(tempfile::TempDir);

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// The root of this repository.
pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Fails if a generated file in the repository is stale. `STARPATH_BLESS=1` rewrites it instead.
#[track_caller]
pub(crate) fn assert_fresh(path: &str, expected: &str) {
    let file = repository().join(path);
    if std::env::var_os("STARPATH_BLESS").is_some() {
        fs::write(&file, expected).unwrap();
    }
    let is_fresh = fs::read_to_string(file).is_ok_and(|actual| actual == expected);
    assert!(is_fresh, "{path} is stale; run the tests with STARPATH_BLESS=1");
}

/// Starts a command with stdout and stderr in one pipe, as a terminal shows them.
pub(crate) fn spawn_interleaved(mut command: Command) -> (Child, PipeReader) {
    let (reader, writer) = io::pipe().unwrap();
    (command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap(), reader)
}

/// A command's exit code, and all that it prints.
pub(crate) fn interleaved(command: Command) -> (i32, String) {
    let (mut child, output) = spawn_interleaved(command);
    let text = io::read_to_string(output).unwrap();
    (child.wait().unwrap().code().unwrap(), text)
}

pub(crate) fn run_id_in(text: &str) -> Option<&str> {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.find(|word| word.split('-').map(str::len).eq([8, 4, 4, 4, 12]))
}

impl Project {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary, with no keys, settings or terminal from outside the project.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_starpath"));
        command.args(args).current_dir(self.0.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path(".home"));
        command
    }

    /// Runs a graph, with any flags after its name, and gives the run's id.
    #[track_caller]
    pub(crate) fn start(&self, graph: &str) -> String {
        self.run(&format!("run {graph} --json")).json()["run_id"].as_str().unwrap().to_owned()
    }

    /// Whether any file of the project holds `text`, other than those named.
    pub(crate) fn has_anywhere_but(&self, text: &str, names: &[&str]) -> bool {
        let files = ignore::WalkBuilder::new(self.0.path()).standard_filters(false).build().flatten();
        let others = files.filter(|file| names.iter().all(|name| file.path() != self.path(name)));
        others
            .filter_map(|file| fs::read(file.path()).ok())
            .any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    /// Runs a command line, split at its spaces.
    pub(crate) fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(&line.split_whitespace().collect::<Vec<_>>()))
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Json {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}
