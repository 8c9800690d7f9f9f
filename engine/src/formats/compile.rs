//! A graph as a document that runs as it is, and to the same result.

use crate::catalog::{Family, KindId, find_tool};
use crate::graph::{Action, Dialect, Field, Graph, Initial, Node, Rule};
use crate::rules::{Condition, Constraint, NODE_FACT};
use crate::shape::{Data, Role, Setting};
use crate::syntax::{self, to_yaml};
use crate::value::{Map, Str, Type, Value};

fn ir(graph: &Graph) -> String {
    let fields = graph.state.fields.iter().map(|(name, it)| (name.clone(), field(it)));
    let head = Value::map([
        ("ir_version", "1.0.0".into()),
        ("id", format!("graph:{}", graph.name).into()),
        ("state_schema", Value::map(fields)),
    ]);
    let lm = graph.document.member("lm").map(|lm| to_yaml(&Value::map([("lm", lm.value.written())])));
    let (nodes, rules) = (list("nodes", &graph.nodes, node), list("rules", &graph.rules, rule));
    [to_yaml(&head), nodes, rules, lm.unwrap_or_default()].concat()
}

/// Item by item, since a large graph as one value takes many times the memory of its text.
fn list<T>(key: &str, items: &[T], value: fn(&T) -> Value) -> String {
    let head = format!("{key}:{}\n", if items.is_empty() { " []" } else { "" });
    items.iter().fold(head, |out, item| out + &to_yaml(&Value::list([value(item)])))
}

/// The IR of an authored graph, and if asked each rule as CLIPS in a comment.
///
/// The other dialects come back as they were read, aliases expanded.
pub fn compile_to_text(graph: &Graph, with_clips: bool) -> String {
    let mut out = match graph.dialect {
        Dialect::Authoring => ir(graph),
        Dialect::Ir | Dialect::AgentLoom => to_yaml(&syntax::parse(&graph.source.text).root),
    };
    if with_clips {
        out.push_str("\n# Rules as CLIPS:\n");
        for rule in &graph.rules {
            // A line break in a value would end the comment.
            let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
            out += &format!("#   {}\n", format!("{}: {}", rule.id, rule.to_clips()).replace(is_break, " "));
        }
    }
    out
}

fn field(field: &Field) -> Value {
    let default = match &field.initial {
        Initial::Value(value) if *value != field.ty.zero() => Some(("default", value.clone())),
        _ => None,
    };
    let extras: Vec<_> =
        field.mirror.as_ref().map(|_| ("route", true.into())).into_iter().chain(default).collect();
    let ty = Value::from(field.ty.name());
    if extras.is_empty() { ty } else { Value::map([("type", ty)].into_iter().chain(extras)) }
}

fn node(node: &Node) -> Value {
    let written = node.config.members().iter().filter(|member| member.is_written);
    let mut config: Map = written.map(|member| (member.key.text.clone(), versioned(&member.value))).collect();
    if let Some(arguments) = config.get_mut("static").filter(|_| node.kind.id == KindId::Tool) {
        *arguments = fixed_arguments(node);
    }
    let spec = node.child.as_ref().and_then(|_| config.shift_remove("spec")).map(|spec| ("spec", spec));
    let config = (!config.is_empty()).then(|| ("config", config.into()));
    let head = [("id", node.id.text.clone().into()), ("kind", node.kind_name.text.clone().into())];
    Value::map(head.into_iter().chain(spec).chain(config))
}

/// As the tool takes them, so that `1.50` stays that where it wants text.
fn fixed_arguments(node: &Node) -> Value {
    let tool = node.ports.tools.first().and_then(|name| find_tool(Family::Stargraph, name));
    Value::map(node.config.get("static").members().iter().filter_map(|argument| {
        let parameter = tool.and_then(|tool| tool.parameter(&argument.key));
        Some((
            argument.key.text.clone(),
            argument.value.raw()?.value_as(parameter.map_or(Type::ANY, |it| it.ty)),
        ))
    }))
}

/// The IR names a tool with its version.
fn versioned(setting: &Setting) -> Value {
    match &setting.data {
        Data::Text(name, Role::Tool) if !name.contains('@') => format!("{}@1", name.value).into(),
        Data::List(items) => Value::list(items.iter().map(versioned)),
        _ => setting.written(),
    }
}

fn rule(rule: &Rule) -> Value {
    let mut when: Map = rule.when.conjuncts().iter().filter_map(sugar).collect();
    if rule.is_ordered {
        when.entry("if".into()).or_insert("True".into());
    }
    let actions = rule.actions.iter().map(|action| {
        let detail = match action {
            Action::Goto(target) => Some(("target", target.text.clone().into())),
            Action::Halt { reason } => Some(("reason", reason.clone().into())),
            _ => None,
        };
        Value::map([("kind", action.kind().into())].into_iter().chain(detail))
    });
    Value::map([("id", rule.id.text.clone().into()), ("when", when.into()), ("then", Value::list(actions))])
}

/// One part of a route's condition as an entry of a `when` mapping.
fn sugar(condition: &Condition) -> Option<(Str, Value)> {
    match condition {
        Condition::Expression(expression) => Some(("if".into(), expression.text.value.clone().into())),
        Condition::Pattern(pattern) if let Constraint::Is(atom, _) = &pattern.slots.first()?.constraint => {
            let key = if pattern.fact.text == NODE_FACT { "node".into() } else { pattern.fact.text.clone() };
            Some((key, atom.text().into()))
        }
        _ => None,
    }
}
