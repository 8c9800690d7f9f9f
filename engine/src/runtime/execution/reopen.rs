//! Takes a stored run up again.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Execution, Setup};
use crate::machine::Status;
use crate::runtime::ledger::Ledger;
use crate::runtime::redaction::Redaction;
use crate::runtime::{Program, Result};
use crate::store::{Effect, Journal, Run, Settled, Store};
use crate::value::{Map, Str};

/// A stored run, which can go on once its redacted inputs are given again.
pub struct Reopened {
    execution: Execution,
    pub missing: Vec<Str>,
}

impl Execution {
    /// Takes up a stored run, from the graph that was stored with it. Nothing changes until it runs.
    pub fn reopen(store: Arc<Store>, run: Run) -> Result<Reopened> {
        let (program, setup) = (Program::restored(&store, &run)?, Setup::of(&run)?);
        let (initial, mut known) = (store.memory(&run, 0)?.state, store.effects(&run)?);
        let mut before_failure = FxHashSet::default();
        if run.status == Status::Failed {
            forget_last_failures(&mut known);
            before_failure.extend(known.keys().cloned());
        }
        let redaction = Redaction::new(&program.graph);
        let ledger = Ledger { known, before_failure, ..Ledger::new(Journal::of(store, run), redaction) };
        let mut execution = Self { program, setup, repeats_cut_off: false, explains: false, initial, ledger };
        execution.recover_inputs();
        Ok(Reopened { missing: execution.missing_inputs().cloned().collect(), execution })
    }
}

impl Reopened {
    pub fn program(&self) -> &Program {
        &self.execution.program
    }

    /// `inputs` must give the missing fields, and no others.
    pub fn with(mut self, inputs: Map) -> Result<Execution> {
        self.execution.give_again(inputs)?;
        self.execution.require_secrets()?;
        Ok(self.execution)
    }
}

/// A failure that its node went on from, as a tool loop does, stays: later requests hold it.
fn forget_last_failures(effects: &mut IndexMap<Str, Effect>) {
    let mut last = FxHashMap::<Str, u32>::default();
    let split = |key: &Str| {
        key.rsplit_once(':').and_then(|(site, ordinal)| Some((Str::from(site), ordinal.parse::<u32>().ok()?)))
    };
    for (site, ordinal) in effects.keys().filter_map(split) {
        last.entry(site).and_modify(|last| *last = ordinal.max(*last)).or_insert(ordinal);
    }
    effects.retain(|key, effect| match effect.result {
        _ if split(key).is_some_and(|(site, ordinal)| ordinal < last[&site]) => true,
        // What is left is a call that was begun, as after a kill.
        Some(Settled::Failure { was_cut_off: true, .. }) => effect.result.take().is_some(),
        Some(Settled::Failure { .. }) => false,
        _ => true,
    });
}
