use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::own_writes;
use super::{MOST, Survey};
use crate::catalog::Origin;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::graph::{Node, NodeId, Sink};
use crate::machine::Transition;
use crate::preview::explore::{Move, MoveId};
use crate::value::{FieldPath, Str};

/// A node's write to a place in the state.
#[derive(Clone)]
struct Write {
    node: NodeId,
    path: FieldPath,
    span: Span,
}

/// Finds two nodes that run in the same round and write the same place, so that one result is lost.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let rounds = survey
        .paths
        .moves
        .iter()
        .enumerate()
        .filter(|(id, step)| step.visits.len() > 1 && survey.paths.is_certain(*id));
    let clashes = rounds.flat_map(|(id, step)| clashes(survey, step).into_iter().map(move |pair| (id, pair)));
    let clashes = clashes.filter(|(_, [earlier, later])| seen.insert((earlier.node, later.node)));
    clashes.filter_map(|(id, pair)| finding(survey, id, pair)).take(MOST).collect()
}

fn clashes(survey: &Survey, step: &Move) -> Vec<[Write; 2]> {
    let (mut by_field, mut clashes) = (FxHashMap::<Str, Vec<Write>>::default(), Vec::new());
    for visit in step.visits.iter().filter(|visit| visit.transition != Transition::Fail) {
        for write in writes(visit.node, &survey.graph.nodes[visit.node]) {
            if survey.graph.state.may_hold(&write.path.field) {
                let earlier = by_field.entry(write.path.field.clone()).or_default();
                let rival = earlier.iter().find(|it| it.node != write.node && it.path.overlaps(&write.path));
                clashes.extend(rival.map(|rival| [rival.clone(), write.clone()]));
                earlier.push(write);
            }
        }
    }
    clashes
}

fn writes(id: NodeId, node: &Node) -> impl Iterator<Item = Write> {
    own_writes(node).map(move |port| Write {
        node: id,
        path: if let Sink::Step(Some(path)) = &node.sink {
            path.clone()
        } else {
            FieldPath::field(port.field.text.clone())
        },
        span: if port.origin == Origin::Written { port.field.span } else { node.id.span },
    })
}

fn finding(survey: &Survey, id: MoveId, [earlier, later]: [Write; 2]) -> Option<Diagnostic> {
    let (first, second) = (survey.name(earlier.node), survey.name(later.node));
    let message = format!(
        "`{first}` and `{second}` run side by side and both write `{}`, so the result of `{first}` is lost",
        later.path
    );
    let finding = Diagnostic::new(Code::WriteConflict, later.span, message)
        .with_help("give each a field of its own, or run one after the other")
        .with_related(earlier.span, "the other write");
    survey.through(id, later.node, finding)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{check, check_after_router};

    #[test]
    fn in_parallel_branches_but_not_in_a_race() {
        check(
            r#"
ir_version: 1.0.0
id: g
state_schema: {text: str, x: str, y: str, verdict: str}
nodes:
- {id: a, kind: template, config: {template: A, out: x}}
- {id: b, kind: template, config: {template: B, out: x}}
#                                                    ^ write-conflict: `a` and `b` run side by side and both write `x`, so the result of `a` is lost (path: b)
- {id: c, kind: template, config: {template: C, out: y}}
- {id: d, kind: template, config: {template: D, out: y}}
parallel: [{targets: [a, b], join: c}, {targets: [c, d], strategy: race}]
"#,
        );
    }

    #[test]
    fn arms_that_exclude_each_other_are_fine() {
        check_after_router("");
    }

    #[test]
    fn items_of_a_list_are_places_of_their_own() {
        check(
            r#"
name: w
state: {rows: [{}, {}]}
steps:
- {id: one, type: llm_call, prompt: Hi, output: 'rows[0].sku'}
- {id: two, type: llm_call, prompt: Hi, output: 'rows[1].sku'}
- {id: sum, type: llm_call, prompt: '{state.rows}', depends_on: [one, two]}
"#,
        );
    }
}
