use std::cell::LazyCell;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Survey;
use crate::catalog::{KindId, VERDICT};
use crate::diagnostic::{Code, Diagnostic, Name, Span, closest, listing};
use crate::graph::{Action, Dialect, Flow, Graph, Layers, NodeId, Rule, RuleId, Sink};
use crate::preview::explore::{STEPS, path_of};
use crate::rules::expression::{CmpOp, Expr, ExprKind, Expression};
use crate::rules::{Condition, Constraint, Pattern, STATE_FACT};
use crate::value::{FieldPath, Hop, Str, Value};

/// Finds a test for a value that is not among the few which the node just before it can give.
///
/// `problems` are the findings in the text. A node or a rule with an error in it may not be as it is meant.
pub(super) fn at_givers(graph: &Graph, problems: &[Diagnostic]) -> Vec<(RuleId, Diagnostic)> {
    let is_sound = |span: Span| !problems.iter().any(|it| it.is_error() && span.contains(it.span));
    let writers = LazyCell::new(|| writers(graph));
    let (mut values_of, mut found) = (FxHashMap::default(), Vec::new());
    for (id, rule) in graph.rules.iter().enumerate() {
        each_test(graph, &rule.when, &mut |path, wanted| {
            let givers = match &graph.flow {
                Flow::Rules { .. } => deciding_nodes(graph, rule, path),
                Flow::Layers(layers) => {
                    deciding_step(graph, layers, &writers, rule, path).map(|step| vec![step])
                }
            };
            let Some(givers) = givers else { return };
            let given: &IndexSet<Str> = values_of
                .entry(givers.clone())
                .or_insert_with(|| givers.iter().flat_map(|node| values(graph, *node)).collect());
            if !is_among(&wanted, given)
                && is_sound(rule.span)
                && givers.iter().all(|it| is_sound(graph.nodes[*it].span))
            {
                let names = listing(givers.iter().map(|node| &graph.nodes[*node].id), "or");
                found.push((id, finding(graph, &format!("{names} never gives `{wanted}`"), given, &wanted)));
            }
        });
    }
    found
}

/// Finds such a test after a subgraph, or after a node that leaves an earlier verdict as it is.
pub(super) fn further_on(survey: &Survey) -> Vec<(RuleId, Diagnostic)> {
    let findings = suspects(survey.graph).into_iter().filter_map(|(rule, node, wanted)| {
        let given =
            survey.verdicts_at(node).filter(|given| !given.is_empty() && !is_among(&wanted, given))?;
        let fault = format!("after `{}` the verdict is never `{wanted}`", survey.name(node));
        Some((rule, finding(survey.graph, &fault, &given, &wanted)))
    });
    findings.collect()
}

/// The tests for a verdict that no node lists, at a node which lists none itself.
pub(super) fn suspects(graph: &Graph) -> Vec<(RuleId, NodeId, Name)> {
    let (labels, mut found) = (LazyCell::new(|| all_verdicts(graph)), Vec::new());
    for (id, rule) in graph.rules.iter().enumerate().filter(|_| graph.dialect != Dialect::AgentLoom) {
        let [anchor] = &rule.when.anchors().unwrap_or_default()[..] else { continue };
        let Some(node) = graph.node_id(anchor).filter(|node| graph.nodes[*node].ports.verdicts.is_empty())
        else {
            continue;
        };
        each_test(graph, &rule.when, &mut |path, wanted| {
            if is_verdict(path) && !labels.is_empty() && !is_among(&wanted, &labels) {
                found.push((id, node, wanted));
            }
        });
    }
    found
}

/// The verdicts that the nodes of a graph and of its subgraphs list.
pub(super) fn all_verdicts(graph: &Graph) -> IndexSet<Str> {
    let nodes = graph.with_subgraphs().into_iter().flat_map(|graph| &graph.nodes);
    let verdicts = nodes.flat_map(|node| node.ports.verdicts_as(graph.state.type_of(VERDICT)));
    verdicts.map(|verdict| verdict.to_text()).collect()
}

pub(super) fn is_verdict(path: &FieldPath) -> bool {
    path.field == VERDICT && path.hops.is_empty()
}

fn finding(graph: &Graph, fault: &str, given: &IndexSet<Str>, wanted: &Name) -> Diagnostic {
    let message = format!("{fault}, only {}", listing(given, "or"));
    let finding = Diagnostic::new(Code::ImpossibleValue, wanted.span, message);
    let is_stem =
        |value: &&str| value.len() > 2 && (wanted.starts_with(value) || value.starts_with(wanted.as_str()));
    let mut stems = given.iter().map(Str::as_str).filter(is_stem);
    let near =
        closest(wanted, given.iter().map(Str::as_str)).or(stems.next().filter(|_| stems.next().is_none()));
    // The fix goes inside any quotes, so it must need no escapes.
    let is_plain = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let inside =
        graph.source.slice(wanted.span).find(wanted.as_str()).map(|at| wanted.span.start as usize + at);
    match near.filter(is_plain).zip(inside) {
        Some((near, start)) => {
            Diagnostic { span: Span::new(start, start + wanted.len()), ..finding }.suggest(near)
        }
        None => finding.with_help("test for a value that it gives, or remove the test"),
    }
}

fn is_among(wanted: &Name, given: &IndexSet<Str>) -> bool {
    given.contains(&wanted.text) || given.iter().any(|value| is_spelt(value, wanted))
}

/// Numbers and flags have many spellings, and the explorer judges those exactly.
fn is_spelt(value: &str, wanted: &str) -> bool {
    let is_flag = ["True", "False"].contains(&value);
    let number = |text| Value::parse_number(text).and_then(|number| number.as_float());
    (is_flag && value.eq_ignore_ascii_case(wanted))
        || number(value).is_some_and(|it| number(wanted) == Some(it))
}

/// All that `node` can give, as text.
fn values(graph: &Graph, node: NodeId) -> Vec<Str> {
    let target = |rule: RuleId| match graph.rules[rule].route() {
        Some(Action::Goto(target)) => Some(target.text.clone()),
        _ => None,
    };
    match graph.nodes[node].kind.id {
        KindId::ApprovalGate => vec!["approved".into(), "rejected".into()],
        KindId::Router => graph.rules_at(node).filter_map(target).collect(),
        _ => graph.nodes[node]
            .ports
            .verdicts_as(graph.state.type_of(VERDICT))
            .iter()
            .map(Value::to_text)
            .collect(),
    }
}

/// The nodes after which `rule` is tried, if each of them has just written one of its verdicts to `path`.
fn deciding_nodes(graph: &Graph, rule: &Rule, path: &FieldPath) -> Option<Vec<NodeId>> {
    is_verdict(path).then_some(())?;
    let decider =
        |name: &Name| graph.node_id(name).filter(|node| !graph.nodes[*node].ports.verdicts.is_empty());
    rule.when.anchors()?.iter().map(decider).collect()
}

/// The gate or router that alone writes `path`, if the router of `rule` waits for it.
fn deciding_step(
    graph: &Graph,
    layers: &Layers,
    writers: &FxHashMap<&Str, Vec<NodeId>>,
    rule: &Rule,
    path: &FieldPath,
) -> Option<NodeId> {
    let writes_path =
        |step: &NodeId| matches!(&graph.nodes[*step].sink, Sink::Step(Some(output)) if output == path);
    let step = match (&path.hops[..], writers.get(&path.field).map(Vec::as_slice)) {
        ([Hop::Key(step), Hop::Key(key)], _) if path.field == STEPS && key == "output" => {
            graph.node_id(step)?
        }
        (_, Some([only])) => Some(*only).filter(writes_path)?,
        _ => return None,
    };
    let router = graph.node_id(rule.when.anchors()?.first()?)?;
    let is_listed = matches!(graph.nodes[step].kind.id, KindId::ApprovalGate | KindId::Router);
    (is_listed && layers.descends(router, step)).then_some(step)
}

fn writers(graph: &Graph) -> FxHashMap<&Str, Vec<NodeId>> {
    let mut writers: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (id, node) in graph.nodes.iter().enumerate() {
        node.ports.writes.iter().for_each(|port| writers.entry(&port.field.text).or_default().push(id));
    }
    writers
}

/// Calls `visit` with each place in the state and each text that it is compared with for equality.
///
/// A test for empty text asks whether the value is there at all, and is left out.
pub(super) fn each_test(graph: &Graph, condition: &Condition, visit: &mut impl FnMut(&FieldPath, Name)) {
    let mut visit = |path: &FieldPath, wanted: Name| {
        if !wanted.is_empty() {
            visit(path, wanted)
        }
    };
    condition.walk(&mut |part| match part {
        Condition::Pattern(pattern) => in_pattern(graph, pattern, &mut visit),
        Condition::Expression(expression) => {
            expression.root.walk(&mut |it| in_comparison(expression, it, &mut visit))
        }
        _ => {}
    });
}

fn in_pattern(graph: &Graph, pattern: &Pattern, visit: &mut impl FnMut(&FieldPath, Name)) {
    let mut fields = graph.state.mirrors().fields(&pattern.fact);
    let only_field = fields.next().filter(|_| fields.next().is_none());
    for slot in &pattern.slots {
        let field = match only_field {
            Some(field) if slot.name.text == "value" => field,
            None if pattern.fact.text == STATE_FACT => &slot.name.text,
            _ => continue,
        };
        slot.constraint.walk(&mut |constraint| {
            if let Constraint::Is(atom, span) = constraint {
                visit(&FieldPath::field(field.clone()), Name::new(atom.text(), *span));
            }
        });
    }
}

fn in_comparison(expression: &Expression, expr: &Expr, visit: &mut impl FnMut(&FieldPath, Name)) {
    let ExprKind::Compare(left, rest) = &expr.kind else { return };
    let (subject, wanted) = match &rest[..] {
        [(CmpOp::In | CmpOp::NotIn, Expr { kind: ExprKind::List(items), .. })] => (&**left, &items[..]),
        [(CmpOp::Eq | CmpOp::NotEq, right)] if left.is_constant() => (right, std::slice::from_ref(&**left)),
        [(CmpOp::Eq | CmpOp::NotEq, right)] => (&**left, std::slice::from_ref(right)),
        _ => return,
    };
    let Some(path) = path_of(subject) else { return };
    for item in wanted {
        if let ExprKind::Literal(Value::Text(text)) = &item.kind {
            visit(&path, Name::new(text.clone(), expression.span(item)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn in_a_route_with_nothing_that_follows_from_it() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {review: {kind: judge, rubric: Good, input: text}, redo: {kind: echo}, publish: {kind: echo}}
routes:
  review: {fail: redo, passed: publish}
#                      ^^^^^^ impossible-value: `review` never gives `passed`, only `pass` or `fail` (fix: pass)
  redo: done
"#,
        );
    }

    #[test]
    fn in_clips_and_in_an_if() {
        check(
            r#"
ir_version: 1.0.0
id: g
state_schema: {text: str, x: str, y: str, verdict: str}
nodes: [{id: a, kind: classify, config: {labels: [grant, deny]}}]
rules:
- id: r
  when: >-
    (node-id (id a))
    (verdict (value "Grant"))
#                    ^^^^^ impossible-value: `a` never gives `Grant`, only `grant` or `deny` (fix: grant)
  then: [{kind: halt}]
- {id: s, when: {node: a, if: "verdict in ['deny', 'maybe']"}, then: [{kind: halt}]}
#                                                  ^^^^^^^ impossible-value: `a` never gives `maybe`, only `grant` or `deny`
"#,
        );
    }

    #[test]
    fn of_a_gate() {
        check(
            r#"
name: w
steps:
- {id: gate, type: approval_gate, output: decision}
- {id: route, type: router, depends_on: [gate], conditions: [{expression: state.decision == 'approve', target: go}]}
#                                                                                            ^^^^^^^ impossible-value: `gate` never gives `approve`, only `approved` or `rejected` (fix: approved)
- {id: go, type: llm_call, prompt: Hi, depends_on: [route]}
"#,
        );
    }

    #[test]
    fn after_a_subgraph_and_further_on() {
        check(
            r#"
state: {text: str, verdict: str}
nodes: {review: {kind: subgraph, spec: review.yaml}, log: {kind: echo}}
routes:
  review: {failed: review}
#          ^^^^^^ impossible-value: after `review` the verdict is never `failed`, only `pass` or `fail` (fix: fail)
  log: [{if: verdict != 'ok', to: done}]
#                       ^^^^ impossible-value: after `log` the verdict is never `ok`, only `pass` or `fail`
--- review.yaml
nodes: {judge: {kind: judge, rubric: Good, input: text}}
"#,
        );
    }

    #[test]
    fn beside_a_mistake_in_another_node() {
        check(
            r#"
state: {text: str, verdict: str}
nodes:
  draft: {kind: sumarize}
#               ^^^^^^^^ unknown-kind: there is no node kind `sumarize` (fix: summarize)
  review: {kind: judge, rubric: Good, input: text}
routes: {review: {no: draft}}
#                 ^^ impossible-value: `review` never gives `no`, only `pass` or `fail`
"#,
        );
    }
}
