use std::collections::BTreeSet;

use super::{MOST, Survey};
use crate::diagnostic::{Code, Diagnostic, Span, listing};
use crate::graph::{NodeId, Rule, RuleId};
use crate::machine::Transition;
use crate::rules::Condition;
use crate::rules::expression::{Expr, ExprKind, Expression};
use crate::value::Value;

/// Finds a rule that never matches, or never wins.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let dead = dead_rules(survey).filter(|(rule, _)| !survey.mistaken.contains(rule));
    dead.filter_map(|(rule, node)| explain(survey, rule, node)).take(MOST).collect()
}

/// The rules that never fire although they are tried, each with a node after which it is.
pub(super) fn dead_rules<'a>(survey: &'a Survey) -> impl Iterator<Item = (RuleId, NodeId)> + 'a {
    let Survey { graph, exploration, .. } = survey;
    let mut seen = rustc_hash::FxHashSet::default();
    let nodes = survey.nodes().filter(|node| exploration.can_run(*node));
    let tried = nodes.flat_map(|node| graph.rules_at(node).map(move |rule| (rule, node)));
    tried.filter(move |(rule, node)| {
        !exploration.can_fire(*rule) && seen.insert(*rule) && !is_a_safety_net(survey, *rule, *node)
    })
}

/// A default after cases that cover everything is good practice.
fn is_a_safety_net(survey: &Survey, rule: RuleId, node: NodeId) -> bool {
    let rules = &survey.graph.rules;
    let is_case = |id: &RuleId| survey.exploration.can_fire(*id) && !rules[*id].when.tests_only_the_node();
    rules[rule].when.tests_only_the_node()
        && rules[rule].precedence().is_some()
        && survey.graph.rules_at(node).filter(is_case).count() > 1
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
    Some(match (matches.peek().map(|(_, visit)| *visit), plain_cause(rule)) {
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
        (None, None) if rule.is_ordered && graph.rules_at(node).next() != Some(id) => {
            finding(test_span(rule), "is never taken: it never holds unless an earlier one does")
                .with_help("put the narrower test first, or remove this one")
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
fn plain_cause(rule: &Rule) -> Option<(Span, String)> {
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
    cause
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
    use crate::check::testing::check;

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
#        ^ dead-rule: this route never matches, whatever the inputs and results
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
        check(
            r#"
name: w
steps:
- {id: ask, type: llm_call, prompt: Hi, output: size}
- id: route
  type: router
  depends_on: [ask]
  conditions:
  - {expression: "state.size.lower() == 'Big'", target: long}
#                                       ^^^^^ dead-rule: this route never matches
  default: short
- {id: long, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: short, type: llm_call, prompt: Hi, depends_on: [route]}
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
}
