use std::collections::BTreeMap;

use super::{MOST, Survey};
use crate::catalog::{Effect, KindId};
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::{Dialect, Layers, NodeId, RuleId};
use crate::preview::explore::Lead;

/// Finds a branch that runs although another was chosen.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    match survey.layers() {
        Some(layers) => {
            survey.nodes().flat_map(|node| unguarded_targets(survey, layers, node)).take(MOST).collect()
        }
        None => {
            let mut findings: Vec<_> =
                survey.nodes().flat_map(|node| open_ends(survey, node)).take(MOST).collect();
            // Several nodes may choose between the same branches.
            findings.sort_by_key(|finding| finding.span);
            findings.dedup_by_key(|finding| finding.span);
            findings
        }
    }
}

/// The branches of `fork` that lie one after the other, where the first has no end.
fn open_ends(survey: &Survey, fork: NodeId) -> Vec<Diagnostic> {
    let rules = survey.visits(fork).filter_map(|(_, visit)| visit.rule);
    let targets = rules.filter_map(|rule| Some((survey.target(rule)?.1, rule)));
    let branches = Vec::from_iter(BTreeMap::from_iter(targets.filter(|(target, _)| *target > fork)));
    branches.windows(2).filter_map(|pair| open_end(survey, fork, pair[0], pair[1])).collect()
}

fn open_end(
    survey: &Survey,
    fork: NodeId,
    (first, rule): (NodeId, RuleId),
    (sibling, other_rule): (NodeId, RuleId),
) -> Option<Diagnostic> {
    let (graph, paths, last) = (survey.graph, survey.paths, sibling - 1);
    if !survey.visits(last).any(|(id, visit)| survey.falls_on(id, visit))
        || survey.idle_rules(last).next().is_some()
        || is_a_detour(survey, first, sibling)
    {
        return None;
    }
    let way = survey.certain_visits(fork).filter(|(_, visit)| visit.rule == Some(rule)).take(MOST).find_map(
        |(id, _)| {
            let rest = paths.find(paths.moves[id].state()?, (), |(), step| match &step.visits[..] {
                _ if step.is_guess || step.visits.iter().any(|it| !(first..sibling).contains(&it.node)) => {
                    Lead::Nowhere
                }
                [visit] if visit.node == last && visit.falls_through() && !step.is_parallel => Lead::Goal,
                _ => Lead::On(()),
            });
            Some([paths.way_through(id), rest?].concat())
        },
    )?;
    let (name, next) = (survey.name(last), survey.name(sibling));
    let message = format!(
        "after `{name}` the run goes on into `{next}`, which is another branch of `{}`",
        survey.name(fork)
    );
    let help = match graph.dialect {
        Dialect::Authoring => format!("add the route `{name}: done`, or `{name}: {next}` if that is meant"),
        _ => format!("add a rule that halts or goes on when `{name}` has run"),
    };
    let finding = Diagnostic::new(Code::BranchFallthrough, name.span, message).with_help(help);
    survey.along(&way, sibling, finding.with_related(survey.target(other_rule)?.0.span, "the other branch"))
}

/// Whether the branch only prepares for its sibling: it asks leave, or writes what the sibling reads.
///
/// A `halt` node is left to `halt-continues`, and going on into one is as good as an end.
fn is_a_detour(survey: &Survey, first: NodeId, sibling: NodeId) -> bool {
    let (branch, sibling) = (&survey.graph.nodes[first..sibling], &survey.graph.nodes[sibling]);
    let feeds = |field: &str| branch.iter().any(|node| node.ports.writes_field(field));
    branch.last().is_some_and(|last| last.kind.effect == Effect::Person || last.kind.name == "halt")
        || sibling.kind.name == "halt"
        || sibling.ports.reads.iter().any(|port| feeds(&port.field))
}

/// A router only skips the steps that depend on it.
fn unguarded_targets(survey: &Survey, layers: &Layers, router: NodeId) -> Vec<Diagnostic> {
    if survey.graph.nodes[router].kind.id != KindId::Router {
        return Vec::new();
    }
    let mut targets: Vec<_> = survey.graph.rules_at(router).filter_map(|rule| survey.target(rule)).collect();
    targets
        .retain(|(_, step)| !layers.dependencies[*step].contains(&router) && !layers.descends(*step, router));
    targets.sort_by_key(|(_, step)| *step);
    targets.dedup_by_key(|(_, step)| *step);
    let findings = targets.into_iter().map(|(target, step)| {
        let is_too_early = step == router || layers.descends(router, step);
        let router = survey.name(router);
        let (fault, help) = match is_too_early {
            true => (
                "has run by then, and a workflow never goes back".to_owned(),
                "choose a step that depends on the router".to_owned(),
            ),
            false => (
                format!("does not depend on `{router}`, so it runs whatever that chooses"),
                format!("add `{router}` to the `depends_on` of `{target}`"),
            ),
        };
        let finding = Diagnostic::new(Code::BranchFallthrough, target.span, format!("`{target}` {fault}"))
            .with_help(help)
            .with_related(survey.name(step).span, "declared here");
        survey.at(step, finding)
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{check, check_after_router};

    #[test]
    fn at_the_last_node_of_the_branch() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes:
  sort: {kind: classify, labels: [a, b]}
  first: {kind: echo}
  second: {kind: echo}
# ^^^^^^ branch-fallthrough: after `second` the run goes on into `other`, which is another branch of `sort` (path: sort → first → second → other)
  other: {kind: echo}
routes: {sort: {a: first, b: other}}
"#,
        );
    }

    #[test]
    fn a_detour_that_feeds_its_sibling_is_fine() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes:
  sort: {kind: classify, labels: [long, short]}
  shorten: {kind: summarize}
  reply: {kind: reason, input: summary}
routes: {sort: {long: shorten, short: reply}}
"#,
        );
    }

    #[test]
    fn a_target_that_does_not_wait_for_its_router() {
        check_after_router(
            r#"
- id: again
  type: router
  depends_on: [ask]
  conditions: [{expression: state.size == 'none', target: ask}]
#                                                         ^^^ branch-fallthrough: `ask` has run by then, and a workflow never goes back (path: ask)
  default: log
#          ^^^ branch-fallthrough: `log` does not depend on `again`, so it runs whatever that chooses (path: ask → log)
- {id: log, type: llm_call, prompt: Hi, depends_on: [ask]}
"#,
        );
    }
}
