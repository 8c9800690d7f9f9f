//! Stored runs as traces.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Divergence, Event, Execution, Mutation, Program, Result};
use crate::machine::{Ending, Status};
use crate::nodes::{Answer, path_of};
use crate::preview::Trace;
use crate::store::{self, Run, STOPPED, Settled, Store};

pub struct Replay {
    pub trace: Trace,
    pub divergence: Option<Divergence>,
}

/// What the journal says that `run` did. A run that has not come to an end counts as failed.
pub fn stored_trace(store: &Store, run: &Run) -> store::Result<Trace> {
    let why = || run.error.clone().unwrap_or_else(|| format!("the run is {}", run.status));
    let ending = match (run.status, &run.pending) {
        (Status::Done, _) => Ending::Done,
        (Status::Cancelled, _) => Ending::Cancelled(why()),
        (_, Some(pending)) => Ending::Waiting(pending.clone().into()),
        _ => Ending::Failed(why()),
    };
    let [initial, state] = [0, run.steps].map(|steps| store.memory(run, steps));
    Ok(Trace { initial: initial?.state, steps: store.steps(run, 0..run.steps)?, ending, state: state?.state })
}

/// The answers that were given in `run`, each with the node that asked.
pub fn stored_answers(store: &Store, run: &Run) -> store::Result<Vec<(String, Answer)>> {
    let effects = if run.is_stargraphs() { Default::default() } else { store.effects(run)? };
    let answers = effects.into_iter().filter(|(_, effect)| effect.is_question()).filter_map(
        |(key, effect)| match effect.result? {
            Settled::Value { value, .. } | Settled::Masked { value, .. } => {
                Some((path_of(&key), value.deserialize_into().ok()?))
            }
            Settled::Failure { .. } => None,
        },
    );
    Ok(answers.collect())
}

/// Executes `run` again from its journal. It stores nothing, and never waits.
pub async fn replay(store: &Store, run: &Run, explain: bool) -> Result<Replay> {
    let (original, program) = (stored_trace(store, run)?, Program::stored(store, run)?);
    let mut execution =
        Execution::fork(store, run, Arc::new(Store::scratch()?), program, 0, Mutation::default())?;
    execution.explains = explain;
    let steps = Mutex::new(Vec::new());
    let collect = |event: Event| {
        if let Event::Step { step, .. } = event {
            steps.lock().unwrap_or_else(PoisonError::into_inner).push(step.clone());
        }
    };
    execution.run(None, &collect, std::future::pending()).await?;
    let mut steps = steps.into_inner().unwrap_or_else(PoisonError::into_inner);
    if run.was_cut_short() {
        steps.truncate(run.steps);
    }
    Ok(Replay { divergence: Divergence::first(&original.steps, &steps), trace: Trace { steps, ..original } })
}

impl Run {
    /// Whether it has fewer steps than executing it again may take.
    pub fn was_cut_short(&self) -> bool {
        matches!(self.status, Status::Running | Status::Interrupted) || self.error.as_deref() == Some(STOPPED)
    }
}
