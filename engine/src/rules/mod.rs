//! When a rule applies: CLIPS patterns and Python-like expressions in one tree, and its evaluator.

mod allowance;
pub mod clips;
mod condition;
pub mod expression;
mod facts;
mod matcher;
mod mismatch;
mod ruleset;
pub mod vocabulary;

pub use condition::{Condition, Constraint, NODE_FACT, Pattern, Reference, STATE_FACT, Slot};
pub use facts::{FIELD_SLOTS, Fact, Facts, Mirrors, Rank, Scope, TOOL_CALL_FACT, TOOL_RESULT_FACT};
pub use mismatch::Mismatch;
pub use ruleset::{Assertion, FactTemplate, Inference, Ruleset};

#[cfg(test)]
mod tests;
