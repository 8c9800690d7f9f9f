//! Exit codes.

use std::io;
use std::process::ExitCode;

use starpath_engine::machine::Status;
use starpath_engine::{runtime, store};

use crate::output::{self, style};

pub(crate) const HELP: &str = "Exit codes: 0 done; 1 errors found, or a failed or cancelled run; \
    2 usage, configuration or connection; 3 waiting for an answer.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Waiting = 3,
}

/// An error that ends with exit code 1. All others are about usage or configuration.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) String);

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

pub(crate) fn report(error: &anyhow::Error) -> Exit {
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    // Our errors say their causes themselves, so only added context is joined on.
    let mut message = String::new();
    for cause in error.chain().map(ToString::to_string) {
        if !message.ends_with(&cause) && !cause.starts_with("Error code ") {
            message += if message.is_empty() { "" } else { ": " };
            message += &cause;
        }
    }
    output::note(format_args!("{} {}", style::bad("error:"), output::inert(&message)));
    let is_failure = error.is::<Failure>()
        || matches!(
            error.downcast_ref(),
            Some(store::Error::UnknownRun(_) | store::Error::Taken(_) | store::Error::NotGoing(_))
        )
        || matches!(
            error.downcast_ref(),
            Some(runtime::Error::NotWaiting(_) | runtime::Error::Store(store::Error::Taken(_)))
        );
    if is_failure { Exit::Failed } else { Exit::Usage }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Done | Status::Running => Self::Done,
            Status::Waiting => Self::Waiting,
            Status::Failed | Status::Cancelled | Status::Interrupted => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
