use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::impossible_value::all_verdicts;
use super::{MOST, Survey};
use crate::catalog::KindId;
use crate::diagnostic::{Code, Diagnostic, listing};
use crate::graph::NodeId;
use crate::machine::Transition;
use crate::preview::explore::MoveId;
use crate::value::Str;

/// Finds a result for which a node has no route, where that is no way to go on.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let graph = survey.graph;
    let labels = std::cell::LazyCell::new(|| all_verdicts(graph));
    let nodes = survey.nodes().filter(|node| !survey.has_mistaken_rule(*node));
    let findings = nodes.filter_map(|node| match graph.nodes[node].kind.id {
        KindId::Router => without_default(survey, node),
        _ if survey.visits(node).any(|(_, it)| it.verdict.is_some() && it.falls_through()) => {
            into_another_branch(survey, node, &labels)
        }
        _ => None,
    });
    findings.take(MOST).collect()
}

fn into_another_branch(survey: &Survey, node: NodeId, labels: &IndexSet<Str>) -> Option<Diagnostic> {
    let routed = || survey.visits(node).filter_map(|(_, visit)| visit.rule.zip(visit.verdict.as_ref()));
    let (rule, owner) =
        routed().find(|(rule, _)| survey.target(*rule).is_some_and(|(_, to)| to == node + 1))?;
    let handled: FxHashSet<_> = routed().map(|(_, verdict)| verdict).collect();
    let strays = survey.certain_visits(node).filter(|(id, visit)| survey.falls_on(*id, visit)).filter_map(
        |(id, visit)| {
            Some((
                id,
                visit
                    .verdict
                    .as_ref()
                    .filter(|it| labels.contains(&it.to_text()) && !handled.contains(it))?,
            ))
        },
    );
    let (first, example) = strays.clone().next().filter(|_| survey.paths.is_exhaustive)?;
    let verdicts: IndexSet<_> = strays.map(|(_, verdict)| verdict).collect();
    let (name, next) = (survey.name(node), survey.name(node + 1));
    let message = format!(
        "`{name}` has no route for {}, which falls into `{next}`, the branch for `{owner}`",
        listing(verdicts, "or")
    );
    let anchors = survey.graph.rules[rule].when.anchors().unwrap_or_default();
    let span = anchors.iter().find(|anchor| anchor.text == name.text).unwrap_or(name).span;
    let mut finding = Diagnostic::new(Code::UnhandledValue, span, message)
        .with_help(format!("add a route for `{example}`, also if it is meant to go to `{next}`"));
    if let Some(label) =
        survey.graph.nodes[node].ports.verdicts.iter().find(|it| it.text == example.to_text())
    {
        finding = finding.with_related(label.span, format!("`{example}` comes from here"));
    }
    survey.through(first, node + 1, finding)
}

fn without_default(survey: &Survey, router: NodeId) -> Option<Diagnostic> {
    let (graph, name) = (survey.graph, survey.name(router));
    graph.nodes[router].config.member("default").is_none().then_some(())?;
    let fails_for_want_of_a_route = |id: &MoveId| {
        let example = survey.exploration.example(&survey.paths.way_through(*id));
        let step = example.and_then(|it| it.trace.steps.into_iter().find(|step| step.node == name.text));
        step.and_then(|step| step.note).is_some_and(|note| note.contains("`default`"))
    };
    let failures = survey.certain_visits(router).filter(|(_, visit)| visit.transition == Transition::Fail);
    let id = failures.map(|(id, _)| id).take(MOST).find(fails_for_want_of_a_route)?;
    let message = format!("`{name}` has no `default`, so the run fails when none of its conditions holds");
    let finding = Diagnostic::new(Code::UnhandledValue, name.span, message).with_help("add `default: STEP`");
    survey.through(id, router, finding)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn a_label_that_falls_into_another_branch() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {sort: {kind: classify, labels: [a, b, c, d]}, reply: {kind: echo}}
routes:
  sort: {a: reply, b: done}
# ^^^^ unhandled-value: `sort` has no route for `c` or `d`, which falls into `reply`, the branch for `a` (path: sort → reply)
"#,
        );
    }

    #[test]
    fn falling_on_to_a_node_of_no_other_branch_is_fine() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {draft: {kind: echo}, review: {kind: judge, rubric: Good, input: text}, send: {kind: echo}}
routes: {review: {fail: draft}}
"#,
        );
    }

    #[test]
    fn a_router_with_no_default() {
        check(
            r#"
name: w
steps:
- {id: ask, type: llm_call, prompt: Hi, output: size}
- id: route
#     ^^^^^ unhandled-value: `route` has no `default`, so the run fails when none of its conditions holds (path: ask → route)
  type: router
  depends_on: [ask]
  conditions:
  - {expression: "state.size == 'big'", target: long}
- {id: long, type: llm_call, prompt: Hi, depends_on: [route]}
"#,
        );
    }

    #[test]
    fn a_flag_needs_no_third_route() {
        check(
            r#"
name: w
state: {big: false}
steps:
- {id: route, type: router, conditions: [{expression: state.big == True, target: a}, {expression: state.big == False, target: b}]}
- {id: a, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: b, type: llm_call, prompt: Hi, depends_on: [route]}
"#,
        );
    }

    #[test]
    fn the_verdict_of_a_subgraph() {
        check(
            r#"
state: {text: str, verdict: str}
nodes: {review: {kind: subgraph, spec: review.yaml}, send: {kind: echo}}
routes: {review: {pass: send}}
#        ^^^^^^ unhandled-value: `review` has no route for `fail`, which falls into `send`, the branch for `pass` (path: review → send)
--- review.yaml
nodes: {judge: {kind: judge, rubric: Good, input: text}}
"#,
        );
    }
}
