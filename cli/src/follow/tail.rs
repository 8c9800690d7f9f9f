//! The events of runs, read from the journal as they are committed. So a reader can leave and come back.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value as Json, json};
use starpath_engine::machine::{Status, Step, Transition};
use starpath_engine::runtime::Report;
use starpath_engine::store::{Filter, Result, Run, Store};

use crate::output::log;

/// The most steps that are read at once.
const BATCH: usize = 1000;

/// An event's place in its run. A step's transition has `seq` 0 and closes it; any other event has its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) step: usize,
    pub(crate) seq: u64,
}

/// An event, ready to be sent.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) position: Position,
    pub(crate) json: Arc<str>,
}

/// A reader's place in one run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tail {
    pub(crate) seen: Option<Position>,
    /// Whether a step or an ending comes with its `detail`: all that the journal has of it.
    pub(crate) is_detailed: bool,
}

/// A reader's place in all runs.
pub(crate) struct Firehose {
    changed_at: Timestamp,
    unfinished: HashMap<String, (Run, Tail)>,
}

impl Position {
    pub(crate) fn at(step: usize, time: Timestamp) -> Self {
        Self { step, seq: time.as_microsecond().unsigned_abs() }
    }

    /// In the form of Stargraph's `last_event_id`.
    pub(crate) fn id(self, run_id: &str) -> String {
        format!("{run_id}:{}:{}", self.step, self.seq)
    }

    pub(crate) fn parse(id: &str, run_id: &str) -> Option<Self> {
        let (step, seq) = id.strip_prefix(run_id)?.strip_prefix(':')?.split_once(':')?;
        Some(Self { step: step.parse::<u32>().ok()? as usize, seq: seq.parse().ok()? })
    }
}

impl Ord for Position {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |it: &Self| (it.step, it.seq == 0, it.seq);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Position {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Entry {
    pub(crate) fn new(run_id: &str, position: Position, mut event: Json) -> Self {
        event["id"] = position.id(run_id).into();
        Self { position, json: event.to_string().into() }
    }
}

impl Tail {
    /// The next events of `run`, among them those of `unstored` whose turn has come. None if there are no more yet.
    pub(crate) fn next(&mut self, store: &Store, run: &Run, unstored: Vec<Entry>) -> Result<Vec<Entry>> {
        let first = self.seen.map_or(0, |seen| seen.step + usize::from(seen.seq == 0)).min(run.steps);
        let mut steps = if first < run.steps { store.steps(run, first..first + BATCH)? } else { Vec::new() };
        // A step whose rule asks a question is taken again once that is answered.
        steps.truncate(steps.iter().take_while(|step| step.transition != Transition::Interrupt).count());
        let reached = first + steps.len();
        let mut entries: Vec<_> =
            (first..).zip(&steps).map(|(number, step)| self.step(run, number, step)).collect();
        entries.extend(unstored.into_iter().filter(|entry| entry.position.step <= reached));
        let ending = Position::at(reached, run.updated_at);
        if run.status != Status::Running && steps.len() < BATCH && Some(ending) > self.seen {
            entries.push(self.ending(ending, &Report::stored(store, run.clone())?));
        }
        entries.sort_by_key(|entry| entry.position);
        self.seen = entries.last().map(|entry| entry.position).or(self.seen);
        Ok(entries)
    }

    fn step(&self, run: &Run, number: usize, step: &Step) -> Entry {
        self.entry(run, Position { step: number, seq: 0 }, log::transition(&run.run_id, number, step), step)
    }

    fn ending(&self, position: Position, report: &Report) -> Entry {
        let mut event = log::ending(report);
        if report.run.status == Status::Interrupted {
            event["type"] = "run_paused".into();
        }
        self.entry(&report.run, position, event, report)
    }

    fn entry(&self, run: &Run, position: Position, mut event: Json, detail: &impl serde::Serialize) -> Entry {
        event["ts"] = json!(run.updated_at);
        if self.is_detailed {
            event["detail"] = json!(detail);
        }
        Entry::new(&run.run_id, position, event)
    }
}

impl Firehose {
    /// Begins with what happens from now on.
    pub(crate) fn open(store: &Store) -> Result<Self> {
        let changed_at = store.last_change()?;
        let statuses = vec![Status::Running, Status::Waiting, Status::Interrupted];
        let runs = store.runs(&Filter { statuses, ..Filter::default() }, usize::MAX)?;
        let tail =
            |run: &Run| Tail { seen: Some(Position::at(run.steps, run.updated_at)), ..Tail::default() };
        let unfinished = runs.iter().map(|run| (run.run_id.clone(), (run.clone(), tail(run)))).collect();
        Ok(Self { changed_at, unfinished })
    }

    /// For a journal that was made after the reader came.
    pub(crate) fn from_the_start() -> Self {
        Self { changed_at: Timestamp::UNIX_EPOCH, unfinished: HashMap::new() }
    }

    /// `unstored` gives a run's events after a position, of those that the journal does not keep.
    pub(crate) fn next(
        &mut self,
        store: &Store,
        unstored: impl Fn(&str, Option<Position>) -> Vec<Entry>,
    ) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut drain = |run: &Run, tail: &mut Tail| loop {
            match tail.next(store, run, unstored(&run.run_id, tail.seen)) {
                Ok(next) if !next.is_empty() => entries.extend(next),
                end => return end.map(drop),
            }
        };
        for run in store.changed_after(self.changed_at)? {
            self.changed_at = run.updated_at;
            let mut tail = self.unfinished.remove(&run.run_id).map(|(_, tail)| tail).unwrap_or_default();
            drain(&run, &mut tail)?;
            if !run.is_over() {
                self.unfinished.insert(run.run_id.clone(), (run, tail));
            }
        }
        for (run, tail) in self.unfinished.values_mut().filter(|(run, _)| run.status == Status::Running) {
            drain(run, tail)?;
        }
        Ok(entries)
    }
}
