//! The state and the asserted facts, with the checks on every change to them.

use super::{Machine, Output, Step};
use crate::catalog::Origin;
use crate::graph::{Graph, Node, Sink};
use crate::limits;
use crate::rules::{Fact, Facts};
use crate::value::{FieldPath, Hop, Map, STEPS, Value};

#[derive(Clone)]
pub(super) struct Memory {
    pub(super) state: Map,
    pub(super) facts: Facts,
    /// Kept up to date, so that a step costs what it writes and not what the state holds.
    bytes: usize,
}

impl Machine<'_> {
    /// Changes the state and the facts from outside, as a fork does, and gives the changes as a step.
    pub fn overwrite(
        &mut self,
        fields: &Map,
        retracted: Vec<Fact>,
        asserted: &[Fact],
    ) -> Result<Step, String> {
        let mut step = Step::default();
        for (name, value) in fields {
            self.memory.write(FieldPath::field(name.clone()), value.clone(), &mut step)?;
        }
        retracted.into_iter().for_each(|fact| self.memory.retract(fact, &mut step));
        asserted.iter().try_for_each(|fact| self.memory.assert(fact.clone(), &mut step))?;
        Ok(step)
    }
}

impl Memory {
    pub(super) fn new(state: Map) -> Self {
        let bytes = state.values().map(size).sum();
        Self { state, facts: Facts::default(), bytes }
    }

    pub(super) fn check_size(&self) -> Result<(), String> {
        check_size(self.bytes)
    }

    /// Merges the output of `node`. If one write is refused, none is made.
    pub(super) fn absorb(
        &mut self,
        graph: &Graph,
        node: &Node,
        output: Output,
        step: &mut Step,
    ) -> Result<(), String> {
        (step.tools, step.is_assumed) = (output.tools, output.is_assumed);
        match &node.sink {
            Sink::Fields => self.write_fields(graph, node, &output.value, step)?,
            Sink::Step(path) => self.write_record(node, path.as_ref(), output.value, "success", step)?,
        }
        output.facts.into_iter().try_for_each(|fact| self.assert(fact, step))
    }

    pub(super) fn write_fields(
        &mut self,
        graph: &Graph,
        node: &Node,
        fields: &Value,
        step: &mut Step,
    ) -> Result<(), String> {
        let mut kept = Vec::new();
        for (name, value) in fields.as_map().into_iter().flatten() {
            let ty = graph.state.type_of(name);
            if !graph.state.may_hold(name) && !self.state.contains_key(name) {
                // What a kind gives unasked may be dropped; what the author named may not.
                if node
                    .ports
                    .writes
                    .iter()
                    .any(|port| port.origin == Origin::Written && port.field.text == *name)
                {
                    return Err(format!("the state has no field `{name}`"));
                }
            } else if ty.admits(value) {
                kept.push((name, value));
            } else {
                return Err(format!("`{name}` holds {ty}, so it cannot take {}", value.brief()));
            }
        }
        kept.into_iter()
            .try_for_each(|(name, value)| self.write(FieldPath::field(name.clone()), value.clone(), step))
    }

    /// Writes a step's result to its output path and to `steps.ID`.
    pub(super) fn write_record(
        &mut self,
        node: &Node,
        path: Option<&FieldPath>,
        value: Value,
        status: &str,
        step: &mut Step,
    ) -> Result<(), String> {
        if let Some(path) = path {
            self.write(path.clone(), value.clone(), step)?;
        }
        let record = FieldPath { field: STEPS.into(), hops: vec![Hop::Key(node.id.text.clone())] };
        self.write(record, Value::map([("output", value), ("status", status.into())]), step)
    }

    fn write(&mut self, path: FieldPath, value: Value, step: &mut Step) -> Result<(), String> {
        let old = path.get(&self.state);
        // Mappings that are equal may still print in another order.
        if old.is_some_and(|old| *old == value && !matches!(old, Value::Map(_) | Value::List(_))) {
            return Ok(());
        }
        let bytes = self.bytes.saturating_sub(old.map_or(0, size)) + size(&value);
        check_size(bytes)?;
        path.set(&mut self.state, value.clone())?;
        self.bytes = bytes;
        step.writes.push((path, value));
        Ok(())
    }

    pub(super) fn assert(&mut self, fact: Fact, step: &mut Step) -> Result<(), String> {
        if !self.facts.contains(&fact) {
            self.bytes += size(&fact.slots);
            self.check_size()?;
            self.facts.insert(fact.clone());
            step.asserted.push(fact);
        }
        Ok(())
    }

    pub(super) fn retract(&mut self, fact: Fact, step: &mut Step) {
        self.facts.remove(&fact);
        self.bytes = self.bytes.saturating_sub(size(&fact.slots));
        match step.asserted.iter().position(|asserted| *asserted == fact) {
            Some(at) => _ = step.asserted.remove(at),
            None => step.retracted.push(fact),
        }
    }
}

fn size(value: &Value) -> usize {
    value.size().unwrap_or(limits::STATE_BYTES + 1)
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes <= limits::STATE_BYTES {
        return Ok(());
    }
    Err(format!(
        "the state would be larger than {} MiB, or nested more than {} levels deep",
        limits::STATE_BYTES >> 20,
        limits::NESTING
    ))
}
