//! Begins a run from the journal of another.

use std::sync::Arc;

use super::{Execution, Setup, Start};
use crate::nodes::path_of;
use crate::runtime::fork::Fork;
use crate::runtime::redaction::Redaction;
use crate::runtime::{Error, Mutation, Program, Result};
use crate::store::{Run, Store};
use crate::value::{Str, Value};

impl Execution {
    /// A new run in `target` that takes the results of `parent` for as long as it asks for the same things.
    pub fn fork(
        store: &Store,
        parent: &Run,
        target: Arc<Store>,
        program: Program,
        from_step: usize,
        mutation: Mutation,
    ) -> Result<Self> {
        let (mut setup, stored, effects) =
            (Setup::of(parent)?, store.memory(parent, 0)?.state, store.effects(parent)?);
        let graph = &program.graph;
        mutation.check(graph).map_err(Error::Unfit)?;
        let redaction = Redaction::new(graph);
        let is_secret = |(name, value): &(&Str, &Value)| redaction.part(name, value) != **value;
        if let Some((name, _)) = mutation.state_overrides.iter().find(is_secret) {
            return Err(Error::Unfit(format!(
                "`state_overrides`: `{name}` is redacted, and a mutation is stored with its fork"
            )));
        }
        // An edited graph has its own defaults.
        let own_hash = graph.hash();
        let is_edited =
            own_hash != parent.graph_hash && own_hash != Program::stored(store, parent)?.graph.hash();
        let is_kept = |name: &Str| setup.inputs.contains(name) || setup.masked_fields.contains(name);
        let state = match is_edited {
            true => graph
                .state
                .initial(&stored.into_iter().filter(|(name, _)| is_kept(name)).collect())
                .map_err(Error::Unfit)?,
            false => stored,
        };
        let graph_hash = mutation.derived_hash(if is_edited { &own_hash } else { &parent.graph_hash });
        let program = match &mutation.rule_pack_version {
            Some(version) => program
                .with_pack_version(version)
                .map_err(|why| Error::Unfit(format!("`rule_pack_version`: {why}")))?,
            None => program,
        };
        let fork = Fork::new(mutation, from_step, parent, &store.steps(parent, 0..parent.steps)?)
            .map_err(Error::Unfit)?;
        let asks =
            |node: &Str| effects.iter().any(|(key, effect)| effect.is_question() && path_of(key) == *node);
        if let Some(node) = fork.askers().find(|node| !asks(node)) {
            return Err(Error::Unfit(format!(
                "`respond_payloads`: that step is `{node}`, which asked nothing"
            )));
        }
        setup.forks.push(fork);
        let start = Start { id: format!("cf-{}", uuid::Uuid::new_v4()), state, setup, keys: Vec::new() };
        let mut execution = Self::begin(target, program, start, graph_hash, Some(parent.run_id.clone()))?;
        execution.ledger.inherited = effects;
        execution.recover_inputs();
        Ok(execution)
    }
}
