//! Stops a run, whichever process owns it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::params;

use super::{Error, Journal, Result, Run, Store};
use crate::machine::Status;

/// The error of a run that somebody stopped.
pub const STOPPED: &str = "it was stopped";

/// How long, and how often, to look whether the owner of a run has stopped it.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(25);

impl Store {
    /// Cancels a run, or as `Interrupted` pauses it, and gives it as it then stands: it may have ended first.
    pub fn stop(self: &Arc<Self>, mut run: Run, status: Status) -> Result<Run> {
        let can_stop =
            |run: &Run| run.status == Status::Running || (status == Status::Cancelled && !run.is_over());
        if !can_stop(&run) {
            return Err(Error::NotGoing(run.status));
        }
        let (began, mut asked) = (Instant::now(), None);
        while can_stop(&run) && began.elapsed() < PATIENCE {
            if run.status != Status::Running {
                let mut journal = Journal::of(self.clone(), run.clone());
                match journal.claim() {
                    Err(Error::Taken(_)) => {}
                    claimed => claimed.and_then(|()| journal.abandon(status, STOPPED))?,
                }
            } else if asked.replace(run.turn) == Some(run.turn) {
                std::thread::sleep(POLL);
            } else {
                let ask = "UPDATE starpath_runs SET stop_as = ? WHERE number = ?";
                self.write(|connection| {
                    Ok(connection.execute(ask, params![status.to_string(), run.row()?])?)
                })?;
            }
            run = self.exact_run(&run.run_id)?;
        }
        Ok(run)
    }

    /// How somebody has asked for this run to end.
    pub fn stop_request(&self, run: &Run) -> Option<Status> {
        let (connection, number) = (self.connection(), run.number?);
        let mut query =
            connection.prepare_cached("SELECT stop_as FROM starpath_runs WHERE number = ?").ok()?;
        query.query_row([number], |row| row.get::<_, String>(0)).ok()?.parse().ok()
    }
}
