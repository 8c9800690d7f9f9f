//! The first possible result of a node that a preview cannot run.

use super::explore::{STEPS, path_of};
use crate::catalog::{Effect, KindId, Port, Reach, VERDICT, find_tool};
use crate::graph::{Flow, Graph, Node, Sink};
use crate::machine::Output;
use crate::nodes::tool_facts;
use crate::rules::Condition;
use crate::rules::expression::{Expr, ExprKind, Language};
use crate::value::{FieldPath, Hop, Type, Value};

/// Whether `node` gives a number from 0 to 1 to `field`, as text unless the state declares a number.
pub(super) fn gives_score(node: &Node, field: &str) -> bool {
    matches!((node.kind.id, field), (KindId::Judge, "score") | (KindId::Classify, "confidence"))
}

/// Whether a preview really runs this node. The nodes of a subgraph are judged one by one.
pub fn is_pure(graph: &Graph, node: &Node) -> bool {
    match node.kind.effect {
        Effect::None | Effect::Subgraph => true,
        Effect::Tool => node.ports.tools.iter().all(|name| {
            find_tool(graph.dialect.family(), name).is_some_and(|tool| tool.reach == Reach::None)
        }),
        Effect::Model | Effect::Person | Effect::Files | Effect::Python => false,
    }
}

pub fn assumed_output(graph: &Graph, node: &Node) -> Output {
    let called = node.ports.tools.first().filter(|_| node.kind.effect == Effect::Tool);
    let result = called.map(|name| {
        find_tool(graph.dialect.family(), name).map_or(Type::MAP.zero(), |tool| tool.blank_result())
    });
    let numbers = std::cell::LazyCell::new(|| read_as_numbers(graph, node));
    let text = |name: &str, is_its_place: &dyn Fn(&FieldPath) -> bool| match numbers.iter().any(is_its_place)
    {
        true => Value::from("1"),
        false => Value::from(format!("<{name}>")),
    };
    let field = |port: &Port| {
        let declared = graph.state.type_of(&port.field);
        let ty = if declared == Type::ANY { port.ty } else { declared };
        match (&result, node.ports.verdicts.first()) {
            (Some(result), _) => result.clone(),
            (_, Some(verdict)) if port.field.text == VERDICT => {
                ty.parse(verdict).unwrap_or_else(|| verdict.text.clone().into())
            }
            _ if gives_score(node, &port.field) => ty.parse("1.0").unwrap_or_else(|| ty.zero()),
            _ if ty == Type::BOOL && node.kind.effect == Effect::Person => true.into(),
            _ if ty.is_text() => text(&port.field, &|path| path.field == port.field.text),
            _ => ty.zero(),
        }
    };
    let value = match &node.sink {
        Sink::Fields => {
            Value::map(node.ports.writes.iter().map(|port| (port.field.text.clone(), field(port))))
        }
        Sink::Step(_) if node.kind.id == KindId::ApprovalGate => "approved".into(),
        Sink::Step(output) => result.clone().unwrap_or_else(|| {
            let is_record = |path: &FieldPath| {
                path.field == STEPS && matches!(path.hops.first(), Some(Hop::Key(id)) if *id == node.id.text)
            };
            text(&node.id, &|path| output.as_ref() == Some(path) || is_record(path))
        }),
    };
    Output { is_assumed: true, ..with_tool_facts(node, value) }
}

/// A classifier and a judge always give a verdict and a score, so one that a fixture leaves out is assumed.
pub(super) fn completed(graph: &Graph, node: &Node, output: Output) -> Output {
    let is_graded = matches!(node.kind.id, KindId::Classify | KindId::Judge);
    let Some(mut fields) = output.value.as_map().filter(|_| is_graded).cloned() else { return output };
    let has_failed = node.kind.id == KindId::Judge && fields.get(VERDICT) == Some(&"fail".into());
    let (assumed, is_assumed) = (assumed_output(graph, node).value, !fields.contains_key(VERDICT));
    for (name, value) in assumed.as_map().into_iter().flatten() {
        if name == VERDICT || gives_score(node, name) {
            let lowest = graph.state.type_of(name).parse("0.0").filter(|_| has_failed);
            fields.entry(name.clone()).or_insert_with(|| lowest.unwrap_or_else(|| value.clone()));
        }
    }
    Output { value: fields.into(), is_assumed, ..output }
}

/// The places that the conditions right after `node` take for numbers. A word there would fail the run.
fn read_as_numbers(graph: &Graph, node: &Node) -> Vec<FieldPath> {
    let Some(id) = graph.node_id(&node.id) else { return Vec::new() };
    let next = match &graph.flow {
        Flow::Layers(layers) => &layers.dependents[id][..],
        Flow::Rules { .. } => std::slice::from_ref(&id),
    };
    let mut places = Vec::new();
    for rule in next.iter().flat_map(|node| graph.rules_at(*node)) {
        graph.rules[rule].when.walk(&mut |condition| {
            let Condition::Expression(expression) = condition else { return };
            expression.root.walk(&mut |expr| match &expr.kind {
                ExprKind::Call("int" | "float", _) => expr.walk(&mut |part| places.extend(path_of(part))),
                ExprKind::Compare(first, rest) if expression.language == Language::Route => {
                    let operands = || [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
                    if operands().any(|operand| is_number(graph, operand)) {
                        places.extend(operands().filter_map(path_of));
                    }
                }
                _ => {}
            });
        });
    }
    places
}

fn is_number(graph: &Graph, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(value) => Type::of(value).is_number(),
        ExprKind::Field { name, .. } => graph.state.type_of(name).is_number(),
        ExprKind::Negate(inner) => is_number(graph, inner),
        _ => false,
    }
}

/// An output that stands in for a tool node's leaves the facts that the call would have.
pub(super) fn with_tool_facts(node: &Node, value: Value) -> Output {
    let Some(name) = node.ports.tools.first().filter(|_| node.kind.id == KindId::Tool) else {
        return value.into();
    };
    let arguments = ["inputs", "static"].iter().map(|key| node.config.get(key).members().len()).sum();
    let result = node.config.get("out").as_str().and_then(|out| value.get(out)).cloned().unwrap_or_default();
    Output {
        tools: vec![name.text.clone()],
        facts: tool_facts(name, arguments, &result).into(),
        ..value.into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::explore::{Effort, explore};
    use crate::testing::{load_files, trace};

    const RATED: &str = "name: w
state: {bar: 0.5}
steps:
- {id: rate, type: llm_call, prompt: Rate it., output: score}
- id: route
  type: router
  depends_on: [rate]
  conditions: [{expression: float(state.score.strip()) > state.bar, target: keep}]
  default: drop
- {id: keep, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: drop, type: llm_call, prompt: Hi, depends_on: [route]}
";

    #[test]
    fn text_that_is_read_as_a_number_is_assumed_to_be_one() {
        assert_eq!(trace(RATED, "").path(), "rate → route → keep");
        let authored = "state: {text: str, stars: str}
nodes: {rate: {kind: dspy, signature: text -> stars}, drop: {kind: echo}, keep: {kind: echo}}
routes: {rate: [{if: stars > 0, to: keep}]}";
        assert_eq!(trace(authored, "").path(), "rate → keep");
    }

    #[test]
    fn text_is_tried_on_both_sides_of_another_field() {
        let graph = load_files(RATED);
        let exploration = explore(&graph, Effort::Thorough);
        assert!((0..graph.rules.len()).all(|rule| exploration.example_of_rule(rule).is_some()));
    }

    #[test]
    fn a_judge_gives_the_verdict_or_the_score_that_its_fixture_leaves_out() {
        let graph =
            "state: {content: str, verdict: str, score: str}\nnodes: {review: {kind: judge, rubric: Good}}";
        let grade = |fixture: &str| {
            let state = trace(graph, &format!("review: {fixture}")).state;
            format!("{} {}", state["verdict"], state["score"])
        };
        assert_eq!(grade("{verdict: pass}"), "pass 1.0");
        assert_eq!(grade("{verdict: fail}"), "fail 0.0");
        assert_eq!(grade("{score: 0.7}"), "pass 0.7");
    }
}
