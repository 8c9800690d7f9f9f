use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::impossible_value::{each_test, is_verdict};
use super::{MOST, Survey};
use crate::diagnostic::{Code, Diagnostic, Name, Span, listing};
use crate::graph::{Graph, NodeId, Rule, RuleId};
use crate::machine::Transition;
use crate::rules::Condition;
use crate::rules::expression::{Expr, ExprKind, Expression};
use crate::value::{BaseType, FieldPath, Value};

/// Finds a rule that never matches, or never wins.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let dead = dead_rules(survey).filter(|(rule, _)| !survey.mistaken.contains(rule));
    dead.filter_map(|(rule, node)| explain(survey, rule, node)).take(MOST).collect()
}

/// The rules that never fire although they are tried, each with a node after which it is.
pub(super) fn dead_rules<'a>(survey: &'a Survey) -> impl Iterator<Item = (RuleId, NodeId)> + 'a {
    let Survey { graph, exploration, .. } = survey;
    let mut seen = FxHashSet::default();
    let nodes = survey.nodes().filter(|node| exploration.can_run(*node));
    let tried = nodes.flat_map(|node| graph.rules_at(node).map(move |rule| (rule, node)));
    tried.filter(move |(rule, node)| survey.is_dead(*rule, *node) && seen.insert(*rule))
}

fn explain(survey: &Survey, id: RuleId, node: NodeId) -> Option<Diagnostic> {
    let (graph, rule) = (survey.graph, &survey.graph.rules[id]);
    let subject = if rule.is_generated { "this route".to_owned() } else { format!("the rule `{}`", rule.id) };
    let finding =
        |span: Span, fault: &str| Diagnostic::new(Code::DeadRule, span, format!("{subject} {fault}"));
    if let Some((culprit, cause)) =
        failure(survey, node).as_ref().and_then(|why| why.split_once("evaluated: "))
    {
        // The rules after one that fails are dead for the same cause.
        let finding = finding(test_span(rule), &format!("cannot be evaluated: {cause}"));
        return culprit.contains(&format!("`{}`", rule.id)).then(|| survey.at(node, finding));
    }
    let mut matches =
        survey.paths.visits().filter(|(_, visit)| visit.matching.iter().any(|it| it.rule.0 == id)).peekable();
    Some(match (matches.peek().map(|(_, visit)| *visit), plain_cause(survey, rule, node)) {
        (Some(visit), _) if let Some(first) = visit.rule => {
            let winners: BTreeSet<_> = matches.filter_map(|(_, visit)| visit.rule).collect();
            let winners = listing(winners.iter().map(|winner| &graph.rules[*winner].id), "or");
            let finding = finding(rule.id.span, &format!("never wins: whenever it matches, {winners} does"))
                .with_help("remove it, or narrow the rule that wins; `simulate --explain` tells why it does");
            survey.at(visit.node, finding.with_related(graph.rules[first].id.span, "this one wins"))
        }
        (Some(_), _) => finding(rule.id.span, "never routes: a parallel branch always goes on to its join")
            .with_help("move it to the join"),
        (None, Some((span, help))) => finding(span, "never matches").with_help(help),
        (None, None) if rule.is_ordered && rule.when.tests_only_the_node() => {
            finding(test_span(rule), "is never taken: an earlier one always is")
                .with_help("narrow the tests before it, or remove it")
        }
        (None, None) if rule.is_ordered && graph.rules_at(node).next() != Some(id) => {
            finding(test_span(rule), "is never taken: it cannot hold where no earlier one does")
                .with_help("put the narrower test first, and check its parts against each other")
        }
        (None, None) => finding(test_span(rule), "never matches, whatever the inputs and results")
            .with_help("check its tests against each other, and against the path that leads here"),
    })
}

/// Why `node` fails, if it does so whenever it is reached.
fn failure(survey: &Survey, node: NodeId) -> Option<String> {
    survey.visits(node).all(|(_, visit)| visit.transition == Transition::Fail).then_some(())?;
    let steps = survey.exploration.example_of_node(node)?.trace.steps;
    steps.into_iter().find(|step| step.node == survey.name(node).text)?.note
}

/// The part of the condition that says more than which node ran.
fn test_span(rule: &Rule) -> Span {
    let mut spans = Vec::new();
    for part in rule.when.conjuncts().iter().filter(|part| !part.tests_only_the_node() && !rule.is_generated)
    {
        part.walk(&mut |condition| match condition {
            Condition::Pattern(pattern) => spans.push(pattern.span),
            Condition::Not(_, span) => spans.push(*span),
            Condition::Test(term) => spans.push(term.span),
            Condition::Expression(expression) => spans.push(expression.span(&expression.root)),
            _ => {}
        });
    }
    spans.into_iter().reduce(Span::cover).unwrap_or(rule.id.span)
}

/// The mistakes that are common enough to be named.
fn plain_cause(survey: &Survey, rule: &Rule, node: NodeId) -> Option<(Span, String)> {
    let mut cause = None;
    rule.when.walk(&mut |condition| match condition {
        Condition::Pattern(pattern) if pattern.fact.text == "initial-fact" => {
            cause = Some((
                pattern.span,
                "there is no `initial-fact`; name a node, as in `{node: NODE}`".to_owned(),
            ));
        }
        Condition::Expression(expression) => {
            expression.root.walk(&mut |expr| cause = cause.take().or_else(|| wrong_case(expression, expr)))
        }
        _ => {}
    });
    each_test(survey.graph, &rule.when, &mut |path, wanted| {
        let help = || {
            misspelt_value(survey.graph, path, &wanted).or_else(|| other_verdict(survey, node, path, &wanted))
        };
        cause = cause.take().or_else(|| Some((wanted.span, help()?)));
    });
    cause
}

/// `(urgent (value "true"))`, or `total: "> 5"`. A pattern compares with the value as Python prints it.
fn misspelt_value(graph: &Graph, path: &FieldPath, wanted: &Name) -> Option<String> {
    let ty = graph.state.type_of(&path.field);
    (path.hops.is_empty() && (ty.is_number() || ty.base == BaseType::Bool)).then_some(())?;
    match ty.parse(wanted).map(|value| value.to_text()) {
        Some(printed) => (printed != wanted.text).then(|| format!("rules see this {ty} as `{printed}`")),
        None => Some(format!("`{path}` holds {ty}, and this asks for the very text `{wanted}`")),
    }
}

/// A route at a node that only passes an earlier verdict on.
fn other_verdict(survey: &Survey, node: NodeId, path: &FieldPath, wanted: &Name) -> Option<String> {
    let seen = survey.verdicts_at(node).filter(|seen| is_verdict(path) && !seen.contains(&wanted.text))?;
    Some(format!("after `{}` the verdict can only be {}", survey.name(node), listing(seen, "or")))
}

/// `text.lower() == 'Major'`
fn wrong_case(expression: &Expression, comparison: &Expr) -> Option<(Span, String)> {
    matches!(comparison.kind, ExprKind::Compare(..) | ExprKind::Method("startswith" | "endswith", _))
        .then_some(())?;
    let (mut method, mut texts) = (None, Vec::new());
    comparison.walk(&mut |part| match &part.kind {
        ExprKind::Method(name @ ("lower" | "casefold" | "upper"), _) => method = method.or(Some(*name)),
        ExprKind::Literal(Value::Text(text)) => texts.push((part, text)),
        _ => {}
    });
    let method = method?;
    texts.into_iter().find_map(|(part, text)| {
        let recased = if method == "upper" { text.to_uppercase() } else { text.to_lowercase() };
        (recased != *text)
            .then(|| (expression.span(part), format!("`{method}()` never gives '{text}'; write '{recased}'")))
    })
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{check, check_after_router};

    #[test]
    fn one_that_never_matches_or_never_wins() {
        check(
            r#"
ir_version: 1.0.0
id: g
state_schema: {text: str, x: str, y: str, verdict: str}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
rules:
- {id: start, when: (initial-fact), then: [{kind: goto, target: b}]}
#                   ^^^^^^^^^^^^^^ dead-rule: the rule `start` never matches
- {id: both, when: '(node-id (id a)) (x (value "1")) (x (value "2"))', then: [{kind: halt}]}
#                                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ dead-rule: the rule `both` never matches, whatever the inputs and results
- {id: stop, when: {node: c}, then: [{kind: halt}]}
- {id: back, when: {node: c, x: again}, then: [{kind: goto, target: a}]}
#      ^^^^ dead-rule: the rule `back` never wins: whenever it matches, `stop` does (path: a → b → c)
"#,
        );
    }

    #[test]
    fn one_that_the_path_rules_out() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {sort: {kind: classify, labels: [a, b]}, next: {kind: echo}}
routes:
  sort: {b: done}
  next: {b: sort}
#        ^ dead-rule: this route never matches
"#,
        );
    }

    #[test]
    fn a_score_is_at_most_one() {
        check(
            r#"
state: {text: str, score: str}
nodes: {review: {kind: judge, rubric: Good, input: text}}
routes:
  review: [{if: score >= 8, to: done}]
#               ^^^^^^^^^^ dead-rule: this route never matches, whatever the inputs and results
"#,
        );
    }

    #[test]
    fn capitals_after_lower() {
        check_after_router(
            r#"
- {id: again, type: router, depends_on: [ask], conditions: [{expression: state.size.lower() == 'Big', target: a}], default: b}
#                                                                                              ^^^^^ dead-rule: this route never matches
- {id: a, type: llm_call, prompt: Hi, depends_on: [again]}
- {id: b, type: llm_call, prompt: Hi, depends_on: [again]}
"#,
        );
    }

    #[test]
    fn a_default_after_all_cases_is_fine() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {sort: {kind: classify, labels: [a, b]}}
routes: {sort: [{if: verdict == 'a', to: done}, {if: verdict == 'b', to: sort}, {to: done}]}
"#,
        );
    }

    #[test]
    fn a_flag_in_small_letters_and_not_the_branch_that_it_leaves_open() {
        check(
            r#"
ir_version: 1.0.0
id: g
state_schema: {x: str, vip: bool}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
rules:
- {id: left, when: {node: a, x: left}, then: [{kind: goto, target: b}]}
- {id: right, when: {node: a}, then: [{kind: goto, target: c}]}
- {id: end, when: '(node-id (id b)) (vip (value "true"))', then: [{kind: halt}]}
#                                                ^^^^ dead-rule: the rule `end` never matches
"#,
        );
    }
}
