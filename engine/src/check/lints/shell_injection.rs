use rustc_hash::FxHashSet;

use super::Subject;
use super::outline::Outlines;
use crate::catalog::{Effect, KindId, Reach, find_tool};
use crate::diagnostic::{Code, Diagnostic, Name, Span};
use crate::graph::{Graph, Node, NodeId};
use crate::shape::{Data, Role, Setting};
use crate::template::Template;
use crate::value::BaseType;

/// Finds free text that is pasted into a command, and a command that comes from a model or a tool.
pub(super) fn lint(subject @ Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let mut commands =
        graph.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, command(graph, node)?))).peekable();
    if commands.peek().is_none() {
        return;
    }
    let mut finder = Finder { graph, outlines: Outlines::of(subject), followed: FxHashSet::default(), out };
    for (id, (argument, is_python)) in commands {
        match &argument.data {
            Data::Template(template) => finder.template(id, template),
            Data::Text(text, Role::Reads) => finder.whole(&text.name(), is_python),
            Data::StateValue(_, field) => finder.whole(field, is_python),
            _ => {}
        }
    }
}

/// The argument that this node runs, and whether it is Python.
fn command<'a>(graph: &Graph, node: &'a Node) -> Option<(&'a Setting, bool)> {
    let name = node.ports.tools.first().filter(|_| node.kind.effect == Effect::Tool)?;
    let tool = find_tool(graph.dialect.family(), name).filter(|tool| tool.reach == Reach::Exec)?;
    let program = tool.parameters.first()?.name.as_str();
    let argument = node.config.members().iter().find_map(|group| group.value.member(program))?;
    Some((&argument.value, program == "code"))
}

struct Finder<'a> {
    graph: &'a Graph,
    outlines: Outlines<'a>,
    followed: FxHashSet<NodeId>,
    out: &'a mut Vec<Diagnostic>,
}

impl Finder<'_> {
    /// A field that holds the whole command. Whoever gives it as an input means it to run, and so
    /// does whoever has a model write Python.
    fn whole(&mut self, field: &Name, is_python: bool) {
        for id in self.outlines.writers(field).to_vec() {
            let writer = &self.graph.nodes[id];
            match writer.config.get("template").template() {
                Some(template) if self.followed.insert(id) => self.template(id, template),
                None if !is_python && matches!(writer.kind.effect, Effect::Model | Effect::Tool) => {
                    return self
                        .report(field.span, format!("what `{}` gives is run as a command", writer.id));
                }
                _ => {}
            }
        }
    }

    fn template(&mut self, reader: NodeId, template: &Template) {
        for placeholder in template.placeholders() {
            let Some(field) = placeholder.field.as_ref().filter(|field| self.outlines.is_known(field)) else {
                continue;
            };
            let ty = self.outlines.of_placeholder(reader, placeholder).unwrap_or_default().ty;
            let is_number = matches!(ty.base, BaseType::Int | BaseType::Float | BaseType::Bool);
            if !is_number && !self.is_label(field) {
                let written = self.graph.source.slice(placeholder.span);
                self.report(
                    placeholder.span,
                    format!("`{written}` pastes text into a command, which may run it"),
                );
            }
        }
    }

    /// Whether the field holds one of a few words that the graph's author chose.
    fn is_label(&self, field: &str) -> bool {
        let writers = self.outlines.writers(field);
        let gives_label = |node: &Node| {
            matches!(node.kind.id, KindId::Router | KindId::ApprovalGate)
                || (field == crate::catalog::VERDICT && !node.ports.verdicts.is_empty())
        };
        !writers.is_empty() && writers.iter().all(|id| gives_label(&self.graph.nodes[*id]))
    }

    fn report(&mut self, span: Span, message: String) {
        let help = "keep the command fixed: write the text to a file, and have the command read that";
        self.out.push(Diagnostic::new(Code::ShellInjection, span, message).with_help(help));
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn in_a_step() {
        check(
            "
name: w
state: {count: 3}
steps:
  - {id: a, type: llm_call, prompt: p, output: note}
  - id: b
    type: tool
    depends_on: [a]
    tool_name: shell_command
    tool_args: {command: 'git log -{state.count} --grep {state.note} ${HOME}'}
#                                                       ^^^^^^^^^^^^ shell-injection: `{state.note}` pastes text into a command, which may run it
  - {id: c, type: tool, depends_on: [a], tool_name: shell_command, tool_args: {command: state.note}}
#                                                                                             ^^^^ shell-injection: what `a` gives is run as a command
",
        );
    }

    #[test]
    fn through_a_template_node() {
        check(
            "
state: {text: str, verdict: str, line: str, given: str}
nodes:
  sort: {kind: classify, labels: [bug, idea]}
  build: {kind: template, template: 'file {verdict} {text}', out: line}
#                                                   ^^^^^^ shell-injection: `{text}` pastes text into a command, which may run it
  file: {kind: tool, tool: std.shell, inputs: {command: line}}
  other: {kind: tool, tool: std.shell, inputs: {command: given}}
",
        );
    }
}
