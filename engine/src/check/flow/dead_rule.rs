use super::{MOST, Survey};
use crate::diagnostic::{Code, Diagnostic, Span};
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
    let loses_to = |winner: RuleId| {
        let winner = &graph.rules[winner];
        let name = if winner.is_generated { "an earlier one".to_owned() } else { format!("`{}`", winner.id) };
        finding(rule.id.span, &format!("never wins: whenever it matches, {name} or another rule goes first"))
            .with_related(winner.id.span, "this one wins")
    };
    if let Some(why) = failure(survey, node) {
        let is_culprit = why.contains(&format!("`{}`", rule.id));
        let cause = why.split_once("evaluated: ").map(|(_, cause)| cause).filter(|_| is_culprit);
        if cause.is_some() || why.contains("evaluated: ") {
            return Some(
                survey.at(node, finding(test_span(rule), &format!("cannot be evaluated: {}", cause?))),
            );
        }
    }
    let matched = survey.paths.visits().find(|(_, visit)| visit.matching.iter().any(|it| it.rule.0 == id));
    Some(match (matched, plain_cause(rule)) {
        (Some((_, visit)), _) if let Some(winner) = visit.rule => survey.at(
            visit.node,
            loses_to(winner).with_help(
                "remove it, or narrow the rule that wins; `simulate --explain` tells why that one does",
            ),
        ),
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
