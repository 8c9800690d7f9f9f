//! Adds up what a node's work uses, so that the machine learns it from the node's outcome.

use std::sync::{MutexGuard, PoisonError};

use super::Site;
use crate::machine::{Activity, Outcome, Stop, Usage};

impl Site<'_> {
    /// A host calls this for each effect, also for one that it serves from a journal.
    pub fn charge(&self, usage: Usage) {
        self.meter().usage += usage;
    }

    /// What this execution has used so far, with the finished rounds of its subgraph.
    pub fn used(&self) -> Usage {
        self.meter().usage
    }

    /// Adds what a node inside this one's subgraph used.
    pub(super) fn charge_inner(&self, outcome: &Outcome) {
        let Some(inner) = Activity::of(outcome) else { return };
        let mut meter = self.meter();
        meter.usage += inner.usage;
        meter.was_stopped |= inner.was_stopped;
        for tool in outcome.iter().flat_map(|output| &output.tools).chain(&inner.inner_tools) {
            if !meter.inner_tools.contains(tool) {
                meter.inner_tools.push(tool.clone());
            }
        }
    }

    /// A pack's halt ends the whole run: no graph around it may carry on, or try again.
    pub(super) fn note_stop(&self) {
        self.meter().was_stopped = true;
    }

    pub(super) fn metered(&self, mut outcome: Outcome) -> Outcome {
        match &mut outcome {
            Ok(output) => output.activity = std::mem::take(&mut self.meter()),
            Err(Stop::Failed(failure)) => {
                *failure.activity = std::mem::take(&mut self.meter());
                failure.is_fatal |= failure.activity.was_stopped;
            }
            Err(Stop::Waiting(_) | Stop::Cancelled(_)) => {}
        }
        outcome
    }

    fn meter(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
