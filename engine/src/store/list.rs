//! Finds runs, ours and Stargraph's alike.

use std::cmp::Reverse;

use jiff::Timestamp;
use rusqlite::{Row, ToSql, named_params};

use super::{Error, Result, Run, Store, Usage, decode, schema, stargraph};
use crate::machine::Status;

/// What a run must be to be listed.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub status: Option<Status>,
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

impl Store {
    /// The newest runs first.
    pub fn runs(&self, filter: &Filter, limit: usize) -> Result<Vec<Run>> {
        // Only an owner's lock tells a running run from an interrupted one, so SQL cannot.
        let status = match filter.status {
            None => String::new(),
            Some(Status::Interrupted) => "status IN ('running', 'interrupted') AND".to_owned(),
            Some(status) => format!("status = '{status}' AND"),
        };
        let parameters = named_params! {
            ":search": filter.search,
            ":graph": filter.graph,
            ":provider": filter.provider,
            ":since": filter.since.map(Timestamp::as_microsecond),
            ":until": filter.until.map(Timestamp::as_microsecond),
            ":min_cost": filter.min_cost,
            ":max_cost": filter.max_cost,
        };
        let clauses = format!("WHERE {status} {FILTER} ORDER BY number DESC");
        let mut runs =
            self.select(&clauses, parameters, limit, |run| filter.status.is_none_or(|it| it == run.status))?;
        runs.sort_by_key(|run| Reverse(run.started_at));
        runs.truncate(limit);
        Ok(runs)
    }

    /// As [`runs`](Self::runs), but those that wait for an answer come first.
    pub fn inbox(&self, filter: &Filter, limit: usize) -> Result<Vec<Run>> {
        let mut runs = self.runs(filter, limit)?;
        if filter.status.is_none() {
            runs.retain(|run| run.status != Status::Waiting);
            runs.splice(..0, self.runs(&Filter { status: Some(Status::Waiting), ..filter.clone() }, limit)?);
            runs.truncate(limit);
        }
        Ok(runs)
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
        let ours = schema::is_present(&connection)?.then_some("starpath_runs");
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
            let connection = self.connection();
            let mut query = connection.prepare_cached(&format!("SELECT * FROM {table} {clauses}"))?;
            let found = query.query_and_then(parameters, |row| self.run_in(row))?;
            for run in found.filter(|run| run.as_ref().map_or(true, &keeps)).take(limit) {
                runs.push(run?);
            }
        }
        Ok(runs)
    }

    fn run_in(&self, row: &Row) -> Result<Run> {
        let text = |column: &str| row.get::<_, String>(column);
        let time = |microseconds| Timestamp::from_microsecond(microseconds).unwrap_or_default();
        let (owner, turn) = (row.get::<_, Option<String>>("owner")?, row.get::<_, Option<i64>>("turn")?);
        let is_owned = || self.owner.as_ref().zip(owner).is_some_and(|(owners, id)| owners.is_alive(&id));
        Ok(Run {
            number: turn.and(row.get("number")?),
            turn: turn.unwrap_or_default(),
            run_id: text("id")?,
            graph: text("graph")?,
            path: text("path")?.into(),
            graph_hash: text("graph_hash")?,
            status: match serde_json::from_value(text("status")?.into())? {
                Status::Running if !is_owned() => Status::Interrupted,
                status => status,
            },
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
