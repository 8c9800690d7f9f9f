//! What a node's work used.

use serde::{Deserialize, Serialize};

use super::{Outcome, Stop};
use crate::value::Str;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub tokens: u64,
    pub cost_usd: f64,
}

/// For a subgraph, that of all the steps inside it.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub usage: Usage,
    /// The tools that were called inside its subgraph, each once.
    pub inner_tools: Vec<Str>,
    /// Whether a pack stopped its subgraph.
    pub was_stopped: bool,
}

impl Activity {
    pub fn of(outcome: &Outcome) -> Option<&Self> {
        match outcome {
            Ok(output) => Some(&output.activity),
            Err(Stop::Failed(failure)) => Some(&failure.activity),
            Err(Stop::Waiting(_) | Stop::Cancelled(_)) => None,
        }
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.cost_usd += other.cost_usd;
    }
}
