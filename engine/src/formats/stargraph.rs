//! What Stargraph's two formats share: fields, nodes, the `lm` block and conditions on values.

use super::loader::{Loader, kind_variants, reject};
use crate::catalog::{Family, Kind, KindId, Origin, Signature, find_kind};
use crate::diagnostic::{Code, Diagnostic, Name, Span};
use crate::graph::{Field, Graph, Node, Openness, timeout_target};
use crate::rules::clips::Atom;
use crate::rules::expression::{Expression, Language};
use crate::rules::{Condition, Pattern};
use crate::shape::{Key, Record, Role, Setting, Shape, Tagged};
use crate::syntax::Text;
use crate::value::{Str, Type, Value};

pub(super) const ROUTE_TEST: Shape = Shape::Text(Role::Expression(Language::Route));

pub(super) fn fields_shape() -> Shape {
    let ty = Shape::Word(&["str", "int", "float", "bool", "list", "dict", "bytes"]);
    let entry = Shape::record([
        Key::optional("type", ty.clone(), "The field's type.").or("str"),
        Key::optional(
            "route",
            Shape::Bool,
            "Mirrors the field as a fact, which Stargraph needs for rules to see it.",
        )
        .or(false),
        Key::optional("default", Shape::Any, "Its value when no input gives one."),
    ]);
    Shape::map(Role::FieldId, Shape::Either(vec![ty, entry]))
}

pub(super) fn kind_key() -> Key {
    Key::required("kind", Shape::Text(Role::Kind), "What the node does: a built-in kind, or `module:Class`.")
}

pub(super) fn node_shape(record: impl Fn(&Kind) -> Record) -> Shape {
    let (variants, other) = (kind_variants(Family::Stargraph, &record), record(&crate::catalog::UNKNOWN));
    Shape::Tagged(Tagged {
        tag: "kind",
        noun: "node kind",
        variants,
        other,
        takes_python_class: true,
        shares_defaults: false,
    })
}

pub(super) fn lm_key() -> Key {
    let unused = "For Stargraph, which can launch the server. starpath only attaches to it.";
    let server = Shape::record([
        Key::required("model", Shape::TEXT, "The model that the server serves."),
        Key::optional("provider", Shape::Word(&["sglang"]), "The kind of server.").or("sglang"),
        Key::optional("host", Shape::TEXT, "The server's host.").or("127.0.0.1"),
        Key::optional("port", Shape::Int { min: 1, max: 65_535 }, "The server's port.").or(30_000_i64),
        Key::optional("args", Shape::list(Shape::TEXT), unused),
        Key::optional("startup_timeout_s", Shape::COUNT, unused),
    ]);
    Key::optional("lm", server, "The model server that this graph uses.")
}

pub(super) fn lower_lm(graph: &mut Graph, lm: &Setting) {
    if let (Some(model), Some(host), Some(port)) =
        (lm.get("model").as_str(), lm.get("host").as_str(), lm.get("port").count())
    {
        graph.options.model = Some(model.into());
        graph.options.base_url = Some(format!("http://{host}:{port}/v1").into());
    }
}

pub(super) fn lower_fields(graph: &mut Graph, fields: &Setting) {
    if fields.members().is_empty() && fields.fault().is_some() {
        graph.state.openness = Openness::Unknown;
    }
    for member in fields.members() {
        let entry = &member.value;
        let ty = entry.as_str().or(entry.get("type").as_str()).and_then(Type::named).unwrap_or(Type::ANY);
        let default = entry.get("default").raw().map_or_else(|| ty.zero(), |node| node.value_as(ty));
        if !ty.admits(&default) {
            let message = format!("the default of `{}` must be {ty}, not {}", member.key, default.brief());
            graph.problems.push(Diagnostic::new(Code::WrongType, entry.get("default").span, message));
        }
        let mirror = (entry.get("route").flag() == Some(true)).then(|| member.key.text.clone());
        graph.state.declare(Field { mirror, ..Field::new(member.key.clone(), ty, default) });
    }
}

/// A graph with no rules and no state of its own is meant to work on its parent's.
pub(super) fn finish(mut graph: Graph) -> Graph {
    if graph.state.fields.is_empty() && graph.rules.is_empty() && graph.document.get("state").is_absent() {
        graph.state.openness = Openness::Unknown;
    }
    graph.indexed()
}

pub(super) fn lower_node(
    graph: &mut Graph,
    loader: &mut Loader,
    id: Name,
    span: Span,
    kind: &Setting,
    config: Setting,
) {
    let kind_name = kind.name().unwrap_or_else(|| Name::new("", id.span));
    let mut node = Node::new(id, span, find_kind(Family::Stargraph, &kind_name), kind_name, config);
    match node.kind.id {
        KindId::Unknown => {
            node.fault =
                kind.fault().or_else(|| Some(format!("there is no node kind `{}`", node.kind_name).into()))
        }
        KindId::Python => {
            let slip = loader.slip_in_class(graph, Code::UnknownKind, &node.kind_name);
            graph.problems.extend(slip);
        }
        KindId::Interrupt => check_timeout(graph, &mut node.fault, &node.config),
        KindId::Dspy => check_signature(graph, &mut node),
        KindId::Subgraph => {
            if let Some(spec) = node.config.get("spec").name() {
                loader.attach_file(graph, &mut node, &spec);
                add_child_writes(&mut node);
            }
        }
        _ => {}
    }
    graph.nodes.push(node);
}

pub(super) fn check_timeout(graph: &mut Graph, fault: &mut Option<Str>, config: &Setting) {
    if let Some(text) = config
        .get("on_timeout")
        .text()
        .filter(|text| text.value != "halt" && timeout_target(config).is_none())
    {
        let problem =
            Diagnostic::new(Code::InvalidValue, text.span, "`on_timeout` must be `halt` or `goto:NODE`");
        reject(graph, fault, problem);
    }
}

fn check_signature(graph: &mut Graph, node: &mut Node) {
    let problem = match node.config.get("signature").text() {
        _ if node.config.get("stub").flag() == Some(true) || node.fault.is_some() => return,
        Some(text) if Signature::parse(text).is_some() => return,
        Some(text) => {
            Diagnostic::new(Code::InvalidValue, text.span, "a signature is written `input, other -> output`")
        }
        None => Diagnostic::new(Code::MissingKey, node.id.span, format!("`{}` needs `signature`", node.id)),
    };
    reject(graph, &mut node.fault, problem);
}

/// Without `outputs`, whatever the subgraph writes comes out under the same name.
fn add_child_writes(node: &mut Node) {
    let Some(child) = node.child.clone().filter(|_| node.config.get("outputs").members().is_empty()) else {
        return;
    };
    let mut names: indexmap::IndexSet<&Str> =
        child.nodes.iter().flat_map(|it| &it.ports.writes).map(|it| &it.field.text).collect();
    let answers: Vec<_> =
        child.rules.iter().filter_map(|rule| rule.answer_ports()).flat_map(|ports| ports.writes).collect();
    names.extend(answers.iter().map(|port| &port.field.text));
    names.extend(node.config.get("inputs").members().iter().map(|input| &input.key.text));
    for name in names {
        node.ports.write(Name::new(name.clone(), node.kind_name.span), Type::ANY, Origin::Fixed);
    }
    node.ports.is_opaque |= child.nodes.iter().any(|it| it.ports.is_opaque);
}

/// `(fact (value "TEXT"))`, where the text is Python's `str()` of a value that was written at `at`.
pub(super) fn has_value(fact: Name, value: &Value, at: Span) -> Condition {
    Condition::Pattern(Pattern::simple(fact, "value", Atom::Text(value.to_text()), at))
}

/// The condition of an `if` or a router; `None` after it was reported.
pub(super) fn expression(
    graph: &mut Graph,
    fault: &mut Option<Str>,
    text: &Text,
    language: Language,
) -> Option<Condition> {
    Expression::parse(text, language)
        .map(Condition::Expression)
        .map_err(|problem| reject(graph, fault, *problem))
        .ok()
}
