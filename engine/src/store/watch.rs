//! The questions that those who watch a journal ask again and again, each answered by an index.

use jiff::Timestamp;
use rusqlite::named_params;

use super::list::OURS;
use super::{Error, Result, Run, Store, time};

impl Store {
    /// The run of ours with just this id.
    pub fn exact_run(&self, id: &str) -> Result<Run> {
        let mut found = self.select_in(OURS, "WHERE id = :id", named_params! {":id": id}, 1, |_| true)?;
        found.pop().ok_or_else(|| Error::UnknownRun(id.to_owned()))
    }

    pub fn last_change(&self) -> Result<Timestamp> {
        let query = "SELECT coalesce(max(updated_at), 0) FROM starpath_runs";
        Ok(time(self.connection().query_row(query, [], |row| row.get(0))?))
    }

    /// In the order of their last commits.
    pub fn changed_after(&self, time: Timestamp) -> Result<Vec<Run>> {
        let time = named_params! {":time": time.as_microsecond()};
        self.select_in(OURS, "WHERE updated_at > :time ORDER BY updated_at", time, usize::MAX, |_| true)
    }

    /// The runs whose question has timed out.
    pub fn overdue(&self) -> Result<Vec<Run>> {
        let now = named_params! {":now": Timestamp::now().as_microsecond()};
        self.select_in(OURS, "WHERE deadline <= :now ORDER BY deadline", now, usize::MAX, |_| true)
    }

    /// The runs whose process died while it executed them.
    pub fn orphans(&self) -> Result<Vec<Run>> {
        let query = "SELECT DISTINCT owner FROM starpath_runs WHERE status = 'running'";
        let owners: rusqlite::Result<Vec<Option<String>>> =
            self.connection().prepare_cached(query)?.query_map([], |row| row.get(0))?.collect();
        let (clauses, mut runs) = ("WHERE status = 'running' AND owner = :owner ORDER BY number", Vec::new());
        for owner in owners?.into_iter().filter(|owner| !self.is_alive(owner.as_deref())) {
            runs.extend(self.select_in(
                OURS,
                clauses,
                named_params! {":owner": owner},
                usize::MAX,
                |_| true,
            )?);
        }
        Ok(runs)
    }
}
