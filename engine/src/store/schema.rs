//! The tables. Changing them, or the JSON in them, needs a new format number and a migration.

use rusqlite::{Connection, TransactionBehavior};

use super::owner::Owner;
use super::{Error, Result, stargraph};

pub(super) const FORMAT: u32 = 1;

const TABLES: &str = "
CREATE TABLE starpath_format (version INTEGER NOT NULL);

-- The files that a graph was loaded from, once however many runs use them.
CREATE TABLE starpath_sources (digest TEXT PRIMARY KEY, files TEXT NOT NULL);

-- Times are microseconds since 1970. `turn` counts the times that a process has taken the run over.
CREATE TABLE starpath_runs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    graph TEXT NOT NULL,
    path TEXT NOT NULL,
    graph_hash TEXT NOT NULL,
    sources TEXT NOT NULL,
    parent TEXT,
    setup TEXT NOT NULL,
    status TEXT NOT NULL,
    owner TEXT,
    turn INTEGER NOT NULL DEFAULT 0,
    stop_as TEXT,
    started_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    steps INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL NOT NULL DEFAULT 0,
    error TEXT,
    pending TEXT,
    deadline INTEGER
);
CREATE INDEX starpath_runs_by_status ON starpath_runs (status, number);
CREATE INDEX starpath_runs_by_change ON starpath_runs (updated_at);
CREATE INDEX starpath_runs_by_deadline ON starpath_runs (deadline) WHERE deadline IS NOT NULL;

-- A JSON list of consecutive steps, as an LZ4 block after its size, of which the first has the number `first`.
-- Those from the next row's `first` on, or past the run's `steps`, were taken back.
CREATE TABLE starpath_steps (run INTEGER NOT NULL, first INTEGER NOT NULL, steps BLOB NOT NULL, PRIMARY KEY (run, first));

-- The state and the facts after `steps` steps.
CREATE TABLE starpath_snapshots (run INTEGER NOT NULL, steps INTEGER NOT NULL, memory TEXT NOT NULL, PRIMARY KEY (run, steps));

-- An effect with no result was begun and not finished.
CREATE TABLE starpath_effects (run INTEGER NOT NULL, key TEXT NOT NULL, request TEXT NOT NULL, result TEXT, PRIMARY KEY (run, key));

-- Who may call a server on this journal. `digest` is the SHA-256 of the token.
CREATE TABLE starpath_tokens (name TEXT PRIMARY KEY, digest TEXT NOT NULL, created_at INTEGER NOT NULL) WITHOUT ROWID;
";

/// Whether the database has our tables. A newer format is an error.
pub(super) fn is_present(connection: &Connection) -> Result<bool> {
    if !connection.table_exists(None, "starpath_format")? {
        return Ok(false);
    }
    match connection.query_row("SELECT version FROM starpath_format", [], |row| row.get(0))? {
        version if version > FORMAT => Err(Error::NewerFormat(version)),
        _ => Ok(true),
    }
}

/// Fails if the database has tables, but neither ours nor Stargraph's.
pub(super) fn refuse_foreign(connection: &Connection) -> Result<()> {
    let is_foreign =
        !is_empty(connection)? && !is_present(connection)? && !stargraph::is_present(connection)?;
    if is_foreign { Err(Error::Foreign) } else { Ok(()) }
}

fn is_empty(connection: &Connection) -> Result<bool> {
    Ok(connection.query_row("SELECT count(*) = 0 FROM sqlite_master", [], |row| row.get(0))?)
}

pub(super) fn prepare(connection: &mut Connection, owner: Option<&Owner>) -> Result<()> {
    if !is_present(connection)? {
        refuse_foreign(connection)?;
        // SQLite does not wait for its own lock while it changes to WAL mode.
        let _alone = owner.map(Owner::setting_up).transpose()?;
        // An empty file needs no rollback journal, and new tables are synced with the first run in them.
        if is_empty(connection)? {
            connection.pragma_update(None, "journal_mode", "MEMORY")?;
        }
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if !is_present(&transaction)? {
            transaction.execute_batch(TABLES)?;
            transaction.execute("INSERT INTO starpath_format VALUES (?)", [FORMAT])?;
        }
        transaction.commit()?;
    }
    Ok(connection.pragma_update(None, "synchronous", "FULL")?)
}
