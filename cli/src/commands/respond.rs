use anyhow::{Result, anyhow};
use starpath_engine::runtime;

pub(super) use super::resume::Args;
use super::resume::carry_on;
use crate::exit::Exit;

pub(super) fn execute(args: Args) -> Result<Exit> {
    carry_on(args, true)
}

/// For Loopstack's `answer`, a run that does not wait is a mistake in usage.
pub(super) fn execute_as_answer(args: Args) -> Result<Exit> {
    execute(args).map_err(|error| match error.downcast_ref() {
        Some(not_waiting @ runtime::Error::NotWaiting(_)) => anyhow!(not_waiting.to_string()),
        _ => error,
    })
}
