use super::Subject;
use crate::catalog::{Effect, Tool, ToolId};
use crate::diagnostic::{Code, Diagnostic, Severity, closest};
use crate::graph::{Graph, Node};
use crate::rules::Reference;
use crate::rules::expression::{Expression, Language};
use crate::shape::{Data, Member, Role};
use crate::syntax::Text;
use crate::value::Type;

/// Finds arguments that a tool does not have, lacks, gets twice, or gets with the wrong type.
pub(super) fn lint(Subject { graph, toolbox, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    for node in graph.nodes.iter().filter(|node| node.kind.effect == Effect::Tool && node.fault.is_none()) {
        if let Some(tool) =
            node.ports.tools.first().and_then(|name| toolbox.find(graph.dialect.family(), name))
        {
            check_call(graph, node, tool, out);
        }
        out.extend(arguments(node).filter_map(|argument| bare_field(graph, node, argument)));
    }
}

fn arguments(node: &Node) -> impl Iterator<Item = &Member> {
    let members = node.config.members().iter().flat_map(|group| group.value.members());
    members.filter(|member| member.key_role == Role::ToolArgument)
}

/// `content: notes`, where the step waits for `notes` and nothing else reads it.
fn bare_field(graph: &Graph, step: &Node, argument: &Member) -> Option<Diagnostic> {
    let word = text_of(argument)?;
    let mut awaited = step.depends_on.iter().filter_map(|name| graph.node(name));
    let writer = awaited.find(|writer| writer.ports.writes_field(word))?;
    let mut is_read = false;
    graph.references(&mut |it| is_read |= matches!(it, Reference::Field(name) if name.text == word.value));
    let message = format!("this passes the word `{}`, not what `{}` gives", word.value, writer.id);
    let problem = Diagnostic::new(Code::BadArguments, word.span, message).with_severity(Severity::Warning);
    (!is_read).then(|| problem.suggest(&format!("state.{}", word.value)))
}

/// The text that is written for an argument, unless that names a field.
fn text_of(Member { value, .. }: &Member) -> Option<&Text> {
    value.template().map(|template| &template.text).or_else(|| Some(&value.raw()?.scalar()?.text))
}

/// What is certain to be refused in an argument of the right type.
fn bad_text(tool: &Tool, argument: &Member) -> Option<Diagnostic> {
    let text = text_of(argument)?;
    match (tool.id, argument.key.as_str()) {
        (ToolId::Calculator, _) if argument.value.raw().is_some() => {
            let problem = Expression::parse(text, Language::Arithmetic).err()?;
            Some(Diagnostic { code: Code::BadArguments, ..*problem })
        }
        (ToolId::HttpRequest | ToolId::FetchPage, "url") => {
            let start = text.split('{').next()?;
            (start.contains(['.', '/']) && !start.contains("://")).then(|| {
                Diagnostic::new(
                    Code::BadArguments,
                    text.span,
                    "an address starts with `http://` or `https://`",
                )
            })
        }
        _ => None,
    }
}

fn check_call(graph: &Graph, node: &Node, tool: &Tool, out: &mut Vec<Diagnostic>) {
    let arguments: Vec<&Member> = arguments(node).collect();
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
        } else {
            out.extend(bad_text(tool, argument));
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

#[test]
fn text_that_cannot_be_meant() {
    crate::check::testing::check(
        "
name: w
steps:
  - {id: a, type: llm_call, prompt: p, output: notes}
  - {id: b, type: tool, depends_on: [a], tool_name: file_write, tool_args: {path: out, content: notes}}
#                                                                                               ^^^^^ bad-arguments: this passes the word `notes`, not what `a` gives (fix: state.notes)
  - {id: c, type: tool, tool_name: http_request, tool_args: {url: example.com/a}}
#                                                                 ^^^^^^^^^^^^^ bad-arguments: an address starts with `http://` or `https://`
",
    );
}
