//! Begins a new run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Execution;
use crate::runtime::fork::Fork;
use crate::runtime::ledger::Ledger;
use crate::runtime::redaction::Redaction;
use crate::runtime::{Program, Result};
use crate::store::{self, Journal, NewRun, Run, Store};
use crate::value::{Map, Str, Value};

pub struct Start {
    pub id: String,
    pub state: Map,
    pub setup: Setup,
    /// The [keys](crate::runtime::world::World::keys) of its world.
    pub keys: Vec<(String, String)>,
}

/// How a run was started. Its JSON is part of the journal's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub max_visits: u32,
    /// The fields that were given as inputs.
    pub inputs: Vec<Str>,
    /// The options of its world, and the providers that those led to.
    pub world: Value,
    pub providers: Vec<Str>,
    /// Whether a server executed it last, so that the next one carries it on if that one dies.
    pub is_served: bool,
    /// Tells a request that repeats its start from another with the same idempotency key.
    pub params_digest: Option<String>,
    /// The fields whose first values were stored with markers, and whether its files were.
    pub(super) masked_fields: Vec<Str>,
    pub(crate) has_masked_sources: bool,
    /// Those of the runs that it descends from, then its own.
    pub(super) forks: Vec<Fork>,
}

impl Start {
    pub fn new(state: Map, inputs: &Map, max_visits: u32) -> Self {
        let setup = Setup { max_visits, inputs: inputs.keys().cloned().collect(), ..Setup::default() };
        Self { id: uuid::Uuid::new_v4().to_string(), state, setup, keys: Vec::new() }
    }
}

impl Setup {
    pub fn of(run: &Run) -> store::Result<Self> {
        Ok(run.setup.deserialize_into()?)
    }
}

impl Execution {
    /// Nothing is stored until it runs, or is [committed](Self::commit).
    pub fn start(store: Arc<Store>, program: Program, start: Start) -> Result<Self> {
        let graph_hash = program.graph.hash();
        Self::begin(store, program, start, graph_hash, None)
    }

    pub(super) fn begin(
        store: Arc<Store>,
        program: Program,
        start: Start,
        graph_hash: String,
        parent: Option<String>,
    ) -> Result<Self> {
        let (Start { id, state, mut setup, keys }, graph) = (start, &program.graph);
        let mut redaction = Redaction::new(graph);
        redaction.hide_keys(keys);
        state.iter().for_each(|(name, value)| redaction.learn(name, value));
        let (masked, masked_sources) = (redaction.state(&state), redaction.sources(graph, &program.sources));
        setup.masked_fields.extend(
            masked.iter().filter(|(name, value)| state[*name] != **value).map(|(name, _)| name.clone()),
        );
        setup.has_masked_sources |= masked_sources.is_some();
        let run = NewRun {
            id,
            graph: graph.name.to_string(),
            path: graph.source.path.clone(),
            graph_hash,
            sources: masked_sources.unwrap_or_else(|| program.sources.clone()),
            parent,
            setup: redaction.value(&Value::from_serialize(&setup)),
            state: masked,
        };
        let ledger = Ledger::new(Journal::start(store, run)?, redaction);
        Ok(Self { program, setup, repeats_cut_off: false, explains: false, initial: state, ledger })
    }
}
