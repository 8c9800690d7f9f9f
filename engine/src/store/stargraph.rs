//! Reads the runs that Python Stargraph stored: a checkpoint with the whole state for each step.

use std::ops::Range;

use rusqlite::{Connection, params};

use super::{Memory, Result, Run, decode};
use crate::machine::{Step, Transition};
use crate::value::{FieldPath, Map, Value};

/// Its runs, in the columns of `starpath_runs`. Only its server notes how a run ended; a run of its command
/// line counts as done unless its last checkpoint goes to a node that never ran.
pub(super) const RUNS: &str = "(
SELECT number, run_id AS id, '(stargraph)' AS graph, '' AS path, graph_hash, parent, '{}' AS setup,
    coalesce(
        (SELECT CASE WHEN status IN ('done', 'failed') THEN status END FROM runs WHERE runs.run_id = latest.run_id),
        (SELECT 'interrupted' FROM checkpoints WHERE rowid = number AND CAST(next_action AS TEXT) ->> 'kind' = 'goto'),
        'done'
    ) AS status,
    NULL AS owner, NULL AS turn, started_at, updated_at, steps, 0 AS tokens, 0.0 AS cost_usd,
    NULL AS error, NULL AS pending, NULL AS deadline
FROM (
    SELECT max(rowid) AS number, run_id, structural_hash AS graph_hash, parent_run_id AS parent, count(*) AS steps,
        CAST(unixepoch(min(ts), 'subsec') * 1e6 AS INTEGER) AS started_at,
        CAST(unixepoch(max(ts), 'subsec') * 1e6 AS INTEGER) AS updated_at
    FROM checkpoints GROUP BY run_id
) AS latest)";

pub(super) fn is_present(connection: &Connection) -> Result<bool> {
    Ok(connection.table_exists(None, "stargraph_schema_version")?
        && connection.table_exists(None, "checkpoints")?)
}

pub(super) fn steps(connection: &Connection, run: &Run, range: Range<usize>) -> Result<Vec<Step>> {
    let mut state = memory(connection, run, range.start)?.state;
    let step = |(node, action, after): Checkpoint| {
        let text = |key| action.get(key).map(Value::to_text);
        let transition = action.get("kind").and_then(|kind| kind.deserialize_into::<Transition>().ok());
        let changed = after.iter().filter(|(name, value)| state.get(*name) != Some(value));
        let writes = changed.map(|(name, value)| (FieldPath::field(name.clone()), value.clone())).collect();
        state = after;
        Step {
            node: node.into(),
            transition: transition.unwrap_or_default(),
            to: text("target").into_iter().collect(),
            note: text("reason").map(String::from),
            writes,
            ..Step::default()
        }
    };
    Ok(checkpoints(connection, run, range)?.into_iter().map(step).collect())
}

pub(super) fn memory(connection: &Connection, run: &Run, steps: usize) -> Result<Memory> {
    let steps = steps.min(run.steps);
    let last = checkpoints(connection, run, steps.saturating_sub(1)..steps)?.pop();
    Ok(Memory { state: last.map(|(.., state)| state).unwrap_or_default(), ..Memory::default() })
}

/// A node, the action that followed it, and the state after it.
type Checkpoint = (String, Value, Map);

fn checkpoints(connection: &Connection, run: &Run, range: Range<usize>) -> Result<Vec<Checkpoint>> {
    let mut query = connection.prepare_cached(
        "SELECT last_node, coalesce(CAST(next_action AS TEXT), 'null'), CAST(state_snapshot AS TEXT) FROM checkpoints
         WHERE run_id = ? ORDER BY step_idx, rowid LIMIT ? OFFSET ?",
    )?;
    let rows = query.query_and_then(params![run.run_id, range.len() as i64, range.start as i64], |row| {
        Ok((row.get(0)?, decode(&row.get::<_, String>(1)?)?, decode(&row.get::<_, String>(2)?)?))
    });
    rows?.collect()
}
