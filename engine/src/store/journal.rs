//! Writes one run.
//!
//! Steps gather in memory and share a commit, since they can be worked out again from the effects.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::{Transaction, TransactionBehavior, params};

use super::{Effect, Memory, NewRun, Result, Settled, Store, Usage, encode};
use crate::graph::sha256_hex;
use crate::machine::{Ending, Status, Step};

/// A row of steps is closed at about this size, which bounds what reading one step costs.
const ROW_BYTES: usize = 16 << 10;
/// Steps are committed when this much has gathered, or this much time has passed.
const COMMIT_BYTES: usize = 4 << 20;
const COMMIT_AFTER: Duration = Duration::from_millis(250);
/// A snapshot is taken once the changes since the last outweigh it this many times, and fill some rows.
const SNAPSHOT_RATIO: usize = 4;

pub struct Journal {
    store: Arc<Store>,
    /// Until the first commit.
    unstored: Option<NewRun>,
    number: i64,
    started_at: Timestamp,
    steps: usize,
    usage: Usage,
    memory: Memory,
    snapshot_bytes: usize,
    bytes_since_snapshot: usize,
    pending: Pending,
    committed_at: Instant,
}

/// What the next commit writes.
#[derive(Default)]
struct Pending {
    /// By their first step; each lacks its closing bracket.
    rows: Vec<(usize, Vec<u8>)>,
    snapshots: Vec<(usize, String)>,
    effects: Vec<(String, String, Option<String>)>,
    bytes: usize,
}

impl Journal {
    /// Nothing is stored before the first commit, so a run without effects takes only one.
    pub fn start(store: Arc<Store>, run: NewRun) -> Result<Self> {
        let mut journal = Self {
            store,
            memory: Memory { state: run.state.clone(), ..Memory::default() },
            unstored: Some(run),
            number: 0,
            started_at: Timestamp::now(),
            steps: 0,
            usage: Usage::default(),
            snapshot_bytes: 0,
            bytes_since_snapshot: 0,
            pending: Pending::default(),
            committed_at: Instant::now(),
        };
        journal.snapshot()?;
        Ok(journal)
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    pub fn step(&mut self, step: &Step) -> Result<()> {
        if self.pending.rows.last().is_none_or(|(_, row)| row.len() >= ROW_BYTES) {
            self.pending.rows.push((self.steps, Vec::new()));
        }
        let (_, row) = self.pending.rows.last_mut().expect("a row was just made");
        let before = row.len();
        row.push(if before == 0 { b'[' } else { b',' });
        serde_json::to_writer(&mut *row, step)?;
        self.pending.bytes += row.len() - before;
        self.bytes_since_snapshot += row.len() - before;
        self.steps += 1;
        self.memory.apply(step);
        if self.bytes_since_snapshot > SNAPSHOT_RATIO * (self.snapshot_bytes + ROW_BYTES) {
            self.snapshot()?;
        }
        if self.pending.bytes > COMMIT_BYTES || self.committed_at.elapsed() > COMMIT_AFTER {
            self.commit()?;
        }
        Ok(())
    }

    /// Notes an effect, or its result. It is durable after the next commit.
    pub fn effect(&mut self, key: &str, effect: &Effect) -> Result<()> {
        if let Some(Settled::Value { usage, .. }) = &effect.result {
            self.usage += *usage;
        }
        self.pending.effects.push((
            key.to_owned(),
            encode(&effect.request)?,
            effect.result.as_ref().map(encode).transpose()?,
        ));
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.store.owner.announce()?;
        self.write(None)
    }

    pub fn finish(&mut self, ending: &Ending) -> Result<()> {
        self.write(Some(ending))
    }

    fn snapshot(&mut self) -> Result<()> {
        let json = encode(&self.memory)?;
        (self.snapshot_bytes, self.bytes_since_snapshot) = (json.len(), 0);
        self.pending.snapshots.push((self.steps, json));
        Ok(())
    }

    fn write(&mut self, ending: Option<&Ending>) -> Result<()> {
        let mut connection = self.store.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let run = self
            .unstored
            .as_ref()
            .map_or(Ok(self.number), |run| insert(&transaction, run, self.started_at))?;
        for (first, row) in &self.pending.rows {
            let mut insert =
                transaction.prepare_cached("INSERT INTO starpath_steps VALUES (?, ?, ? || ']')")?;
            insert.execute(params![run, *first as i64, String::from_utf8_lossy(row)])?;
        }
        for (steps, memory) in &self.pending.snapshots {
            let mut insert = transaction.prepare_cached("INSERT INTO starpath_snapshots VALUES (?, ?, ?)")?;
            insert.execute(params![run, *steps as i64, memory])?;
        }
        for (key, request, result) in &self.pending.effects {
            let mut insert =
                transaction.prepare_cached("INSERT OR REPLACE INTO starpath_effects VALUES (?, ?, ?, ?)")?;
            insert.execute(params![run, key, request, result])?;
        }
        let update = "UPDATE starpath_runs SET status = ?, owner = ?, updated_at = ?, steps = ?, tokens = ?, cost_usd = ?,
            error = ?, pending = ? WHERE number = ?";
        transaction.prepare_cached(update)?.execute(params![
            ending.map_or(Status::Running, Ending::status).to_string(),
            ending.is_none().then_some(&self.store.owner.id),
            Timestamp::now().to_string(),
            self.steps as i64,
            self.usage.tokens as i64,
            self.usage.cost_usd,
            ending.and_then(Ending::error),
            ending.and_then(Ending::pending).map(encode).transpose()?,
            run,
        ])?;
        transaction.commit()?;
        (self.unstored, self.number, self.pending, self.committed_at) =
            (None, run, Pending::default(), Instant::now());
        Ok(())
    }
}

fn insert(transaction: &Transaction, run: &NewRun, started_at: Timestamp) -> Result<i64> {
    let files = encode(&run.sources)?;
    let digest = sha256_hex(&files);
    transaction.execute("INSERT OR IGNORE INTO starpath_sources VALUES (?, ?)", [&digest, &files])?;
    transaction.execute(
        "INSERT INTO starpath_runs (id, graph, path, graph_hash, sources, parent, setup, status, started_at, updated_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 'running', ?8, ?8)",
        params![run.id, run.graph, run.path.to_string_lossy(), run.graph_hash, digest, run.parent, encode(&run.setup)?, started_at.to_string()],
    )?;
    Ok(transaction.last_insert_rowid())
}
