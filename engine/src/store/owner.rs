//! Tells a running run from one whose process died: its owner holds a lock on a file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::platform;

pub(super) struct Owner {
    folder: PathBuf,
    id: String,
    lock: Mutex<Option<File>>,
}

impl Owner {
    pub(super) fn new(store: &Path) -> Self {
        Self {
            folder: store.with_added_extension("owners"),
            id: uuid::Uuid::new_v4().to_string(),
            lock: Mutex::default(),
        }
    }

    /// Must come before a run is stored as running.
    pub(super) fn announce(&self) -> io::Result<&str> {
        let mut lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        if lock.is_none() {
            let file = platform::open_private(&self.folder.join(&self.id))?;
            file.lock()?;
            *lock = Some(file);
        }
        Ok(&self.id)
    }

    /// Keeps other processes from setting the journal up, for as long as the result is kept.
    pub(super) fn setting_up(&self) -> io::Result<File> {
        let file = platform::open_private(&self.folder.join("setup"))?;
        file.lock().map(|()| file)
    }

    pub(super) fn is_alive(&self, id: &str) -> bool {
        File::open(self.folder.join(id)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if self.lock.get_mut().is_ok_and(|lock| lock.take().is_some()) {
            _ = fs::remove_file(self.folder.join(&self.id));
        }
    }
}
