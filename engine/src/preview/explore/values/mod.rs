//! What the explorer knows of the values that conditions read, and how a condition splits that knowledge.
//!
//! A value stays open until a [`Probe`] looks at it. Then the run forks, once for each answer that
//! the probe can still give, and each fork holds an example that the real evaluator has judged.

mod candidates;
mod knowledge;
mod probe;
mod theory;
mod variables;

pub(super) use knowledge::{Domain, KnowledgeId, Solver, Source};
pub(super) use probe::{Check, ProbeId, Probes};
pub(crate) use theory::path_of;
pub(crate) use variables::STEPS;
pub(super) use variables::{Var, Variable, Variables};
