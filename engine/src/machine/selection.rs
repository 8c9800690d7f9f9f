//! Which of the rules at a node act.

use std::cmp::Reverse;

use super::{Machine, Step};
use crate::graph::{NodeId, Precedence, RuleId};
use crate::rules::Rank;

/// What decides between matching rules, strongest criterion first. The greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    /// `None` for a rule that does not route.
    pub precedence: Option<Precedence>,
    pub salience: i32,
    pub rank: Rank,
    pub rule: Reverse<RuleId>,
}

impl Machine<'_> {
    /// The rules that match after `node` in the present state, in declared order.
    pub fn matching(&self, node: NodeId) -> Result<Vec<Standing>, String> {
        self.with_scope(node, |scope| {
            let (mut matching, mut is_order_settled) = (Vec::new(), false);
            for id in self.graph.rules_at(node) {
                let rule = &self.graph.rules[id];
                if rule.is_ordered && is_order_settled {
                    continue;
                }
                let rank = match (self.supposition.as_ref().and_then(|it| it.guess(id)), &rule.fault) {
                    // As strong as it can be: to match and lose routes like not matching.
                    (Some(matches), _) => Ok(matches.then_some(Rank::Field(usize::MAX))),
                    (None, Some(fault)) => Err(fault.to_string()),
                    (None, None) => rule.when.evaluate(scope),
                };
                if let Some(rank) =
                    rank.map_err(|why| format!("the rule `{}` cannot be evaluated: {why}", rule.id))?
                {
                    is_order_settled |= rule.is_ordered;
                    matching.push(Standing {
                        precedence: rule.precedence(),
                        salience: rule.salience,
                        rank,
                        rule: Reverse(id),
                    });
                }
            }
            Ok(matching)
        })
    }

    /// The matching rules and the one that routes, which is noted in `step`.
    pub(super) fn select(
        &self,
        node: NodeId,
        may_route: bool,
        step: &mut Step,
    ) -> Result<(Vec<Standing>, Option<RuleId>), String> {
        let matching = self.matching(node)?;
        let winner = matching.iter().copied().max().filter(|best| may_route && best.precedence.is_some());
        if self.controls.explain {
            step.account = self.account(node, &matching, winner);
        }
        if self.supposition.is_some() {
            step.matching.clone_from(&matching);
        }
        let winner = winner.map(|standing| standing.rule.0);
        step.rule = winner.map(|rule| self.graph.rules[rule].id.text.clone());
        Ok((matching, winner))
    }
}
