//! The facts through which a run and its packs talk to each other.

use super::Fact;
use crate::value::Value;

/// A kind of fact that starpath gives to packs, or takes from them.
#[derive(Debug)]
pub struct Signal {
    pub name: &'static str,
    pub slots: &'static [&'static str],
}

pub const NODE_RUN: Signal = Signal { name: "stargraph.node_run", slots: &["node_id", "kind"] };
pub const TOOL_CALL: Signal = Signal { name: "stargraph.tool_call", slots: &["name"] };
pub const EVIDENCE: Signal = Signal { name: "stargraph.evidence", slots: &["field", "text"] };
pub const ARTIFACT_WRITE: Signal = Signal { name: "stargraph.artifact_write", slots: &["artifact_id"] };
pub const PAUSE: Signal = Signal { name: "stargraph.pause", slots: &["reason"] };
pub const RESPOND: Signal = Signal { name: "stargraph.respond", slots: &["caller"] };
pub const CANCEL: Signal = Signal { name: "stargraph.cancel", slots: &["reason"] };
pub const ERROR: Signal = Signal { name: "stargraph.error", slots: &["reason", "recoverable", "attempt"] };
pub const TRANSITION: Signal =
    Signal { name: "stargraph.transition", slots: &["kind", "from_node", "to_node", "rule_id"] };
pub const SPEND: Signal = Signal { name: "stargraph.spend", slots: &["tokens", "cost_usd"] };
pub const BUDGET: Signal = Signal { name: "bosun.budget", slots: &["kind", "allowed", "consumed"] };
pub const VIOLATION: Signal = Signal { name: "bosun.violation", slots: &["kind", "severity", "reason"] };
pub const AUDIT: Signal = Signal { name: "bosun.audit", slots: &["kind", "detail"] };
pub const RETRY: Signal = Signal { name: "action.retry", slots: &["delay_seconds", "attempt"] };

/// The slots that every signal has besides its own. Stargraph's packs use both spellings.
pub const COMMON_SLOTS: [&str; 4] = ["step", "_step", "run_id", "_run_id"];

#[rustfmt::skip]
const ALL: &[Signal] = &[
    NODE_RUN, TOOL_CALL, EVIDENCE, ARTIFACT_WRITE, PAUSE, RESPOND, CANCEL, ERROR, TRANSITION, SPEND, BUDGET,
    VIOLATION, AUDIT, RETRY,
];

pub fn signals() -> impl Iterator<Item = &'static Signal> + Clone {
    ALL.iter()
}

/// Whether a fact tells of one step only, and so goes when that step ends.
pub fn is_passing(fact: &Fact) -> bool {
    fact.name != VIOLATION.name && signals().any(|signal| fact.name == signal.name)
}

impl Signal {
    /// Takes a value for each of its own slots. The run's id is empty, or no two runs would agree.
    pub fn at(&self, step: usize, values: impl IntoIterator<Item = Value>) -> Fact {
        let common = COMMON_SLOTS.into_iter().zip([step.into(), step.into(), "".into(), "".into()]);
        let slots = self.slots.iter().copied().zip(values).chain(common);
        Fact { name: self.name.into(), slots: Value::map(slots) }
    }
}
