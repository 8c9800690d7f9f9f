//! Deletes old runs.

use jiff::Timestamp;
use rusqlite::{TransactionBehavior, named_params};

use super::{Result, Run, Store};
use crate::machine::Status;

impl Store {
    /// Our runs that have stood still since before `time`, but for those that run or wait.
    pub fn stale_runs(&self, time: Timestamp) -> Result<Vec<Run>> {
        let is_over =
            |run: &Run| !run.is_stargraphs() && !matches!(run.status, Status::Running | Status::Waiting);
        self.select(
            "WHERE updated_at < :time",
            named_params! {":time": time.as_microsecond()},
            usize::MAX,
            is_over,
        )
    }

    /// Deletes those of `runs` that nobody has taken up since they were read, and gives them.
    pub fn delete(&self, runs: Vec<Run>) -> Result<Vec<Run>> {
        if runs.is_empty() {
            return Ok(runs);
        }
        let (mut connection, mut deleted) = (self.connection(), Vec::new());
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for run in runs {
            let mut delete =
                transaction.prepare_cached("DELETE FROM starpath_runs WHERE number = ? AND turn = ?")?;
            if delete.execute([run.row()?, run.turn])? > 0 {
                deleted.push(run);
            }
        }
        transaction.execute_batch(
            "DELETE FROM starpath_steps WHERE run NOT IN (SELECT number FROM starpath_runs);
             DELETE FROM starpath_snapshots WHERE run NOT IN (SELECT number FROM starpath_runs);
             DELETE FROM starpath_effects WHERE run NOT IN (SELECT number FROM starpath_runs);
             DELETE FROM starpath_sources WHERE digest NOT IN (SELECT sources FROM starpath_runs);",
        )?;
        transaction.commit()?;
        connection.execute_batch("VACUUM")?;
        Ok(deleted)
    }
}
