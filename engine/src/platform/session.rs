//! What a process that outlasts its terminal needs.

use std::fs::File;
use std::io;

/// Leaves the terminal's session. From now on the process reads nothing, and writes to `log`.
#[cfg(unix)]
pub fn detach(log: &File) -> io::Result<()> {
    rustix::process::setsid()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stderr(log)?;
    Ok(rustix::stdio::dup2_stdout(log)?)
}

#[cfg(not(unix))]
pub fn detach(_log: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// From now on the process goes on when its terminal is closed.
pub fn outlast_terminal() -> io::Result<()> {
    // The handler stays when its stream is dropped.
    #[cfg(unix)]
    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).map(drop)?;
    Ok(())
}

/// Lifts the limit on open files as far as is allowed. The usual 1,024 is too few for a server.
pub fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    }
}
