//! Finds runs, ours and Stargraph's alike.

use std::cmp::Reverse;

use jiff::Timestamp;
use rusqlite::{Row, ToSql, named_params};

use super::{Error, Result, Run, Store, Usage, decode, schema, stargraph, time};
use crate::machine::Status;

/// What a run must be to be listed.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Any of these, or any at all if there are none.
    pub statuses: Vec<Status>,
    /// Text in its id, graph name, path, error or question.
    pub search: Option<String>,
    pub graph: Option<String>,
    pub provider: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub min_cost: Option<f64>,
    pub max_cost: Option<f64>,
}

const FILTER: &str = "(:search IS NULL OR instr(lower(concat_ws(' ', id, graph, path, error, pending ->> 'prompt')), lower(:search)))
    AND (:graph IS NULL OR graph = :graph)
    AND (:provider IS NULL OR EXISTS (SELECT 1 FROM json_each(setup, '$.providers') WHERE value = :provider))
    AND (:since IS NULL OR started_at >= :since) AND (:until IS NULL OR started_at < :until)
    AND (:min_cost IS NULL OR cost_usd >= :min_cost) AND (:max_cost IS NULL OR cost_usd <= :max_cost)";

pub(super) const OURS: &str = "starpath_runs";

/// The runs that have one status, summed up.
#[derive(Clone, Copy, Debug)]
pub struct Total {
    pub status: Status,
    pub runs: usize,
    /// From each one's start to its last commit.
    pub ms: u64,
    pub usage: Usage,
}

impl Filter {
    /// Calls `query` with a `WHERE` clause and its parameters. The rows must still pass [`Self::admits`].
    fn in_sql<T>(&self, query: impl FnOnce(&str, &[(&str, &dyn ToSql)]) -> T) -> T {
        // Only an owner's lock tells a running run from an interrupted one, so SQL cannot.
        let stored = |status: &Status| match status {
            Status::Interrupted => "'running', 'interrupted'".to_owned(),
            status => format!("'{status}'"),
        };
        let status = match self.statuses.iter().map(stored).collect::<Vec<_>>() {
            names if names.is_empty() => String::new(),
            names => format!("status IN ({}) AND", names.join(", ")),
        };
        let parameters = named_params! {
            ":search": self.search,
            ":graph": self.graph,
            ":provider": self.provider,
            ":since": self.since.map(Timestamp::as_microsecond),
            ":until": self.until.map(Timestamp::as_microsecond),
            ":min_cost": self.min_cost,
            ":max_cost": self.max_cost,
        };
        query(&format!("WHERE {status} {FILTER}"), parameters)
    }

    fn admits(&self, status: Status) -> bool {
        self.statuses.is_empty() || self.statuses.contains(&status)
    }
}

impl Store {
    /// The newest runs first.
    pub fn runs(&self, filter: &Filter, limit: usize) -> Result<Vec<Run>> {
        let mut runs = filter.in_sql(|clause, parameters| {
            self.select(&format!("{clause} ORDER BY number DESC"), parameters, limit, |run| {
                filter.admits(run.status)
            })
        })?;
        // Ours stay in the order of their rows, so that pages of them do not overlap.
        if runs.iter().any(Run::is_stargraphs) {
            runs.sort_by_key(|run| Reverse(run.started_at));
        }
        runs.truncate(limit);
        Ok(runs)
    }

    /// As [`runs`](Self::runs), but those that wait for an answer come first.
    pub fn inbox(&self, filter: &Filter, limit: usize) -> Result<Vec<Run>> {
        let mut runs = self.runs(filter, limit)?;
        if filter.statuses.is_empty() {
            runs.retain(|run| run.status != Status::Waiting);
            runs.splice(
                ..0,
                self.runs(&Filter { statuses: vec![Status::Waiting], ..filter.clone() }, limit)?,
            );
            runs.truncate(limit);
        }
        Ok(runs)
    }

    /// A status may come more than once.
    pub fn totals(&self, filter: &Filter) -> Result<Vec<Total>> {
        let sums = "count(*), total(updated_at - started_at), total(tokens), total(cost_usd), status, owner";
        let total = |row: &Row| -> Result<Total> {
            let usage = Usage { tokens: row.get::<_, f64>(2)? as u64, cost_usd: row.get(3)? };
            let (runs, ms) = (row.get::<_, i64>(0)? as usize, row.get::<_, f64>(1)? as u64 / 1000);
            Ok(Total { status: self.status_in(row)?, runs, ms, usage })
        };
        let mut totals = Vec::new();
        for table in self.run_tables()? {
            totals.extend(filter.in_sql(|clause, parameters| {
                let query = format!("SELECT {sums} FROM {table} {clause} GROUP BY status, owner");
                self.connection()
                    .prepare_cached(&query)?
                    .query_and_then(parameters, total)?
                    .collect::<Result<Vec<_>>>()
            })?);
        }
        totals.retain(|total| filter.admits(total.status));
        Ok(totals)
    }

    /// The run whose id is `id`, or starts with it.
    pub fn run(&self, id: &str) -> Result<Run> {
        let clauses = "WHERE id >= :id AND id < :id || char(1114111)";
        let mut found = self.select(clauses, named_params! {":id": id}, 2, |_| true)?;
        match found.pop() {
            Some(run) if found.is_empty() && !id.is_empty() => Ok(run),
            Some(_) => Err(Error::AmbiguousRun(id.to_owned())),
            None => Err(Error::UnknownRun(id.to_owned())),
        }
    }

    /// The tables and queries that have the columns of `starpath_runs`.
    pub(super) fn run_tables(&self) -> Result<Vec<&'static str>> {
        let connection = self.connection();
        let ours = schema::is_present(&connection)?.then_some(OURS);
        Ok(ours.into_iter().chain(stargraph::is_present(&connection)?.then_some(stargraph::RUNS)).collect())
    }

    /// Up to `limit` runs from each table.
    pub(super) fn select(
        &self,
        clauses: &str,
        parameters: &[(&str, &dyn ToSql)],
        limit: usize,
        keeps: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for table in self.run_tables()? {
            runs.extend(self.select_in(table, clauses, parameters, limit, &keeps)?);
        }
        Ok(runs)
    }

    pub(super) fn select_in(
        &self,
        table: &str,
        clauses: &str,
        parameters: &[(&str, &dyn ToSql)],
        limit: usize,
        keeps: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Run>> {
        let connection = self.connection();
        let mut query = connection.prepare_cached(&format!("SELECT * FROM {table} {clauses}"))?;
        let found = query.query_and_then(parameters, |row| self.run_in(row))?;
        found.filter(|run| run.as_ref().map_or(true, &keeps)).take(limit).collect()
    }

    pub(super) fn is_alive(&self, owner: Option<&str>) -> bool {
        self.owner.as_ref().zip(owner).is_some_and(|(owners, id)| owners.is_alive(id))
    }

    fn status_in(&self, row: &Row) -> Result<Status> {
        Ok(match serde_json::from_value(row.get::<_, String>("status")?.into())? {
            Status::Running if !self.is_alive(row.get::<_, Option<String>>("owner")?.as_deref()) => {
                Status::Interrupted
            }
            status => status,
        })
    }

    fn run_in(&self, row: &Row) -> Result<Run> {
        let (text, turn) = (|column: &str| row.get::<_, String>(column), row.get::<_, Option<i64>>("turn")?);
        Ok(Run {
            number: turn.and(row.get("number")?),
            turn: turn.unwrap_or_default(),
            run_id: text("id")?,
            graph: text("graph")?,
            path: text("path")?.into(),
            graph_hash: text("graph_hash")?,
            status: self.status_in(row)?,
            started_at: time(row.get("started_at")?),
            updated_at: time(row.get("updated_at")?),
            steps: row.get::<_, i64>("steps")? as usize,
            usage: Usage { tokens: row.get::<_, i64>("tokens")? as u64, cost_usd: row.get("cost_usd")? },
            error: row.get("error")?,
            pending: row.get::<_, Option<String>>("pending")?.as_deref().map(decode).transpose()?,
            deadline: row.get::<_, Option<i64>>("deadline")?.map(time),
            parent_run_id: row.get("parent")?,
            setup: decode(&text("setup")?)?,
        })
    }
}
