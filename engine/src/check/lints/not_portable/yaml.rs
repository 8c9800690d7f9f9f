//! Both tools read YAML with PyYAML, and then demand the types that they declare.

use super::Causes;
use crate::catalog::VERDICT;
use crate::diagnostic::Span;
use crate::graph::Graph;
use crate::shape::{Data, Member, Role, Setting};
use crate::syntax::{Style, Text};
use crate::value::Type;

pub(super) fn find(graph: &Graph, causes: &mut Causes) {
    Finder { graph, file: &graph.source.text, causes }.setting(&graph.document, false);
}

struct Finder<'a> {
    graph: &'a Graph,
    file: &'a str,
    causes: &'a mut Causes,
}

impl Finder<'_> {
    fn setting(&mut self, setting: &Setting, is_in_brackets: bool) {
        let written = self.file.get(setting.span.range()).unwrap_or_default();
        let is_inside = is_in_brackets || written.starts_with(['{', '[']);
        setting.items().iter().for_each(|item| self.setting(item, is_inside));
        for member in setting.members().iter().filter(|member| member.is_written) {
            let after_key = self.file.get(member.key.span.end as usize..).unwrap_or_default();
            if after_key.strip_prefix(':').is_some_and(|gap| gap.trim_start_matches(' ').starts_with('\t')) {
                self.causes.add(member.key.span, "cannot read a tab after a colon", "use a space");
            }
            if let Some(span) = self.misread(member) {
                self.not_text(span);
            }
            self.setting(&member.value, is_inside);
        }
        match &setting.data {
            Data::Text(text, _) => self.text(text, setting.span, is_in_brackets),
            Data::Template(template) => self.text(&template.text, setting.span, is_in_brackets),
            _ => {}
        }
    }

    /// A key or a value that is text here only because of the type of its field.
    fn misread(&self, member: &Member) -> Option<Span> {
        let state = &self.graph.state;
        let differs = |value: &Setting| {
            let (node, ty) = (value.raw()?, state.type_of(&member.key));
            (node.value().to_text() != node.value_as(ty).to_text()).then_some(node.span)
        };
        match member.key_role {
            Role::NodeId => member.key_as(Type::ANY).as_str().is_none().then_some(member.key.span),
            Role::Label => {
                let [there, here] = [Type::ANY, state.type_of(VERDICT)].map(|ty| member.key_as(ty).to_text());
                (there != here).then_some(member.key.span)
            }
            Role::Fact => differs(&member.value),
            Role::FieldId => differs(member.value.get("default")),
            _ => None,
        }
    }

    fn text(&mut self, text: &Text, span: Span, is_in_brackets: bool) {
        let is_plain = text.span == span && self.file.get(span.range()) == Some(text);
        if !is_plain || self.file[..span.start as usize].ends_with("!!str ") {
            return;
        }
        if is_in_brackets && text.contains('?') {
            self.causes.add(span, "cannot read a bare `?` inside brackets", "put the text in quotes");
        }
        if Style::Plain.read(&text.value, Type::ANY).as_str().is_none() {
            self.not_text(span);
        }
    }

    fn not_text(&mut self, span: Span) {
        self.causes.add(span, "reads this as a number or a flag, where it needs text", "put it in quotes");
    }
}
