//! Whether the nodes of a round succeed, and what the machine is told of that.

use super::Play;
use crate::catalog::KindId;
use crate::graph::{NodeId, Strategy};
use crate::machine::{Outcome, Output, Position};
use crate::preview::assume::with_tool_facts;
use crate::preview::explore::model::Plan;
use crate::preview::explore::paths::{Giver, Note};
use crate::preview::explore::values::Variable;
use crate::preview::{ERROR_KEY, TIMEOUT_KEY, assumed_output};
use crate::rules::{TOOL_CALL_FACT, TOOL_RESULT_FACT};
use crate::value::Value;

/// How a node's work ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fortune {
    Succeeds,
    Fails,
    TimesOut,
    /// Others won the race.
    Abandoned,
}

impl Play<'_, '_, '_> {
    pub(super) fn fortunes(&mut self, position: &Position) -> Vec<(NodeId, Fortune)> {
        let (plan, nodes) = (&self.model.plans[0], &position.nodes);
        let mut needed = if let Strategy::First(count) = position.strategy() { count } else { nodes.len() };
        let fortunes = nodes.iter().enumerate().map(|(index, &node)| {
            self.choices.focus(index);
            let may_fail = plan.results[node].may_fail || self.extent.fallible.contains(&node);
            // To a preview, losing a race is failing, so that the next branch wins.
            let may_lose = matches!(position.strategy(), Strategy::First(_)) && nodes.len() - index > needed;
            let may_time_out = nodes.len() == 1 && plan.graph.nodes[node].timeout_target().is_some();
            let (fortune, fixture) = match () {
                () if needed == 0 => (Fortune::Abandoned, None),
                () if (may_fail || may_lose) && self.choices.maybe() => {
                    (Fortune::Fails, Some(Value::map([(ERROR_KEY, "it failed".into())])))
                }
                () if may_time_out && self.choices.maybe() => (Fortune::TimesOut, Some(timeout())),
                () => (Fortune::Succeeds, None),
            };
            needed -= usize::from(fortune == Fortune::Succeeds);
            self.notes.extend(fixture.map(|it| Note::Fixture(Giver { node, is_question: false }, it)));
            (node, fortune)
        });
        fortunes.collect()
    }

    /// The values that a node gives are in the supposed state already, so its output is empty.
    pub(super) fn outcome(&self, plan: &Plan, node: NodeId, fortune: Fortune) -> Option<Outcome> {
        let node = &plan.graph.nodes[node];
        let is_read = |fact: &str| self.model.variables.find(&Variable::Facts(fact.into())).is_some();
        Some(match fortune {
            Fortune::Abandoned => return None,
            Fortune::Fails => Err(String::new().into()),
            Fortune::TimesOut => {
                Ok(Output { jump: node.timeout_target().map(|it| it.text), ..Output::default() })
            }
            Fortune::Succeeds
                if node.kind.id == KindId::Tool && (is_read(TOOL_CALL_FACT) || is_read(TOOL_RESULT_FACT)) =>
            {
                let facts = with_tool_facts(node, assumed_output(plan.graph, node).value).facts;
                Ok(Output { facts, ..Output::default() })
            }
            Fortune::Succeeds => Ok(Output::default()),
        })
    }
}

pub(super) fn timeout() -> Value {
    Value::map([(TIMEOUT_KEY, true.into())])
}
