//! A program and all that it starts, as one thing that can be ended.

use std::io;
use std::process::{ExitStatus, Stdio};

use tokio::process::{Child, Command};

/// Kills its processes once it is dropped, and also if this process is killed.
///
/// The group's leader is a shell that waits for the end of a pipe which only this process holds.
pub struct ProcessGroup {
    _leader: Option<Child>,
}

impl ProcessGroup {
    /// The group gets `grace` seconds to end by itself.
    #[cfg(unix)]
    pub fn spawn(command: &mut Command, grace: u8) -> io::Result<(Child, Self)> {
        const LEADER: &str = "trap '' HUP INT TERM TTIN TTOU; read _; [ $0 = 0 ] || sleep $0; kill -s KILL 0";
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", LEADER, &grace.to_string()]).process_group(0);
        let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = leader.id().and_then(|id| id.try_into().ok()).ok_or(io::ErrorKind::NotFound)?;
        Ok((command.process_group(group).spawn()?, Self { _leader: Some(leader) }))
    }

    #[cfg(not(unix))]
    pub fn spawn(command: &mut Command, _grace: u8) -> io::Result<(Child, Self)> {
        Ok((command.kill_on_drop(true).spawn()?, Self { _leader: None }))
    }
}

/// As in Python, death by a signal is that signal's negative number.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return -signal;
    }
    status.code().unwrap_or(-1)
}
