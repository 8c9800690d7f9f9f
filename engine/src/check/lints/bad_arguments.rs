use super::Subject;
use crate::catalog::{Effect, Tool, ToolId};
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::graph::{Graph, Node};
use crate::rules::expression::{Expression, Language};
use crate::shape::{Data, Member, Role};
use crate::value::Type;

/// Finds arguments that a tool does not have, lacks, gets twice, or gets with the wrong type.
pub(super) fn lint(Subject { graph, toolbox, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    for node in graph.nodes.iter().filter(|node| node.kind.effect == Effect::Tool && node.fault.is_none()) {
        if let Some(tool) =
            node.ports.tools.first().and_then(|name| toolbox.find(graph.dialect.family(), name))
        {
            check_call(graph, node, tool, out);
        }
    }
}

fn check_call(graph: &Graph, node: &Node, tool: &Tool, out: &mut Vec<Diagnostic>) {
    let members = node.config.members().iter().flat_map(|group| group.value.members());
    let arguments: Vec<&Member> = members.filter(|member| member.key_role == Role::ToolArgument).collect();
    let is_given = |name: &str| arguments.iter().any(|argument| argument.key.text == name);
    let mut absent: Vec<_> = tool.parameters.iter().filter(|parameter| !is_given(&parameter.name)).collect();
    for (index, argument) in arguments.iter().enumerate() {
        let problem = |message: String| Diagnostic::new(Code::BadArguments, argument.key.span, message);
        let name = argument.key.as_str();
        let Some(parameter) = tool.parameter(name) else {
            if tool.is_open {
                continue;
            }
            let problem = problem(format!("`{}` has no argument `{name}`", tool.name));
            let required: Vec<_> =
                absent.iter().filter(|it| it.is_required).map(|it| it.name.as_str()).collect();
            // One unknown argument and one missing one are a single slip.
            let meant = closest(name, absent.iter().map(|it| it.name.as_str()))
                .or(required.first().copied().filter(|_| required.len() == 1));
            absent.retain(|it| Some(it.name.as_str()) != meant);
            out.push(match meant {
                Some(meant) => problem.suggest(meant),
                None => problem.suggest_among("", tool.parameters.iter().map(|it| it.name.as_str())),
            });
            continue;
        };
        let given = type_of(graph, argument, parameter.ty);
        if arguments[..index].iter().any(|earlier| earlier.key.text == name) {
            out.push(problem(format!("`{name}` is given both in `inputs` and in `static`")));
        } else if !parameter.ty.accepts(given) {
            let message = format!("`{name}` of `{}` must be {}, not {given}", tool.name, parameter.ty);
            out.push(Diagnostic::new(Code::TypeMismatch, argument.value.span, message));
        } else if let (ToolId::Calculator, Some(scalar)) =
            (tool.id, argument.value.raw().and_then(|node| node.scalar()))
        {
            out.extend(
                Expression::parse(&scalar.text, Language::Arithmetic)
                    .err()
                    .map(|it| Diagnostic { code: Code::BadArguments, ..*it }),
            );
        }
    }
    for parameter in absent.into_iter().filter(|parameter| parameter.is_required) {
        let message = format!("`{}` needs the argument `{}`", tool.name, parameter.name);
        out.push(
            Diagnostic::new(Code::BadArguments, node.ports.tools[0].span, message).with_help(&*parameter.doc),
        );
    }
}

fn type_of(graph: &Graph, argument: &Member, wanted: Type) -> Type {
    match &argument.value.data {
        Data::Text(field, _) => graph.state.type_of(field),
        Data::Raw(node) => Type::of(&node.value_as(wanted)),
        Data::List(_) => Type::LIST,
        Data::Record(_) => Type::MAP,
        _ => Type::ANY,
    }
}

#[test]
fn one_slip_gives_one_finding() {
    crate::check::testing::check(
        "
state: {formula: str, n: int}
nodes:
  a: {kind: tool, tool: std.calculator, inputs: {expr: formula}}
#                                                ^^^^ bad-arguments: `std.calculator` has no argument `expr` (fix: expression)
  b: {kind: tool, tool: std.file_write, inputs: {path: n}}
#                       ^^^^^^^^^^^^^^ bad-arguments: `std.file_write` needs the argument `content`
#                                                      ^ type-mismatch: `path` of `std.file_write` must be str, not int
  c: {kind: tool, tool: std.calculator, static: {expression: 2 * sqr(3)}}
#                                                                ^^^ bad-arguments: unknown function `sqr` (fix: sqrt)
",
    );
}
