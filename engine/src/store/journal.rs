//! Writes one run.
//!
//! Steps gather in memory and share a commit, since they can be worked out again from the effects.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{Effect, Error, Memory, NewRun, Result, Run, Store, Usage, encode, time};
use crate::graph::sha256_hex;
use crate::machine::{Ending, Status, Step};
use crate::sources::Snapshot;
use crate::value::Value;

/// A row of steps is closed at about this size, which bounds what reading one step costs.
const ROW_BYTES: usize = 16 << 10;
/// Steps are committed when this much has gathered, or this much time has passed.
const COMMIT_BYTES: usize = 4 << 20;
const COMMIT_AFTER: Duration = Duration::from_millis(250);
/// A snapshot is taken once the changes since the last outweigh it this many times, and fill some rows.
const SNAPSHOT_RATIO: usize = 3;

pub struct Journal {
    store: Arc<Store>,
    run: Run,
    /// Until the first commit.
    unstored: Option<Snapshot>,
    is_held: bool,
    /// The stored steps that this execution has yet to come to.
    ahead: VecDeque<Step>,
    /// As of the last step of this execution.
    memory: Memory,
    snapshot_bytes: usize,
    bytes_since_snapshot: usize,
    batch: Batch,
    committed_at: Instant,
}

/// What the next commit writes.
#[derive(Default)]
struct Batch {
    /// The first stored step that this execution did not take again.
    taken_back: Option<usize>,
    /// By their first step; each lacks its closing bracket.
    rows: Vec<(usize, Vec<u8>)>,
    snapshots: Vec<(usize, String)>,
    effects: Vec<(String, String, Option<String>)>,
    bytes: usize,
}

impl Journal {
    /// Nothing is stored before the first commit, so a run without effects takes only one.
    pub fn start(store: Arc<Store>, new: NewRun) -> Result<Self> {
        let now = now();
        let run = Run {
            number: None,
            turn: 0,
            run_id: new.id,
            graph: new.graph,
            path: new.path,
            graph_hash: new.graph_hash,
            status: Status::Running,
            started_at: now,
            updated_at: now,
            steps: 0,
            usage: Usage::default(),
            error: None,
            pending: None,
            deadline: None,
            parent_run_id: new.parent,
            setup: new.setup,
        };
        let mut journal = Self { unstored: Some(new.sources), is_held: true, ..Self::of(store, run) };
        journal.memory.state = new.state;
        journal.snapshot()?;
        Ok(journal)
    }

    /// A stored run's journal. It is not ours to write until it is [claimed](Self::claim).
    pub fn of(store: Arc<Store>, run: Run) -> Self {
        Self {
            store,
            run,
            unstored: None,
            is_held: false,
            ahead: VecDeque::new(),
            memory: Memory::default(),
            snapshot_bytes: 0,
            bytes_since_snapshot: 0,
            batch: Batch::default(),
            committed_at: Instant::now(),
        }
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn set_setup(&mut self, setup: Value) {
        self.run.setup = setup;
    }

    pub fn is_stored(&self) -> bool {
        self.unstored.is_none()
    }

    /// Whether this execution is still taking steps that were stored by an earlier one.
    pub fn is_catching_up(&self) -> bool {
        !self.ahead.is_empty()
    }

    /// Takes the run over, to execute it from its start. Fails if anyone else has since it was read.
    pub fn claim(&mut self) -> Result<()> {
        if self.is_held {
            return Ok(());
        }
        let taken = || Error::Taken(self.run.run_id.clone());
        if self.run.status == Status::Running {
            return Err(taken());
        }
        let (ahead, memory) =
            (self.store.steps(&self.run, 0..self.run.steps)?, self.store.memory(&self.run, 0)?);
        let claim = "UPDATE starpath_runs SET status = 'running', owner = ?, turn = turn + 1, stop_as = NULL,
            error = NULL, pending = NULL, deadline = NULL, setup = ? WHERE number = ? AND turn = ? AND updated_at = ?";
        let seen = params![
            self.owner()?,
            encode(&self.run.setup)?,
            self.run.row()?,
            self.run.turn,
            self.run.updated_at.as_microsecond()
        ];
        if self.store.write(|connection| Ok(connection.execute(claim, seen)?))? == 0 {
            return Err(taken());
        }
        (self.run.status, self.run.turn, self.run.error) = (Status::Running, self.run.turn + 1, None);
        (self.is_held, self.ahead, self.memory) = (true, ahead.into(), memory);
        Ok(())
    }

    /// Adds a step and gives its number, unless an earlier execution has stored that very step.
    pub fn step(&mut self, step: &Step) -> Result<Option<usize>> {
        self.memory.apply(step);
        if self.ahead.pop_front_if(|stored| stored.acts_like(step)).is_some() {
            return Ok(None);
        }
        self.take_back();
        if self.batch.rows.last().is_none_or(|(_, row)| row.len() >= ROW_BYTES) {
            self.batch.rows.push((self.run.steps, Vec::new()));
        }
        let (_, row) = self.batch.rows.last_mut().expect("a row was just made");
        let before = row.len();
        row.push(if before == 0 { b'[' } else { b',' });
        serde_json::to_writer(&mut *row, step)?;
        self.batch.bytes += row.len() - before;
        self.bytes_since_snapshot += row.len() - before;
        self.run.steps += 1;
        if self.bytes_since_snapshot > SNAPSHOT_RATIO * (self.snapshot_bytes + ROW_BYTES) {
            self.snapshot()?;
        }
        if self.batch.bytes > COMMIT_BYTES || self.committed_at.elapsed() > COMMIT_AFTER {
            self.commit()?;
        }
        Ok(Some(self.run.steps - 1))
    }

    /// Notes an effect, or its result and what that cost. It is durable after the next commit.
    pub fn effect(&mut self, key: &str, effect: &Effect, cost: Usage) -> Result<()> {
        self.run.usage += cost;
        let result = effect.result.as_ref().map(encode).transpose()?;
        self.batch.effects.push((key.to_owned(), encode(&effect.request)?, result));
        Ok(())
    }

    /// Ends this execution as the machine ended it, and lets the run go.
    pub fn finish(&mut self, ending: &Ending) -> Result<()> {
        self.take_back();
        let (run, pending) = (&mut self.run, ending.pending());
        // To ask a question again does not give more time for it.
        if run.pending.as_ref().map(|it| &it.key) != pending.map(|it| &it.key) {
            let timeout = pending.and_then(|it| Duration::try_from_secs_f64(it.question.timeout_s?).ok());
            run.deadline = timeout.and_then(|timeout| now().checked_add(timeout).ok());
        }
        (run.status, run.error, run.pending) =
            (ending.status(), ending.error().map(str::to_owned), pending.cloned());
        self.commit()
    }

    /// Ends this execution short, keeping every step, and lets the run go.
    pub fn abandon(&mut self, status: Status, why: &str) -> Result<()> {
        std::mem::take(&mut self.ahead).iter().for_each(|step| self.memory.apply(step));
        let run = &mut self.run;
        (run.status, run.error, run.pending, run.deadline) = (status, Some(why.to_owned()), None, None);
        self.commit()
    }

    /// Commits what a `finish` or an `abandon` could not.
    pub fn release(&mut self) -> Result<()> {
        if self.is_held { self.commit() } else { Ok(()) }
    }

    pub fn commit(&mut self) -> Result<()> {
        self.store_batch(true)
    }

    /// For what can be worked out again, and so may be lost in a power cut.
    pub fn commit_unsynced(&mut self) -> Result<()> {
        self.store_batch(false)
    }

    fn store_batch(&mut self, is_synced: bool) -> Result<()> {
        let (run, is_running) = (&self.run, self.run.status == Status::Running);
        let owner = if is_running { self.owner()? } else { None };
        let pending = run.pending.as_ref().filter(|_| !is_running).map(encode).transpose()?;
        let setup = encode(&run.setup)?;
        let sources =
            self.unstored.as_ref().map(encode).transpose()?.map(|files| (sha256_hex(&files), files));
        let update = "UPDATE starpath_runs SET status = ?, owner = ?, updated_at = ?, steps = ?, tokens = ?, cost_usd = ?,
            error = ?, pending = ?, deadline = ?, setup = ? WHERE number = ?";
        let write = |connection: &Connection| -> Result<_> {
            let number = sources.map_or_else(|| run.row(), |sources| insert(connection, run, sources))?;
            self.batch.write(connection, number)?;
            // Read in the transaction, so that these times are in the order of the commits.
            let updated_at = now();
            connection.prepare_cached(update)?.execute(params![
                run.status.to_string(),
                owner,
                updated_at.as_microsecond(),
                run.steps as i64,
                run.usage.tokens as i64,
                run.usage.cost_usd,
                run.error,
                pending,
                run.deadline.filter(|_| !is_running).map(Timestamp::as_microsecond),
                setup,
                number,
            ])?;
            Ok((number, updated_at))
        };
        let number;
        (number, self.run.updated_at) =
            if is_synced { self.store.write(write) } else { self.store.write_unsynced(write) }?;
        (self.unstored, self.run.number, self.is_held) = (None, Some(number), is_running);
        (self.batch, self.committed_at) = (Batch::default(), Instant::now());
        Ok(())
    }

    fn owner(&self) -> Result<Option<&str>> {
        Ok(self.store.owner.as_ref().map(|owner| owner.announce()).transpose()?)
    }

    /// Drops the stored steps that this execution has not come to, as it went another way.
    fn take_back(&mut self) {
        if self.is_catching_up() {
            self.run.steps -= std::mem::take(&mut self.ahead).len();
            self.batch.taken_back = Some(self.run.steps);
        }
    }

    fn snapshot(&mut self) -> Result<()> {
        let json = encode(&self.memory)?;
        (self.snapshot_bytes, self.bytes_since_snapshot) = (json.len(), 0);
        self.batch.snapshots.push((self.run.steps, json));
        Ok(())
    }
}

impl Batch {
    fn write(&self, connection: &Connection, run: i64) -> Result<()> {
        let execute = |statement, parameters: &[&dyn rusqlite::ToSql]| {
            connection.prepare_cached(statement)?.execute(parameters)
        };
        if let Some(first) = self.taken_back {
            execute("DELETE FROM starpath_steps WHERE run = ? AND first >= ?", params![run, first as i64])?;
            execute(
                "DELETE FROM starpath_snapshots WHERE run = ? AND steps > ?",
                params![run, first as i64],
            )?;
        }
        for (first, row) in &self.rows {
            let packed = lz4_flex::block::compress_prepend_size(&[row, &b"]"[..]].concat());
            execute("INSERT INTO starpath_steps VALUES (?, ?, ?)", params![run, *first as i64, packed])?;
        }
        for (steps, memory) in &self.snapshots {
            execute("INSERT INTO starpath_snapshots VALUES (?, ?, ?)", params![run, *steps as i64, memory])?;
        }
        for (key, request, result) in &self.effects {
            execute(
                "INSERT OR REPLACE INTO starpath_effects VALUES (?, ?, ?, ?)",
                params![run, key, request, result],
            )?;
        }
        Ok(())
    }
}

/// As precise as the journal keeps it, so that a run reads back as it was written.
fn now() -> Timestamp {
    time(Timestamp::now().as_microsecond())
}

fn insert(connection: &Connection, run: &Run, (digest, files): (String, String)) -> Result<i64> {
    connection
        .prepare_cached("INSERT OR IGNORE INTO starpath_sources VALUES (?, ?)")?
        .execute([&digest, &files])?;
    let insert = "INSERT INTO starpath_runs (id, graph, path, graph_hash, sources, parent, setup, status, started_at, updated_at)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, '', 'running', ?7, ?7) ON CONFLICT DO NOTHING";
    let inserted = connection.prepare_cached(insert)?.execute(params![
        run.run_id,
        run.graph,
        run.path.to_string_lossy(),
        run.graph_hash,
        digest,
        run.parent_run_id,
        run.started_at.as_microsecond(),
    ])?;
    if inserted == 0 { Err(Error::Taken(run.run_id.clone())) } else { Ok(connection.last_insert_rowid()) }
}
