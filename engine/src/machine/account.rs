//! Why each rule did or did not act. Worked out only when asked for.

use serde::Serialize;

use super::{Machine, Standing};
use crate::diagnostic::Span;
use crate::graph::{NodeId, Precedence, RuleId};
use crate::rules::Rank;
use crate::value::Str;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Judgement {
    pub rule: Str,
    pub ruling: Ruling,
    pub reason: String,
    /// The comparison that failed.
    #[serde(skip)]
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Won,
    /// It matched, and only asserts or retracts.
    Acted,
    /// It matched, but did not route.
    Lost,
    Unmatched,
    /// An earlier `if` held.
    Untried,
}

impl Machine<'_> {
    pub(super) fn account(
        &self,
        node: NodeId,
        matching: &[Standing],
        winner: Option<Standing>,
    ) -> Vec<Judgement> {
        let name = |rule: RuleId| &self.graph.rules[rule].id;
        let settled_by = matching.iter().map(|it| it.rule.0).find(|rule| self.graph.rules[*rule].is_ordered);
        let runner_up =
            matching.iter().copied().filter(|it| it.precedence.is_some() && Some(*it) != winner).max();
        let judge = |id: RuleId| {
            let (rule, mut span) = (&self.graph.rules[id], None);
            let standing = matching.binary_search_by_key(&id, |it| it.rule.0).ok().map(|at| matching[at]);
            let (ruling, reason) = match (standing, winner) {
                (Some(it), _) if it.precedence.is_none() => {
                    (Ruling::Acted, "it matches, and does not route".into())
                }
                (Some(it), Some(winner)) if it == winner => match runner_up {
                    Some(other) => {
                        (Ruling::Won, format!("it beats `{}`: {}", name(other.rule.0), self.edge(it, other)))
                    }
                    None if rule.is_ordered => (Ruling::Won, "it is the first that holds".into()),
                    None => (Ruling::Won, "it is the only route that matches".into()),
                },
                (Some(it), Some(winner)) => {
                    (Ruling::Lost, format!("`{}` wins: {}", name(winner.rule.0), self.edge(winner, it)))
                }
                (Some(_), None) => (Ruling::Lost, "a parallel branch always goes on to its join".into()),
                (None, _)
                    if let Some(earlier) = settled_by.filter(|earlier| rule.is_ordered && *earlier < id) =>
                {
                    (Ruling::Untried, format!("`{}` holds before it", name(earlier)))
                }
                (None, _) => {
                    let mismatch = self.with_scope(node, |scope| rule.when.mismatch(scope));
                    span = mismatch.as_ref().map(|mismatch| mismatch.span);
                    (Ruling::Unmatched, mismatch.map(|mismatch| mismatch.reason).unwrap_or_default())
                }
            };
            Judgement { rule: rule.id.text.clone(), ruling, reason, span }
        };
        self.graph.rules_at(node).map(judge).collect()
    }

    /// The first criterion by which `winner` beats `loser`.
    fn edge(&self, winner: Standing, loser: Standing) -> String {
        let kind = |standing: Standing| match standing.precedence {
            Some(Precedence::Interrupt) => "an interrupt",
            Some(Precedence::Halt) => "a halt",
            Some(Precedence::Goto) => "a goto or retry",
            _ => "a parallel",
        };
        let fact = |rank: Rank| match (rank, self.graph.state.mirrors().field_at(rank)) {
            (_, Some(field)) => format!("`{field}`"),
            (Rank::Field(_), None) => "an undeclared field".to_owned(),
            (Rank::Node, _) => "the node".to_owned(),
            (Rank::Asserted, _) => "an asserted fact".to_owned(),
            (Rank::NoFact, _) => "no fact".to_owned(),
        };
        if winner.precedence != loser.precedence {
            format!("{} comes before {}", kind(winner), kind(loser))
        } else if winner.salience != loser.salience {
            format!("salience {} is above {}", winner.salience, loser.salience)
        } else if winner.rank != loser.rank {
            format!("it needs {}, a later fact than {}", fact(winner.rank), fact(loser.rank))
        } else {
            "it is declared first".to_owned()
        }
    }
}
