//! Stops a run, whichever process owns it.

use std::sync::Arc;

use rusqlite::params;

use super::{Journal, Result, Run, Store};
use crate::machine::Status;

/// The error of a run that somebody stopped.
pub const STOPPED: &str = "it was stopped";

impl Store {
    /// Ends a run as `status`. The owner of a running run does that itself, within a moment.
    pub fn stop(self: &Arc<Self>, run: Run, status: Status) -> Result<()> {
        if run.status == Status::Running {
            let ask = "UPDATE starpath_runs SET stop_as = ? WHERE number = ?";
            self.connection().execute(ask, params![status.to_string(), run.row()?])?;
            return Ok(());
        }
        let mut journal = Journal::of(self.clone(), run);
        journal.claim()?;
        journal.abandon(status, STOPPED)
    }

    /// How somebody has asked for this run to end.
    pub fn stop_request(&self, run: &Run) -> Option<Status> {
        let (query, number) = ("SELECT stop_as FROM starpath_runs WHERE number = ?", run.number?);
        self.connection().query_row(query, [number], |row| row.get::<_, String>(0)).ok()?.parse().ok()
    }
}
