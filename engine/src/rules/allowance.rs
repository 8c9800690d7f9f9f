//! Bounds the memory that one condition takes, however many large values it builds.

use std::cell::Cell;

use crate::limits;

/// The bytes that one evaluation has built so far.
#[derive(Default)]
pub(super) struct Allowance(Cell<usize>);

impl Allowance {
    pub(super) fn spend(&self, bytes: usize) -> Result<(), String> {
        self.0.update(|spent| spent.saturating_add(bytes));
        match self.0.get() > limits::BUILT_BYTES {
            true => {
                Err(format!("the condition builds more than {} MiB of values", limits::BUILT_BYTES >> 20))
            }
            false => Ok(()),
        }
    }
}

/// Refuses a result that no state could hold.
pub(super) fn check_size(bytes: Option<usize>) -> Result<(), String> {
    match bytes.is_some_and(|bytes| bytes <= limits::STATE_BYTES) {
        true => Ok(()),
        false => Err(format!("the result is larger than {} MiB", limits::STATE_BYTES >> 20)),
    }
}
