use rustc_hash::FxHashSet;

use super::{MOST, Survey};
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::Precedence;
use crate::machine::Standing;
use crate::rules::Rank;

/// Finds two rules that send one case different ways, where only an order in the file picks between them.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let (rules, mut seen) = (&survey.graph.rules, FxHashSet::default());
    let contests =
        survey.paths.visits().filter(|(_, visit)| visit.rule.is_some() && visit.matching.len() > 1);
    let ties = contests.filter(|(id, _)| survey.paths.is_certain(*id)).filter_map(|(id, visit)| {
        let winner = *visit.matching.iter().max()?;
        let loser = visit.matching.iter().copied().filter(|other| is_a_tie(survey, winner, *other)).max()?;
        seen.insert((winner.rule.0.min(loser.rule.0), winner.rule.0.max(loser.rule.0)))
            .then_some((id, visit, winner, loser))
    });
    let findings = ties.filter_map(|(id, visit, winner, loser)| {
        let (won, lost) = (&rules[winner.rule.0].id, &rules[loser.rule.0].id);
        let order = if winner.rank == loser.rank {
            "it is declared first"
        } else {
            "it tests a field that is declared later"
        };
        let message = format!(
            "`{lost}` and `{won}` both match after `{}`, and `{won}` wins only because {order}",
            survey.name(visit.node)
        );
        let finding = Diagnostic::new(Code::AmbiguousRules, lost.span, message)
            .with_help("make their conditions exclude each other, or give one `(declare (salience 1))`");
        survey.through(id, visit.node, finding.with_related(won.span, "this one wins"))
    });
    findings.take(MOST).collect()
}

/// A rule on a field beats one on the node alone by design, and one that never wins is a `dead-rule`.
fn is_a_tie(survey: &Survey, winner: Standing, other: Standing) -> bool {
    let way = |standing: Standing| {
        let rule = &survey.graph.rules[standing.rule.0];
        match survey.target(standing.rule.0) {
            Some((_, node)) => Ok(node),
            None => Err(rule
                .route()
                .filter(|it| it.precedence() != Some(Precedence::Halt))
                .map(ToString::to_string)),
        }
    };
    (winner.precedence, winner.salience) == (other.precedence, other.salience)
        && (winner.rank == other.rank || matches!(other.rank, Rank::Field(_)))
        && survey.exploration.can_fire(other.rule.0)
        && way(winner) != way(other)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn where_field_order_decides_but_not_against_a_default() {
        check(
            r#"
ir_version: 1.0.0
id: g
state_schema: {text: str, x: str, y: str, verdict: str}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
rules:
- {id: by-x, when: {node: a, x: go}, then: [{kind: goto, target: b}]}
#      ^^^^ ambiguous-rules: `by-x` and `by-y` both match after `a`, and `by-y` wins only because it tests a field that is declared later (path: a)
- {id: by-y, when: {node: a, y: go}, then: [{kind: goto, target: c}]}
- {id: else, when: {node: a}, then: [{kind: goto, target: b}]}
- {id: end, when: {node: b}, then: [{kind: halt}]}
"#,
        );
    }
}
