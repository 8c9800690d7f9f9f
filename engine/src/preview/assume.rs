//! The first possible result of a node that a preview cannot run.

use crate::catalog::{Effect, KindId, Origin, Port, Reach, VERDICT, find_tool};
use crate::graph::{Graph, Node, Sink};
use crate::machine::Output;
use crate::nodes::tool_facts;
use crate::value::{Type, Value};

/// Fields in which the built-in kinds give a number from 0 to 1 as text.
pub(super) const SCORES: [&str; 2] = ["score", "confidence"];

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
    let label = |name: &str| Value::from(format!("<{name}>"));
    let field = |port: &Port| {
        let declared = graph.state.type_of(&port.field);
        let ty = if declared == Type::ANY { port.ty } else { declared };
        match (&result, node.ports.verdicts.first()) {
            (Some(result), _) => result.clone(),
            (_, Some(verdict)) if port.field.text == VERDICT => {
                ty.parse(verdict).unwrap_or_else(|| verdict.text.clone().into())
            }
            _ if port.origin == Origin::Fixed && SCORES.contains(&port.field.as_str()) => {
                ty.parse("1.0").unwrap_or_else(|| ty.zero())
            }
            _ if ty == Type::BOOL && node.kind.effect == Effect::Person => true.into(),
            _ if ty.is_text() => label(&port.field),
            _ => ty.zero(),
        }
    };
    let value = match node.sink {
        Sink::Fields => {
            Value::map(node.ports.writes.iter().map(|port| (port.field.text.clone(), field(port))))
        }
        Sink::Step(_) if node.kind.id == KindId::ApprovalGate => "approved".into(),
        Sink::Step(_) => result.clone().unwrap_or_else(|| label(&node.id)),
    };
    Output { is_assumed: true, ..with_tool_facts(node, value) }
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
