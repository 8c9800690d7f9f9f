//! Takes a stored run up again.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Execution, Setup};
use crate::graph::Graph;
use crate::machine::Status;
use crate::runtime::ledger::Ledger;
use crate::runtime::redaction::{Redaction, has_marker};
use crate::runtime::{Error, Program, Result};
use crate::sources::Disk;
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
        let (mut program, setup) = (Program::stored(&store, &run)?, Setup::of(&run)?);
        // Secrets in a graph's own files are taken from those files, if they are as they were.
        if setup.has_masked_sources {
            let on_disk = Program::load(&Disk::new(program.sources.working_dir.clone()), &run.path);
            program = on_disk.ok().filter(|it| it.graph.hash() == run.graph_hash).unwrap_or(program);
            if has_lost_secrets(&program.graph) {
                return Err(Error::Unfit(format!(
                    "the graph holds a secret, which was not stored; put {} back as it was when the run began",
                    run.path.display()
                )));
            }
        }
        let (mut initial, mut known) = (store.memory(&run, 0)?.state, store.effects(&run)?);
        let mut before_failure = FxHashSet::default();
        if run.status == Status::Failed {
            forget_last_failures(&mut known);
            before_failure.extend(known.keys().cloned());
        }
        let (redaction, mut missing) = (Redaction::new(&program.graph), Vec::new());
        let defaults = program.graph.state.initial(&Map::default()).unwrap_or_default();
        for name in &setup.masked_fields {
            let default = defaults.get(name).filter(|_| !setup.inputs.contains(name)).cloned();
            let as_input =
                || initial.get(name).filter(|_| !redaction.has_fields()).map(|it| redaction.restore(it));
            match default.or_else(as_input).filter(|value| !has_marker(value)) {
                Some(value) => _ = initial.insert(name.clone(), value),
                None => missing.push(name.clone()),
            }
        }
        let ledger = Ledger { known, before_failure, ..Ledger::new(Journal::of(store, run), redaction) };
        Ok(Reopened {
            execution: Self { program, setup, repeats_cut_off: false, explains: false, initial, ledger },
            missing,
        })
    }
}

impl Reopened {
    pub fn program(&self) -> &Program {
        &self.execution.program
    }

    /// `inputs` must give the missing fields, and no others.
    pub fn with(self, inputs: Map) -> Result<Execution> {
        let Self { mut execution, missing } = self;
        if let Some(name) = missing.iter().find(|name| !inputs.contains_key(*name)) {
            return Err(Error::Unfit(format!(
                "`{name}` is redacted, so it was not stored; give it again with `-i {name}=VALUE`"
            )));
        }
        for (name, value) in inputs {
            if !execution.setup.masked_fields.contains(&name) {
                return Err(Error::Unfit(format!(
                    "only redacted inputs are given again; to change `{name}`, fork the run with `replay --mutation`"
                )));
            }
            execution.initial.insert(name, value);
        }
        execution.initial.iter().for_each(|(name, value)| execution.ledger.redaction.learn(name, value));
        Ok(execution)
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

/// Whether `graph` has markers where no input can replace them: in a node, or in a subgraph's defaults.
fn has_lost_secrets(graph: &Graph) -> bool {
    let graphs = graph.with_subgraphs();
    let defaults =
        graphs.iter().filter(|it| !std::ptr::eq(**it, graph)).map(|child| child.document.get("state"));
    let configs = graphs.iter().flat_map(|graph| &graph.nodes).map(|node| &node.config);
    defaults.chain(configs).any(|setting| has_marker(&setting.value()))
}
