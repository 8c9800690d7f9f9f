//! Tools that run a shell command or Python code.

use std::path::Path;

use tokio::process::Command;

use super::arguments::Arguments;
use super::permissions::{Grant, Guard};
use super::process::{self, Ended};
use super::{MOST_BYTES, too_large};
use crate::machine::Failure;
use crate::nodes::COMMAND_VALUES;
use crate::runtime::redaction::is_key_variable;
use crate::value::Value;

/// How much of each output a `std` tool keeps.
const OUTPUT_BYTES: usize = 1 << 16;
/// How much of a failed command's output its error shows.
const EXCERPT_BYTES: usize = 2000;

/// `std.shell`, whose exit code is for rules to judge.
pub(super) async fn shell(guard: &Guard, arguments: Arguments<'_>) -> Result<Value, String> {
    run_shell(guard, arguments, OUTPUT_BYTES).await.map(report)
}

/// `shell_command`, which succeeds or fails with its command.
pub(super) async fn shell_command(guard: &Guard, arguments: Arguments<'_>) -> Result<Value, Failure> {
    let Ended { code, stdout, stderr } = run_shell(guard, arguments, MOST_BYTES).await?;
    let is_truncated = stdout.is_truncated || stderr.is_truncated;
    let (stdout, stderr) = (stdout.text(), stderr.text());
    match code {
        Some(0) if is_truncated => Err(too_large("the command's output", MOST_BYTES).into()),
        Some(0) => Ok(Value::map([
            ("returncode", Value::Int(0)),
            ("stdout", stdout.into()),
            ("stderr", stderr.into()),
        ])),
        Some(code) => {
            let said = if stderr.trim().is_empty() { stdout.trim() } else { stderr.trim() };
            let end = &said[said.ceil_char_boundary(said.len().saturating_sub(EXCERPT_BYTES))..];
            Err(format!("the command exited with {code}{}{end}", if end.is_empty() { "" } else { ": " })
                .into())
        }
        None => Err(Failure::cut_off(format!(
            "the command did not end within {:?}; if that is meant, raise `timeout`",
            arguments.timeout()?
        ))),
    }
}

/// `std.python_exec`: isolated from the project, in an empty folder.
pub(super) async fn python(
    guard: &Guard,
    interpreter: &Path,
    arguments: Arguments<'_>,
) -> Result<Value, String> {
    guard.python()?;
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let mut command = Command::new(interpreter);
    process::with_plain_environment(&mut command).args(["-I", "-u", "-X", "utf8", "-"]).current_dir(&folder);
    process::run(&mut command, arguments.text("code"), arguments.timeout()?, OUTPUT_BYTES).await.map(report)
}

async fn run_shell(guard: &Guard, arguments: Arguments<'_>, limit: usize) -> Result<Ended, String> {
    let (line, cwd) = (arguments.text("command"), arguments.text("cwd"));
    let folder = guard.permissions().working_dir().join(cwd);
    let values = || arguments.entries(COMMAND_VALUES).map(|(name, value)| (name, value.to_string()));
    guard.command(line, &folder, |word| {
        values().fold(word.to_owned(), |word, (name, value)| word.replace(&format!("${{{name}}}"), &value))
    })?;
    if !folder.is_dir() {
        return Err(format!("{cwd} is not a folder"));
    }
    let mut command = Command::new("sh");
    command.arg("-c").arg(line).current_dir(folder).envs(values());
    // What a command prints goes to the journal, and often to a model.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for key in names.filter(|name| is_key_variable(name)) {
        if !guard.permissions().covers(&Grant::Env(key.clone())) {
            command.env_remove(key);
        }
    }
    process::run(&mut command, "", arguments.timeout()?, limit).await
}

fn report(Ended { code, stdout, stderr }: Ended) -> Value {
    Value::map([
        ("stdout", stdout.text().into()),
        ("stderr", stderr.text().into()),
        ("exit_code", Value::Int(code.unwrap_or(-1).into())),
        ("timed_out", code.is_none().into()),
        ("truncated", (stdout.is_truncated || stderr.is_truncated).into()),
    ])
}
