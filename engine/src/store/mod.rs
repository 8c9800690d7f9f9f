//! The journal: runs, their steps and their effects, in SQLite.
//!
//! Every table's name starts with `starpath_`, so the file can be shared with Stargraph's.

mod journal;
mod list;
mod owner;
mod prune;
mod read;
mod records;
mod schema;
mod stargraph;
mod stop;
mod tokens;
mod watch;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OpenFlags};

pub use journal::Journal;
pub use list::{Filter, Total};
pub use records::{Effect, Memory, NewRun, Run, Settled, Usage};
pub use stop::STOPPED;

use crate::machine::Status;
use crate::platform;

/// Where runs are kept unless the user says otherwise.
pub const DEFAULT_PATH: &str = ".stargraph/run.sqlite";

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// Enough for every statement that a server uses.
const STATEMENTS: usize = 64;

pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// A scratch journal has none, as no other process can see it.
    owner: Option<owner::Owner>,
    writers: write::Writers,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no run `{0}`")]
    UnknownRun(String),
    #[error("`{0}` is the start of several runs' ids")]
    AmbiguousRun(String),
    #[error("the journal has format {0}, and this starpath reads up to {max}; use a newer starpath", max = schema::FORMAT)]
    NewerFormat(u32),
    #[error("the run `{0}` is running in another process")]
    Taken(String),
    #[error(
        "the run `{0}` was stored by Stargraph, without its graph, so it can only be listed and inspected"
    )]
    StargraphRun(String),
    #[error("the run is {0}, so it cannot be stopped")]
    NotGoing(Status),
    #[error("this is another program's database, not a journal; name another file with --db")]
    Foreign,
    #[error("the journal {}: {}", trouble(.0), .0)]
    Sqlite(#[from] rusqlite::Error),
    #[error("the journal cannot be used: {0}")]
    Io(#[from] std::io::Error),
    #[error("the journal is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    /// What another thread met when it committed for this one.
    #[error("{0}")]
    Shared(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Store {
    /// Opens the journal for writing, and makes it if there is none.
    pub fn create(path: &Path) -> Result<Self> {
        // Closing a file drops this process's SQLite locks on it, so one that exists is left alone.
        if !path.exists() {
            platform::open_private(path)?;
        }
        let store = Self::connect(path)?;
        schema::prepare(&mut store.connection(), store.owner.as_ref())?;
        Ok(store)
    }

    /// Opens a journal without changing it; `None` if no run was ever stored there.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let store = Self::connect(path)?;
        schema::refuse_foreign(&store.connection())?;
        let holds_runs = !store.run_tables()?.is_empty();
        Ok(holds_runs.then_some(store))
    }

    /// A journal in memory, for an execution that must leave no trace.
    pub fn scratch() -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        schema::prepare(&mut connection, None)?;
        Ok(Self {
            path: PathBuf::new(),
            connection: Mutex::new(connection),
            owner: None,
            writers: Default::default(),
        })
    }

    fn connect(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(STATEMENTS);
        // Owners must meet in one folder, however each of them names the file.
        let owner = Some(owner::Owner::new(&path.canonicalize()?));
        Ok(Self {
            path: std::path::absolute(path)?,
            connection: Mutex::new(connection),
            owner,
            writers: Default::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn trouble(error: &rusqlite::Error) -> &'static str {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "cannot be written; the disk may be full",
        Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => "is read-only",
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "is locked by another program",
        Some(ErrorCode::DatabaseCorrupt) => "is damaged or cut short",
        Some(ErrorCode::NotADatabase) => "is not an SQLite database",
        _ => "cannot be used",
    }
}

fn time(microseconds: i64) -> Timestamp {
    Timestamp::from_microsecond(microseconds).unwrap_or_default()
}

fn encode(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

/// Values are limited in depth when they are made, to more than serde's own limit allows for.
fn decode<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    Ok(T::deserialize(&mut deserializer)?)
}
