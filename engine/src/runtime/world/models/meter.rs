//! What calls use, also those that come to nothing.

use std::sync::{Mutex, PoisonError};

use super::prices::Price;
use super::protocol::Draft;
use crate::machine::Usage;
use crate::nodes::model::{ModelRequest, Reply, Tokens};

/// Adds up the attempts at one effect.
#[derive(Default)]
pub(crate) struct Meter(Mutex<Usage>);

/// One attempt's reply as it arrives. If it is dropped unfinished, what has arrived is still charged.
pub(super) struct Attempt<'a> {
    pub(super) draft: Draft,
    pub(super) request: &'a ModelRequest,
    pub(super) price: Price,
    pub(super) meter: &'a Meter,
}

impl Meter {
    pub(crate) fn total(&self) -> Usage {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn charge(&self, tokens: Tokens, cost_usd: f64) {
        let tokens = tokens.prompt_tokens.saturating_add(tokens.completion_tokens);
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += Usage { tokens, cost_usd };
    }
}

impl Attempt<'_> {
    /// The reply with its usage and cost, which are then the caller's to charge.
    pub(super) fn finish(mut self) -> Reply {
        let usage = self.draft.tokens(self.request);
        Reply { usage, cost_usd: self.price.cost(usage), ..std::mem::take(&mut self.draft).finish() }
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if self.draft.has_begun() {
            let tokens = self.draft.tokens(self.request);
            self.meter.charge(tokens, self.price.cost(tokens));
        }
    }
}
