//! Reads runs back.

use std::ops::Range;

use rusqlite::{Row, params};
use rustc_hash::FxHashMap;

use super::{Effect, Error, Memory, Result, Run, Store, Usage, decode};
use crate::machine::{Status, Step};
use crate::sources::Snapshot;
use crate::value::Str;

impl Store {
    /// The newest runs first.
    pub fn runs(&self, limit: usize) -> Result<Vec<Run>> {
        self.select("ORDER BY number DESC LIMIT ?", [i64::try_from(limit).unwrap_or(i64::MAX)])
    }

    /// The run whose id is `id`, or starts with it.
    pub fn run(&self, id: &str) -> Result<Run> {
        let mut found = self.select("WHERE id >= ?1 AND id < ?1 || char(1114111) LIMIT 2", [id])?;
        match found.pop() {
            Some(run) if found.is_empty() && !id.is_empty() => Ok(run),
            Some(_) => Err(Error::AmbiguousRun(id.to_owned())),
            None => Err(Error::UnknownRun(id.to_owned())),
        }
    }

    /// The files that the run's graph was loaded from.
    pub fn sources(&self, run: &Run) -> Result<Snapshot> {
        let query =
            "SELECT files FROM starpath_sources JOIN starpath_runs ON digest = sources WHERE number = ?";
        decode(&self.connection().query_row(query, [run.number], |row| row.get::<_, String>(0))?)
    }

    /// The steps with these numbers, as far as the run has them.
    pub fn steps(&self, run: &Run, range: Range<usize>) -> Result<Vec<Step>> {
        let (connection, range) = (self.connection(), range.start..range.end.min(run.steps));
        let mut query = connection.prepare_cached(
            "SELECT first, steps FROM starpath_steps WHERE run = ?1 AND first < ?3
             AND first >= (SELECT max(first) FROM starpath_steps WHERE run = ?1 AND first <= ?2) ORDER BY first",
        )?;
        let (mut rows, mut steps) =
            (query.query(params![run.number, range.start as i64, range.end as i64])?, Vec::new());
        while let Some(row) = rows.next()? {
            let numbered =
                (row.get::<_, i64>(0)? as usize..).zip(decode::<Vec<Step>>(&row.get::<_, String>(1)?)?);
            steps.extend(numbered.filter(|(number, _)| range.contains(number)).map(|(_, step)| step));
        }
        Ok(steps)
    }

    /// The state and the facts after the first `steps` steps.
    pub fn memory(&self, run: &Run, steps: usize) -> Result<Memory> {
        let query = "SELECT steps, memory FROM starpath_snapshots WHERE run = ? AND steps <= ? ORDER BY steps DESC LIMIT 1";
        let read = |row: &Row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?));
        let (covered, json) =
            self.connection().query_row(query, params![run.number, steps.min(run.steps) as i64], read)?;
        let mut memory: Memory = decode(&json)?;
        self.steps(run, covered as usize..steps)?.iter().for_each(|step| memory.apply(step));
        Ok(memory)
    }

    pub fn effects(&self, run: &Run) -> Result<FxHashMap<Str, Effect>> {
        let connection = self.connection();
        let mut query =
            connection.prepare_cached("SELECT key, request, result FROM starpath_effects WHERE run = ?")?;
        let effects = query.query_and_then([run.number], |row| {
            let result = row.get::<_, Option<String>>(2)?.as_deref().map(decode).transpose()?;
            Ok((
                row.get::<_, String>(0)?.into(),
                Effect { request: decode(&row.get::<_, String>(1)?)?, result },
            ))
        });
        effects?.collect()
    }

    fn select(&self, clauses: &str, parameters: impl rusqlite::Params) -> Result<Vec<Run>> {
        let connection = self.connection();
        let mut query = connection.prepare_cached(&format!("SELECT * FROM starpath_runs {clauses}"))?;
        query.query_and_then(parameters, |row| self.run_in(row))?.collect()
    }

    fn run_in(&self, row: &Row) -> Result<Run> {
        let text = |column: &str| row.get::<_, String>(column);
        let is_owned =
            row.get::<_, Option<String>>("owner")?.is_some_and(|owner| self.owner.is_alive(&owner));
        Ok(Run {
            number: row.get("number")?,
            run_id: text("id")?,
            graph: text("graph")?,
            path: text("path")?.into(),
            graph_hash: text("graph_hash")?,
            status: match parsed(text("status")?)? {
                Status::Running if !is_owned => Status::Interrupted,
                status => status,
            },
            started_at: parsed(text("started_at")?)?,
            updated_at: parsed(text("updated_at")?)?,
            steps: row.get::<_, i64>("steps")? as usize,
            usage: Usage { tokens: row.get::<_, i64>("tokens")? as u64, cost_usd: row.get("cost_usd")? },
            error: row.get("error")?,
            pending: row.get::<_, Option<String>>("pending")?.as_deref().map(decode).transpose()?,
            parent_run_id: row.get("parent")?,
            setup: decode(&text("setup")?)?,
        })
    }
}

fn parsed<T: serde::de::DeserializeOwned>(text: String) -> Result<T> {
    Ok(serde_json::from_value(text.into())?)
}
