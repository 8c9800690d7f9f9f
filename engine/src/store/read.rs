//! Reads what one run holds.

use std::ops::Range;

use indexmap::IndexMap;
use rusqlite::{Row, params};

use super::{Effect, Memory, Result, Run, Store, decode, stargraph};
use crate::machine::Step;
use crate::sources::Snapshot;
use crate::value::Str;

impl Store {
    /// The files that the run's graph was loaded from.
    pub fn sources(&self, run: &Run) -> Result<Snapshot> {
        let query =
            "SELECT files FROM starpath_sources JOIN starpath_runs ON digest = sources WHERE number = ?";
        decode(&self.connection().query_row(query, [run.row()?], |row| row.get::<_, String>(0))?)
    }

    /// The steps with these numbers, as far as the run has them.
    pub fn steps(&self, run: &Run, range: Range<usize>) -> Result<Vec<Step>> {
        let (connection, range) = (self.connection(), range.start..range.end.min(run.steps));
        if run.is_stargraphs() {
            return stargraph::steps(&connection, run, range);
        }
        let mut query = connection.prepare_cached(
            "SELECT first, steps FROM starpath_steps WHERE run = ?1 AND first < ?3
             AND first >= (SELECT max(first) FROM starpath_steps WHERE run = ?1 AND first <= ?2) ORDER BY first",
        )?;
        let (mut rows, mut steps) =
            (query.query(params![run.number, range.start as i64, range.end as i64])?, Vec::new());
        while let Some(row) = rows.next()? {
            let first = row.get::<_, i64>(0)? as usize;
            steps.truncate(first.saturating_sub(range.start));
            let numbered = (first..).zip(unpack(&row.get::<_, Vec<u8>>(1)?)?);
            steps.extend(numbered.filter(|(number, _)| range.contains(number)).map(|(_, step)| step));
        }
        Ok(steps)
    }

    /// The state and the facts after the first `steps` steps.
    pub fn memory(&self, run: &Run, steps: usize) -> Result<Memory> {
        if run.is_stargraphs() {
            return stargraph::memory(&self.connection(), run, steps);
        }
        let query = "SELECT steps, memory FROM starpath_snapshots WHERE run = ? AND steps <= ? ORDER BY steps DESC LIMIT 1";
        let read = |row: &Row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?));
        let (covered, json) =
            self.connection().query_row(query, params![run.number, steps.min(run.steps) as i64], read)?;
        let mut memory: Memory = decode(&json)?;
        self.steps(run, covered as usize..steps)?.iter().for_each(|step| memory.apply(step));
        Ok(memory)
    }

    /// By their keys, in the order in which they settled.
    pub fn effects(&self, run: &Run) -> Result<IndexMap<Str, Effect>> {
        let connection = self.connection();
        let mut query = connection.prepare_cached(
            "SELECT key, request, result FROM starpath_effects WHERE run = ? ORDER BY rowid",
        )?;
        let effects = query.query_and_then([run.row()?], |row| {
            let result = row.get::<_, Option<String>>(2)?.as_deref().map(decode).transpose()?;
            Ok((
                row.get::<_, String>(0)?.into(),
                Effect { request: decode(&row.get::<_, String>(1)?)?, result },
            ))
        });
        effects?.collect()
    }
}

fn unpack(packed: &[u8]) -> Result<Vec<Step>> {
    let json = lz4_flex::block::decompress_size_prepended(packed)
        .map_err(<serde_json::Error as serde::de::Error>::custom)?;
    decode(&String::from_utf8_lossy(&json))
}
