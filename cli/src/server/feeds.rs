//! What runs have lately told of that the journal does not keep, such as pieces of a reply.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::follow::tail::{Entry, Position};

/// How much of one run's events is kept, and for how long after its last.
const KEPT_BYTES: usize = 1 << 20;
const KEPT_FOR: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Feeds(Mutex<HashMap<String, Feed>>);

#[derive(Default)]
struct Feed {
    entries: VecDeque<Entry>,
    bytes: usize,
    fed_at: Option<Instant>,
    bell: watch::Sender<()>,
}

impl Feeds {
    pub(super) fn push(&self, run_id: &str, entry: Entry) {
        let mut feeds = self.feeds();
        let feed = feeds.entry(run_id.to_owned()).or_default();
        (feed.bytes, feed.fed_at) = (feed.bytes + entry.json.len(), Some(Instant::now()));
        while let Some(oldest) = feed.entries.pop_front_if(|_| feed.bytes > KEPT_BYTES) {
            feed.bytes -= oldest.json.len();
        }
        feed.entries.push_back(entry);
        feed.bell.send_replace(());
    }

    /// Wakes those who listen to the run, as the journal has news of it.
    pub(super) fn ring(&self, run_id: &str) {
        self.feeds().get(run_id).inspect(|feed| feed.bell.send_replace(()));
    }

    pub(super) fn listen(&self, run_id: &str) -> watch::Receiver<()> {
        self.feeds().entry(run_id.to_owned()).or_default().bell.subscribe()
    }

    pub(super) fn after(&self, run_id: &str, seen: Option<Position>) -> Vec<Entry> {
        let feeds = self.feeds();
        let entries = feeds.get(run_id).into_iter().flat_map(|feed| &feed.entries);
        entries.filter(|entry| Some(entry.position) > seen).cloned().collect()
    }

    pub(super) fn forget_old(&self) {
        let is_fresh = |feed: &Feed| feed.fed_at.is_some_and(|time| time.elapsed() < KEPT_FOR);
        self.feeds().retain(|_, feed| is_fresh(feed) || !feed.bell.is_closed());
    }

    fn feeds(&self) -> MutexGuard<'_, HashMap<String, Feed>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
