use rustc_hash::FxHashMap;

use crate::catalog::{KindId, VERDICT};
use crate::diagnostic::{Code, Diagnostic, Name, Span, closest, listing};
use crate::graph::{Action, Flow, Graph, Layers, NodeId, Rule, RuleId, Sink};
use crate::preview::explore::{STEPS, path_of};
use crate::rules::expression::{CmpOp, Expr, ExprKind, Expression};
use crate::rules::{Condition, Constraint, Pattern, STATE_FACT};
use crate::value::{FieldPath, Hop, Str, Value};

/// Finds a test for a value that is not among the few which a node can give.
pub(super) fn find(graph: &Graph) -> Vec<(RuleId, Diagnostic)> {
    let (writers, mut found) = (std::cell::LazyCell::new(|| writers(graph)), Vec::new());
    for (id, rule) in graph.rules.iter().enumerate() {
        each_test(graph, &rule.when, &mut |path, wanted| {
            let givers = match &graph.flow {
                Flow::Rules { .. } => deciding_nodes(graph, rule, path),
                Flow::Layers(layers) => {
                    deciding_step(graph, layers, &writers, rule, path).map(|step| vec![step])
                }
            };
            let Some(givers) = givers else { return };
            let given: Vec<Str> = givers.iter().flat_map(|node| values(graph, *node)).collect();
            if !given.iter().any(|value| is_spelt(value, &wanted)) {
                found.push((id, finding(graph, &givers, &given, &wanted)));
            }
        });
    }
    found
}

fn finding(graph: &Graph, givers: &[NodeId], given: &[Str], wanted: &Name) -> Diagnostic {
    let names = listing(givers.iter().map(|node| &graph.nodes[*node].id), "or");
    let message = format!("{names} never gives `{wanted}`, only {}", listing(given, "or"));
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

/// Numbers and flags have many spellings, and the explorer judges those exactly.
fn is_spelt(value: &str, wanted: &str) -> bool {
    let is_flag = ["True", "False"].contains(&value);
    let number = |text| Value::parse_number(text).and_then(|number| number.as_float());
    value == wanted
        || (is_flag && value.eq_ignore_ascii_case(wanted))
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
    (path.field == VERDICT && path.hops.is_empty()).then_some(())?;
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
fn each_test(graph: &Graph, condition: &Condition, visit: &mut impl FnMut(&FieldPath, Name)) {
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
- id: route
  type: router
  depends_on: [gate]
  conditions:
  - {expression: "state.decision == 'approve'", target: long}
#                                    ^^^^^^^ impossible-value: `gate` never gives `approve`, only `approved` or `rejected` (fix: approved)
  default: short
- {id: long, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: short, type: llm_call, prompt: Hi, depends_on: [route]}
"#,
        );
    }
}
