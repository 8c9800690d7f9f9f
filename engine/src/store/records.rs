//! What the journal holds, as plain data.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Error, Result};
pub use crate::machine::Usage;
use crate::machine::{Pending, Status, Step};
use crate::rules::Facts;
use crate::sources::Snapshot;
use crate::value::{Map, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// Its row in our tables, once it has one.
    #[serde(skip)]
    pub(super) number: Option<i64>,
    #[serde(skip)]
    pub(super) turn: i64,
    pub run_id: String,
    /// The graph's name.
    pub graph: String,
    pub path: PathBuf,
    pub graph_hash: String,
    pub status: Status,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    pub steps: usize,
    pub usage: Usage,
    pub error: Option<String>,
    pub pending: Option<Pending>,
    /// When the pending question times out.
    pub deadline: Option<Timestamp>,
    /// The run that this one was forked from.
    pub parent_run_id: Option<String>,
    /// How it was started, as far as that bears on executing it again.
    #[serde(skip)]
    pub setup: Value,
}

pub struct NewRun {
    pub id: String,
    pub graph: String,
    pub path: PathBuf,
    pub graph_hash: String,
    pub sources: Snapshot,
    pub parent: Option<String>,
    pub setup: Value,
    pub state: Map,
}

/// The outermost graph's state and asserted facts at some step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    pub state: Map,
    pub facts: Facts,
}

#[derive(Clone, Debug)]
pub struct Effect {
    pub request: Value,
    /// `None` if it was begun and never finished.
    pub result: Option<Settled>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settled {
    Value {
        value: Value,
        usage: Usage,
    },
    /// A value with markers in place of its secrets.
    Masked {
        value: Value,
        usage: Usage,
    },
    Failure {
        message: String,
        is_fatal: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        was_cut_off: bool,
        #[serde(default)]
        usage: Usage,
    },
}

impl Run {
    pub fn duration(&self) -> Duration {
        self.updated_at.duration_since(self.started_at).try_into().unwrap_or_default()
    }

    /// Whether it has come to an end, and does not just stand still.
    pub fn is_over(&self) -> bool {
        matches!(self.status, Status::Done | Status::Failed | Status::Cancelled)
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Timestamp::now())
    }

    /// Whether Python Stargraph stored it. Such a run can be read, but not executed again.
    pub fn is_stargraphs(&self) -> bool {
        self.number.is_none()
    }

    pub(super) fn row(&self) -> Result<i64> {
        self.number.ok_or_else(|| Error::StargraphRun(self.run_id.clone()))
    }
}

impl Effect {
    pub fn is_question(&self) -> bool {
        self.request.get("kind").and_then(Value::as_str) == Some("question")
    }
}

impl Memory {
    pub fn apply(&mut self, step: &Step) {
        step.apply(&mut self.state);
        if step.depth == 0 {
            step.retracted.iter().for_each(|fact| self.facts.remove(fact));
            self.facts.extend(step.asserted.iter().cloned());
        }
    }
}
