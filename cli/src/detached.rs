//! Runs that go on without a terminal. Each is a process of its own, with a log beside the journal.

use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use starpath_engine::platform;
use starpath_engine::runtime::Report;

use crate::exit::Exit;
use crate::follow::Home;
use crate::output::{self, style, summary};

/// Tells the new process that it is the one to detach.
pub(crate) const FLAG: &str = "detached";

/// Gives this command line to a new process. That keeps the terminal until its run is stored, so it can
/// read stdin, ask and refuse just as a run in the foreground does.
pub(crate) fn spawn() -> Result<Exit> {
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let end_of_flags = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments.insert(end_of_flags, format!("--{FLAG}").into());
    let mut command = Command::new(std::env::current_exe()?);
    let mut child =
        command.args(arguments).stdout(Stdio::piped()).spawn().context("cannot start the run's process")?;
    let said = child.stdout.take().map(read_to_string).transpose()?.unwrap_or_default();
    if said.is_empty() {
        return Ok(if child.wait()?.code() == Some(Exit::Usage as i32) { Exit::Usage } else { Exit::Failed });
    }
    output::print_raw(&said)?;
    Ok(Exit::Done)
}

/// In the new process: names the stored run, and leaves the terminal.
pub(crate) fn leave(journal: &Path, report: &Report, as_json: bool) -> Result<()> {
    let path = log(journal, &report.run.run_id);
    let log = platform::open_private(&path).with_context(|| format!("cannot write {}", path.display()))?;
    announce(report, as_json, Home::Journal(journal))?;
    platform::detach(&log).context("cannot detach")
}

pub(crate) fn announce(report: &Report, as_json: bool, home: Home) -> Result<()> {
    output::note(style::faint(format!("to follow it: starpath attach {}{}", report.run.run_id, home.flag())));
    home.link(&report.run);
    Ok(if as_json {
        output::print_json_line(&summary::result_json(report))
    } else {
        output::print_line(&report.run.run_id)
    }?)
}

pub(crate) fn logs(journal: &Path) -> PathBuf {
    journal.with_added_extension("logs")
}

pub(crate) fn log(journal: &Path, run_id: &str) -> PathBuf {
    logs(journal).join(run_id).with_added_extension("log")
}
