//! The redacted inputs of a stored run, which the journal lacks.

use super::Execution;
use crate::runtime::redaction::{has_lost_secrets, has_marker};
use crate::runtime::{Error, Result};
use crate::value::{Map, Str};

impl Execution {
    /// Whether some of its first state is not in the journal.
    pub fn has_redacted_inputs(&self) -> bool {
        !self.setup.masked_fields.is_empty()
    }

    /// The fields whose first values are still markers.
    pub fn missing_inputs(&self) -> impl Iterator<Item = &Str> {
        self.setup.masked_fields.iter().filter(|name| self.initial.get(*name).is_some_and(has_marker))
    }

    /// Takes redacted inputs, and no others.
    pub fn give_again(&mut self, inputs: Map) -> Result<()> {
        if let Some(name) = inputs.keys().find(|name| !self.setup.masked_fields.contains(name)) {
            return Err(Error::Unfit(format!(
                "only redacted inputs are given again; to change `{name}`, fork the run with `replay --mutation`"
            )));
        }
        self.initial.extend(inputs);
        self.initial.iter().for_each(|(name, value)| self.ledger.redaction.learn(name, value));
        Ok(())
    }

    /// Fails if a marker could be sent out in place of a secret.
    pub fn require_secrets(&self) -> Result<()> {
        if let Some(name) = self.missing_inputs().next() {
            return Err(Error::Unfit(format!(
                "`{name}` is redacted, so it was not stored; give it again with `-i {name}=VALUE`"
            )));
        }
        if self.setup.has_masked_sources && has_lost_secrets(&self.program.graph) {
            return Err(Error::Unfit(format!(
                "the graph holds a secret, which was not stored; put {} back as it was when the run began",
                self.record().path.display()
            )));
        }
        Ok(())
    }

    /// Puts back the inputs that are a default of the graph's, or a key that is still at hand.
    pub(super) fn recover_inputs(&mut self) {
        let defaults = self.program.graph.state.initial(&Map::default()).unwrap_or_default();
        let redaction = &self.ledger.redaction;
        for name in &self.setup.masked_fields {
            let default = defaults.get(name).filter(|_| !self.setup.inputs.contains(name)).cloned();
            // The marker of a redacted field would be taken for its default's.
            let key =
                || self.initial.get(name).filter(|_| !redaction.has_fields()).map(|it| redaction.restore(it));
            if let Some(value) = default.or_else(key).filter(|value| !has_marker(value)) {
                self.initial.insert(name.clone(), value);
            }
        }
    }
}
