//! Group commit: the threads that write at the same time share one transaction, and so one wait for the disk.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rusqlite::{Connection, TransactionBehavior};

use super::{Error, Result, Store};

/// The most writes in a group, so that a steady stream of them cannot hold the first one up.
const LARGEST_GROUP: usize = 128;

/// How a group's commit went. Each member holds one count of it.
type Group = Arc<OnceLock<std::result::Result<(), String>>>;

#[derive(Default)]
pub(super) struct Writers {
    /// How many wait for the connection.
    queued: AtomicUsize,
    /// The group whose transaction is open.
    open: Mutex<Option<Group>>,
}

impl Store {
    /// Makes all of the changes of `write` or none, and returns once they are durable.
    pub(super) fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let Writers { queued, open } = &self.writers;
        queued.fetch_add(1, Ordering::SeqCst);
        let mut connection = self.connection();
        let is_awaited = || queued.load(Ordering::SeqCst) > 0;
        queued.fetch_sub(1, Ordering::SeqCst);
        let mut open = open.lock().unwrap_or_else(PoisonError::into_inner);
        if open.is_none() {
            connection.execute_batch("BEGIN IMMEDIATE")?;
        }
        let group = open.get_or_insert_default().clone();
        let written = atomically(&mut connection, write);
        // The last to come commits. A failure may have undone the whole transaction, so it ends the group too.
        if written.is_err() || !is_awaited() || Arc::strong_count(&group) > LARGEST_GROUP {
            let committed = connection.execute_batch("COMMIT").map_err(Error::from);
            if !connection.is_autocommit() {
                _ = connection.execute_batch("ROLLBACK");
            }
            let cause =
                committed.as_ref().map_err(|error| written.as_ref().err().unwrap_or(error).to_string());
            open.take().unwrap_or_default().get_or_init(|| cause.copied());
            return written.and_then(|written| committed.map(|()| written));
        }
        drop((open, connection));
        group.wait().clone().map_err(Error::Shared).and(written)
    }

    /// As [`write`](Self::write), without the wait for the disk. The changes outlive the process, but a power
    /// cut may undo them until the next `write`.
    pub(super) fn write_unsynced<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut connection = self.connection();
        // The setting cannot change in the transaction of a group, and the group waits for the disk anyway.
        if !connection.is_autocommit() {
            drop(connection);
            return self.write(write);
        }
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        let written = connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(Error::from)
            .and_then(|transaction| {
                let written = write(&transaction)?;
                transaction.commit()?;
                Ok(written)
            });
        connection.pragma_update(None, "synchronous", "FULL")?;
        written
    }
}

fn atomically<T>(connection: &mut Connection, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let savepoint = connection.savepoint()?;
    let written = write(&savepoint)?;
    savepoint.commit()?;
    Ok(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_costs_no_other_its_changes() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(&folder.path().join("run.sqlite")).unwrap();
        let write = |number: usize| {
            store.write(|connection| {
                connection.execute("INSERT INTO starpath_sources VALUES (?, '')", [number.to_string()])?;
                if number.is_multiple_of(4) { Err(Error::Foreign) } else { Ok(()) }
            })
        };
        std::thread::scope(|scope| {
            for number in 0..64 {
                scope.spawn(move || assert_eq!(write(number).is_ok(), number % 4 != 0));
            }
        });
        let reader = Store::create(store.path()).unwrap();
        let count = "SELECT count(*), sum(digest % 4 = 0) FROM starpath_sources";
        let counts = reader.connection().query_row(count, [], |row| Ok((row.get(0)?, row.get(1)?)));
        assert_eq!(counts, Ok((48, 0)));
    }
}
