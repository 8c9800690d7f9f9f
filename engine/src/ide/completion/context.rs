//! The graph and the node that the cursor is in, and the names that they offer.

use indexmap::IndexSet;

use super::Completion;
use crate::catalog::{Origin, VERDICT};
use crate::diagnostic::Span;
use crate::graph::{Dialect, Graph, Node, Openness};
use crate::ide::cursor::Cursor;
use crate::ide::{Category, File, Workspace};
use crate::shape::Role;
use crate::syntax::{Style, inline_yaml};

pub(super) struct Context<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) file: &'a File,
    pub(super) cursor: Cursor<'a>,
    pub(super) offset: u32,
    pub(super) graph: &'a Graph,
    /// The node that is being declared, routed from, or given a fixture.
    pub(super) node: Option<&'a Node>,
    /// The graphs whose fields `graph` sees as well, outermost first.
    around: Vec<&'a Graph>,
}

impl<'a> Context<'a> {
    pub(super) fn new(workspace: &'a Workspace, file: &'a File, cursor: Cursor<'a>, offset: u32) -> Self {
        let (mut graph, mut node, mut around) =
            (&*file.graph, None::<&Node>, Vec::from_iter(file.parent.as_deref()));
        for level in &cursor.levels {
            if let Some(child) = node.and_then(|node| node.child.as_deref()).filter(|_| level.is_document) {
                around.push(std::mem::replace(&mut graph, child));
            }
            if let Some(rule) = level.text_with_role(Role::RuleId).and_then(|id| graph.rule_id(id)) {
                let anchors = graph.rules[rule].when.anchors().filter(|anchors| anchors.len() == 1);
                node = anchors.and_then(|anchors| graph.node(&anchors[0]));
            } else if let Some(id) = level.text_with_role(Role::NodeId) {
                node = graph.node(id);
            } else if let Some(Role::NodeId | Role::Node) = level.key_role() {
                node = graph.node_at(level.key.trim_end_matches('?')).map(|(_, node)| node);
            }
        }
        Self { workspace, file, cursor, offset, graph, node, around }
    }

    /// The key or value up to the cursor, as it is written.
    pub(super) fn before(&self) -> &'a str {
        self.file.source.slice(Span { end: self.offset, ..self.cursor.span })
    }

    /// The characters around the cursor that `is_part` accepts, within the key or value and its line.
    pub(super) fn word(&self, is_part: impl Fn(char) -> bool) -> Span {
        let is_part = |c: char| is_part(c) && c != '\n' && c != '\r';
        let (before, after) =
            (self.before(), self.file.source.slice(Span { start: self.offset, ..self.cursor.span }));
        let behind = before.len() - before.trim_end_matches(is_part).len();
        let ahead = after.len() - after.trim_start_matches(is_part).len();
        Span { start: self.offset - behind as u32, end: self.offset + ahead as u32 }
    }

    /// What follows `offset` on its line.
    pub(super) fn rest_of_line(&self, offset: u32) -> &'a str {
        self.file.source.slice(Span { start: offset, end: self.file.source.line_at(offset).end })
    }

    /// Puts an item that is a whole key or value in quotes, if it needs them and has none.
    pub(super) fn quoted(&self, item: Completion) -> Completion {
        match (self.cursor.style, item.category) {
            (Style::Plain, Category::Node | Category::Field | Category::Label) => {
                item.spelled(|text| inline_yaml(&text.into()))
            }
            _ => item,
        }
    }

    /// The names that can stand where text has this role.
    pub(super) fn names(&self, role: Role) -> Vec<Completion> {
        match role {
            Role::Node => nodes(self.graph),
            Role::RouteTarget => {
                let done = Completion::new(crate::formats::DONE, Category::Keyword).with_doc("Ends the run.");
                nodes(self.graph).into_iter().chain([done]).collect()
            }
            Role::Reads | Role::Writes(_) | Role::OutputPath => self.fields(),
            Role::ChildField => {
                self.node.and_then(|node| node.child.as_deref()).map(fields).unwrap_or_default()
            }
            Role::Fact => self.facts(),
            Role::Label => self.labels(),
            Role::Tool => self.tools(),
            Role::ToolArgument => self.arguments(),
            _ => Vec::new(),
        }
    }

    pub(super) fn fields(&self) -> Vec<Completion> {
        let mut seen = IndexSet::new();
        let all = [self.graph].into_iter().chain(self.around.iter().rev().copied()).flat_map(fields);
        all.filter(|field| seen.insert(field.label.clone())).collect()
    }

    pub(super) fn facts(&self) -> Vec<Completion> {
        let fields = self.graph.state.fields.values();
        let mut facts: Vec<_> = fields
            .map(|it| Completion::new(it.fact().clone(), Category::Field).with_detail(it.ty.to_string()))
            .collect();
        let actions = self.graph.rules.iter().flat_map(|rule| &rule.actions);
        let asserted = actions.filter_map(|action| match action {
            crate::graph::Action::Assert { fact, .. } => Some(fact.as_str()),
            _ => None,
        });
        facts.extend(Completion::each(asserted.collect::<IndexSet<_>>(), Category::Variable));
        facts
    }

    /// The verdicts of this node. One that gives none passes on whichever was given before it.
    pub(super) fn labels(&self) -> Vec<Completion> {
        let givers = match self.node.filter(|node| !node.ports.verdicts.is_empty()) {
            Some(node) => std::slice::from_ref(node),
            None => &self.graph.nodes,
        };
        let verdicts = givers.iter().flat_map(|node| &node.ports.verdicts);
        Completion::each(verdicts.map(|verdict| verdict.as_str()).collect::<IndexSet<_>>(), Category::Label)
    }

    /// The values that a field is known to take.
    pub(super) fn values_of(&self, field: &str) -> Vec<Completion> {
        let choices = self.graph.state.fields.get(field).map_or(&[][..], |field| &field.choices);
        match self.graph.state.input_type(field).base {
            _ if !choices.is_empty() => {
                choices.iter().map(|it| Completion::new(it.value.to_text(), Category::Keyword)).collect()
            }
            _ if field == VERDICT => self.labels(),
            crate::value::BaseType::Bool => Completion::each(["True", "False"], Category::Keyword),
            _ => Vec::new(),
        }
    }

    fn tools(&self) -> Vec<Completion> {
        // Stargraph's IR names a tool with its version.
        let version = if self.graph.dialect == Dialect::Ir { "@1" } else { "" };
        let tools = self.file.toolbox().all(self.graph.dialect.family());
        let tools =
            tools.map(|tool| Completion::new(tool.name.clone(), Category::Function).with_doc(&*tool.doc));
        tools.map(|tool| tool.spelled(|name| format!("{name}{version}"))).collect()
    }

    fn arguments(&self) -> Vec<Completion> {
        let name = self.node.and_then(|node| node.ports.tools.first());
        let tool = name.and_then(|name| self.file.toolbox().find(self.graph.dialect.family(), name));
        let parameters = tool.into_iter().flat_map(|tool| &tool.parameters).map(|it| {
            let detail = format!("{}{}", it.ty, if it.is_required { ", required" } else { "" });
            Completion::new(it.name.clone(), Category::Argument).with_detail(detail).with_doc(&*it.doc)
        });
        parameters.collect()
    }
}

pub(super) fn nodes(graph: &Graph) -> Vec<Completion> {
    let nodes = graph.nodes.iter().filter(|node| !node.id.is_empty());
    nodes
        .map(|it| Completion::new(it.id.text.clone(), Category::Node).with_detail(it.kind_name.text.clone()))
        .collect()
}

/// The declared fields, and those that nodes write where the state takes any.
pub(super) fn fields(graph: &Graph) -> Vec<Completion> {
    let ports = graph.nodes.iter().filter(|_| graph.state.openness != Openness::Closed);
    let written = ports.flat_map(|node| &node.ports.writes).filter(|port| port.origin != Origin::Default);
    let names: IndexSet<_> = graph.state.names().chain(written.map(|port| port.field.as_str())).collect();
    let field =
        |name| Completion::new(name, Category::Field).with_detail(graph.state.input_type(name).to_string());
    names.into_iter().map(field).collect()
}
