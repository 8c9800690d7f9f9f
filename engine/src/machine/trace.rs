//! The record of a run: the same for a preview, a live run and a stored one.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Failure, Judgement, Pending, Standing, Stop, Violation};
use crate::rules::Fact;
use crate::value::{FieldPath, Map, Str, Value};

/// One execution of a node and what followed from it. Its JSON is part of the journal's format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// `parent/child` for a step inside a subgraph.
    pub node: Str,
    /// How many subgraphs it is inside. The writes of a nested step are to that graph's state.
    #[serde(skip_serializing_if = "is_default")]
    pub depth: usize,
    /// The rule that routed.
    #[serde(skip_serializing_if = "is_default")]
    pub rule: Option<Str>,
    #[serde(skip_serializing_if = "is_default")]
    pub transition: Transition,
    /// The nodes that run next, where this step decided that.
    #[serde(skip_serializing_if = "is_default")]
    pub to: Vec<Str>,
    /// What changed.
    #[serde(skip_serializing_if = "is_default")]
    pub writes: Vec<(FieldPath, Value)>,
    /// The rules that only asserted or retracted.
    #[serde(skip_serializing_if = "is_default")]
    pub acted: Vec<Str>,
    #[serde(skip_serializing_if = "is_default")]
    pub asserted: Vec<Fact>,
    /// Taken away before `asserted` is added.
    #[serde(skip_serializing_if = "is_default")]
    pub retracted: Vec<Fact>,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<Str>,
    /// What the packs objected to.
    #[serde(skip_serializing_if = "is_default")]
    pub violations: Vec<Violation>,
    /// The packs' `bosun.audit` facts.
    #[serde(skip_serializing_if = "is_default")]
    pub audit: Vec<Fact>,
    /// The nodes that were passed over before the next round.
    #[serde(skip_serializing_if = "is_default")]
    pub skipped: Vec<Skip>,
    /// A halt's reason, or what went wrong.
    #[serde(skip_serializing_if = "is_default")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_assumed: bool,
    /// How long the node took, in milliseconds.
    #[serde(skip_serializing_if = "is_default")]
    pub ms: u64,
    /// How each rule at this node fared, if that was asked for.
    #[serde(skip)]
    pub account: Vec<Judgement>,
    /// With the account, in the first step of a graph's run: the state that it began with.
    #[serde(skip)]
    pub first_state: Option<Map>,
    /// The rules that matched, for the explorer.
    #[serde(skip)]
    pub matching: Vec<Standing>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transition {
    /// No rule routed.
    #[default]
    Continue,
    Goto,
    Retry,
    Parallel,
    Halt,
    /// Its rule's interrupt is not answered yet.
    Interrupt,
    Cancel,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub node: Str,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Done,
    Failed(String),
    Cancelled(String),
    Waiting(Box<Pending>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Running,
    Waiting,
    Done,
    Failed,
    Cancelled,
    /// Its process died.
    Interrupted,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Step {
    pub(super) fn new(node: &Str) -> Self {
        Self { node: node.clone(), ..Self::default() }
    }

    /// Notes that the step stopped short, and gives the ending that this makes of a run.
    pub(super) fn stop(&mut self, stop: Stop) -> Ending {
        let (transition, note, ending) = match stop {
            Stop::Failed(Failure { message, .. }) => {
                let ending = Ending::Failed(format!("`{}` failed: {message}", self.node));
                (Transition::Fail, Some(message), ending)
            }
            Stop::Cancelled(reason) => (Transition::Cancel, Some(reason.clone()), Ending::Cancelled(reason)),
            Stop::Waiting(pending) => (Transition::Interrupt, None, Ending::Waiting(pending)),
        };
        (self.transition, self.note) = (transition, note);
        ending
    }

    /// Brings the outermost graph's state up to this step.
    pub fn apply(&self, state: &mut Map) {
        for (path, value) in self.writes.iter().filter(|_| self.depth == 0) {
            // The machine has made this very write on the same state.
            _ = path.set(state, value.clone());
        }
    }

    /// Whether both ran the same node and left it the same way.
    pub fn routes_like(&self, other: &Self) -> bool {
        (&self.node, &self.rule, self.transition, &self.to)
            == (&other.node, &other.rule, other.transition, &other.to)
    }

    /// Whether both also made the same changes.
    pub fn acts_like(&self, other: &Self) -> bool {
        self.routes_like(other)
            && (&self.writes, &self.asserted, &self.retracted)
                == (&other.writes, &other.asserted, &other.retracted)
    }
}

impl Ending {
    pub fn status(&self) -> Status {
        match self {
            Self::Done => Status::Done,
            Self::Failed(_) => Status::Failed,
            Self::Cancelled(_) => Status::Cancelled,
            Self::Waiting(_) => Status::Waiting,
        }
    }

    pub fn error(&self) -> Option<&str> {
        if let Self::Failed(why) | Self::Cancelled(why) = self { Some(why) } else { None }
    }

    pub fn pending(&self) -> Option<&Pending> {
        if let Self::Waiting(pending) = self { Some(pending) } else { None }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::str::FromStr for Status {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
