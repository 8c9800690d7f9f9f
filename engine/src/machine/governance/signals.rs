//! What packs are told about a step.

use std::fmt::Display;

use super::Watch;
use crate::catalog::{Effect, KindId, Reach, find_tool};
use crate::graph::{Node, NodeId};
use crate::machine::{Machine, Step, Transition};
use crate::rules::Fact;
use crate::rules::vocabulary::{
    ARTIFACT_WRITE, BUDGET, CANCEL, ERROR, EVIDENCE, NODE_RUN, PAUSE, RESPOND, SPEND, TOOL_CALL, TRANSITION,
};
use crate::value::Value;

impl Machine<'_> {
    pub(super) fn work_signals(&self, watch: &Watch, id: NodeId, step: &Step) -> Vec<Fact> {
        let (now, node) = (self.steps, &self.graph.nodes[id]);
        let mut facts =
            vec![NODE_RUN.at(now, [step.node.clone().into(), node.kind_name.text.clone().into()])];

        let inner = watch.inner_tools.iter().filter(|(node, _)| *node == id).flat_map(|(_, tools)| tools);
        let tools = step.tools.iter().chain(inner).map(|tool| tool.split('@').next());
        facts.extend(tools.map(|name| TOOL_CALL.at(now, [name.into()])));

        facts.extend(evidence(now, watch.inputs.iter().filter(|_| now == 0)));
        facts.extend(evidence(now, step.writes.iter().map(|(path, value)| (path, value))));
        let artifacts = step.writes.iter().filter(|_| node.kind.id == KindId::WriteArtifact);
        let ids = artifacts.map(|(_, written)| written.get("artifact_id").unwrap_or(written).to_text());
        facts.extend(ids.map(|id| ARTIFACT_WRITE.at(now, [id.into()])));

        let (tokens, cost) = (Value::from(watch.spent.tokens as usize), Value::from(watch.spent.cost_usd));
        for mount in &self.graph.packs.mounts {
            for (kind, key, spent) in [("tokens", "tokens", &tokens), ("cost", "cost_usd", &cost)] {
                let allowed = mount.budget.get(key).cloned();
                facts.extend(allowed.map(|allowed| BUDGET.at(now, [kind.into(), allowed, spent.clone()])));
            }
        }
        facts.push(SPEND.at(now, [tokens, cost]));
        facts
    }

    pub(super) fn exit_signals(&self, watch: &Watch, id: NodeId, step: &Step) -> Vec<Fact> {
        let (now, node) = (self.steps, &self.graph.nodes[id]);
        let reason = Value::from(step.note.as_deref().unwrap_or_default());
        let transition = |to: &str| {
            let (kind, rule) = (step.transition.to_string(), step.rule.as_deref().unwrap_or_default());
            TRANSITION.at(now, [kind.as_str(), step.node.as_str(), to, rule].map(Value::from))
        };
        let mut facts: Vec<_> = step.to.iter().map(|to| transition(to)).collect();
        facts.extend(step.to.is_empty().then(|| transition("")));

        let rule = step.rule.as_ref().and_then(|rule| self.graph.rule_id(rule));
        if node.kind.effect == Effect::Person
            || rule.is_some_and(|it| self.graph.rules[it].interrupt().is_some())
        {
            let is_answered = !matches!(step.transition, Transition::Interrupt | Transition::Fail);
            facts.push(PAUSE.at(now, ["interrupt".into()]));
            facts.extend(is_answered.then(|| RESPOND.at(now, ["person".into()])));
        }
        match step.transition {
            Transition::Cancel => facts.push(CANCEL.at(now, [reason])),
            Transition::Fail => {
                let is_recoverable = watch.failures > 0 && self.is_safe_to_repeat(node);
                facts.push(ERROR.at(now, [reason, is_recoverable.into(), watch.failures.max(1).into()]));
            }
            _ => {}
        }
        facts
    }

    /// Whether the node might do better another time, and changes nothing outside the run.
    fn is_safe_to_repeat(&self, node: &Node) -> bool {
        let tools = node.ports.tools.iter().map(|name| find_tool(self.graph.dialect.family(), name));
        let mut reaches = tools.map(|tool| tool.map(|tool| tool.reach));
        node.fault.is_none()
            && match node.kind.effect {
                Effect::Model => reaches.all(|reach| matches!(reach, Some(Reach::None | Reach::Reads))),
                Effect::Tool => reaches.all(|reach| reach == Some(Reach::Reads)),
                _ => false,
            }
    }
}

pub(super) fn evidence<'a>(
    step: usize,
    fields: impl IntoIterator<Item = (impl Display, &'a Value)>,
) -> impl Iterator<Item = Fact> {
    let filled = fields.into_iter().filter(|(_, value)| value.is_truthy());
    filled.map(move |(field, value)| EVIDENCE.at(step, [field.to_string().into(), value.to_text().into()]))
}
