//! Child processes, which never outlive the call that started them.

use std::process::Stdio;
use std::time::Duration;

use futures::future::{join3, maybe_done};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::platform::{ProcessGroup, exit_code};

/// How long output may still arrive once a program is gone. Only one that left its group keeps a pipe open.
const LINGER: Duration = Duration::from_secs(1);

/// The variables that a program gets when it is not to see the rest.
const PLAIN_VARIABLES: [&str; 8] = ["PATH", "HOME", "USER", "LANG", "LC_ALL", "TMPDIR", "TERM", "SYSTEMROOT"];

#[derive(Default)]
pub(super) struct Ended {
    /// None if it ran out of time. A signal is its negative number, as in Python.
    pub(super) code: Option<i32>,
    pub(super) stdout: Captured,
    pub(super) stderr: Captured,
}

#[derive(Default)]
pub(super) struct Captured {
    bytes: Vec<u8>,
    pub(super) is_truncated: bool,
}

/// Starts a program that serves on its stdin and stdout. When those close, it has a second to tidy up.
pub(super) fn spawn_server(command: &mut Command) -> Result<(Child, ProcessGroup), String> {
    spawn(command, 1)
}

fn spawn(command: &mut Command, grace: u8) -> Result<(Child, ProcessGroup), String> {
    ProcessGroup::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()), grace)
        .map_err(|error| format!("cannot start `{}`: {error}", command.as_std().get_program().display()))
}

pub(super) fn with_plain_environment(command: &mut Command) -> &mut Command {
    command.env_clear().envs(PLAIN_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
}

/// Runs a program to its end or its `timeout`, and keeps the first `limit` bytes of each output.
pub(super) async fn run(
    command: &mut Command,
    input: &str,
    timeout: Duration,
    limit: usize,
) -> Result<Ended, String> {
    let (mut child, group) = spawn(command.stderr(Stdio::piped()), 0)?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let mut ended = Ended::default();
    let feed = async {
        if let Some(mut stdin) = stdin {
            _ = stdin.write_all(input.as_bytes()).await;
        }
    };
    let mut pipes =
        Box::pin(maybe_done(join3(feed, ended.stdout.fill(stdout, limit), ended.stderr.fill(stderr, limit))));
    let status = tokio::time::timeout(timeout, async {
        tokio::select! {
            status = child.wait() => status,
            () = &mut pipes => child.wait().await,
        }
    });
    let status = status.await.ok().transpose().map_err(|error| error.to_string())?;
    drop(group);
    _ = tokio::time::timeout(LINGER, pipes).await;
    Ok(Ended { code: status.map(exit_code), ..ended })
}

impl Captured {
    /// Reads on past the limit, or the program would block.
    async fn fill(&mut self, pipe: Option<impl AsyncRead + Unpin>, limit: usize) {
        let Some(mut pipe) = pipe else { return };
        let mut chunk = vec![0; 1 << 16];
        while let Ok(read @ 1..) = pipe.read(&mut chunk).await {
            let kept = read.min(limit - self.bytes.len());
            self.bytes.extend_from_slice(&chunk[..kept]);
            self.is_truncated |= kept < read;
        }
    }

    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
