use std::sync::Arc;

use super::{BODY_TEMPLATE, Meaning, Mentions, Usage, compared, parts};
use crate::catalog::{KindId, Origin, Ports};
use crate::diagnostic::{Name, Span};
use crate::graph::{Action, Graph, Node, Rule};
use crate::rules::{NODE_FACT, Reference};
use crate::shape::{Data, Role, Setting};
use crate::syntax;
use crate::template::{Placeholder, Template, is_identifier};

struct Collector<'a> {
    graph: &'a Arc<Graph>,
    /// The graphs that this one is written inside, innermost first.
    around: &'a [&'a Arc<Graph>],
    out: &'a mut Mentions,
}

pub(super) fn collect(graph: &Arc<Graph>, around: &[&Arc<Graph>], out: &mut Mentions) {
    let mut collector = Collector { graph, around, out };
    for field in graph.state.fields.values().filter(|field| field.file.is_none()) {
        collector.add(field.name.clone(), Meaning::Field, Usage::Declares);
    }
    graph.state.class.iter().for_each(|class| collector.add(class.clone(), Meaning::Class, Usage::Reads));
    graph.packs.mounts.iter().for_each(|it| collector.add(it.id.clone(), Meaning::Pack, Usage::Reads));
    graph.nodes.iter().for_each(|node| collector.node(node));
    graph.rules.iter().for_each(|rule| collector.rule(rule));
    for name in graph.blocks().iter().flat_map(|block| block.targets.iter().chain(&block.join)) {
        collector.node_use(name.clone());
    }
    for member in graph.document.members().iter().flat_map(|section| section.value.members()) {
        match member.key_role {
            Role::Node => collector.node_use(member.key.clone()),
            Role::Reads if is_identifier(&member.key) => {
                collector.add(member.key.clone(), Meaning::Field, Usage::Reads)
            }
            _ => {}
        }
    }
}

impl Collector<'_> {
    fn add(&mut self, name: Name, meaning: Meaning, usage: Usage) {
        self.out.add(self.graph, name, meaning, usage);
    }

    /// A copy of the state brings the records of the steps around it.
    fn node_use(&mut self, name: Name) {
        let home =
            [self.graph].into_iter().chain(self.around.iter().copied()).find(|it| it.node(&name).is_some());
        self.out.add(home.unwrap_or(self.graph), name, Meaning::Node, Usage::Reads);
    }

    fn node(&mut self, node: &Node) {
        self.add(node.id.clone(), Meaning::Node, Usage::Declares);
        let kind = if node.kind.id == KindId::Python { Meaning::Class } else { Meaning::Kind };
        self.add(node.kind_name.clone(), kind, Usage::Reads);
        node.depends_on.iter().cloned().chain(node.timeout_target()).for_each(|name| self.node_use(name));
        if node.kind.id == KindId::Interrupt {
            self.answer_keys(&node.config);
        }
        self.ports(&node.ports, node.child.is_none());
        self.labels(&node.ports, Some(node));
        node.config.walk(None, &mut |setting, holder| {
            self.paths(setting, holder.is_some_and(|it| it.key.text == BODY_TEMPLATE));
            let keys = setting.members().iter().map(|member| (member.key_role, member.key.clone()));
            let text =
                if let Data::Text(text, role) = &setting.data { Some((*role, text.name())) } else { None };
            for (role, name) in keys.chain(text) {
                match (role, &node.child, node.ports.tools.first()) {
                    (Role::GraphFile, Some(child), _) => {
                        self.out.add(child, name, Meaning::Subgraph, Usage::Reads)
                    }
                    (Role::ChildField, Some(child), _) => {
                        self.out.add(child, name, Meaning::Field, Usage::Reads)
                    }
                    (Role::ToolArgument, _, Some(tool)) => {
                        self.add(name, Meaning::Argument(tool.text.clone()), Usage::Reads)
                    }
                    (Role::Tool, ..) => self.add(name, Meaning::Tool, Usage::Reads),
                    _ => {}
                }
            }
        });
        if let Some(child) =
            node.child.as_ref().filter(|child| Arc::ptr_eq(&child.source, &self.graph.source))
        {
            collect(child, &[&[self.graph], self.around].concat(), self.out);
        }
    }

    /// The names along paths into the state. The ports have the first of each, except in a webhook's body.
    fn paths(&mut self, setting: &Setting, is_body: bool) {
        let graph = self.graph;
        match &setting.data {
            Data::Template(template) => {
                let deep = template.placeholders().filter(|it| !it.accesses.is_empty());
                deep.for_each(|it| self.out.add_inside(graph, &path_of(it), &[]));
            }
            Data::Text(text, _) if is_body => {
                for path in Template::parse_body(text).placeholders().map(path_of) {
                    self.out.add_root(graph, &path);
                    self.out.add_inside(graph, &path, &[]);
                }
            }
            Data::StateValue(path, field) => {
                let written = Name::new(path.to_string(), Span { end: setting.span.end, ..field.span });
                self.out.add_inside(graph, &Vec::from_iter(parts(&written, &['.', '['])), &[]);
            }
            _ => {}
        }
    }

    /// The keys of an answer go to the fields of the same names.
    fn answer_keys(&mut self, question: &Setting) {
        let part = |key| question.get("schema").get(key).raw().into_iter();
        let keys = part("properties").flat_map(syntax::Node::entries).map(|entry| entry.key.clone());
        let required = part("required").flat_map(syntax::Node::items);
        for key in keys.chain(required.filter_map(|item| Some(item.scalar()?.text.name()))) {
            self.add(key, Meaning::Field, Usage::Writes);
        }
    }

    /// What a subgraph writes by name is mentioned in that graph, so its node's fixed writes are not.
    fn ports(&mut self, ports: &Ports, with_fixed: bool) {
        ports.steps.iter().for_each(|step| self.node_use(step.clone()));
        for (ports, usage) in [(&ports.reads, Usage::Reads), (&ports.writes, Usage::Writes)] {
            for port in ports.iter().filter(|port| with_fixed || port.origin != Origin::Fixed) {
                self.out.add_implied(self.graph, port.field.clone(), Meaning::Field, usage, port.origin);
            }
        }
    }

    fn labels(&mut self, ports: &Ports, giver: Option<&Node>) {
        let origin = if giver.is_some_and(|node| !node.kind.verdicts.is_empty()) {
            Origin::Fixed
        } else {
            Origin::Written
        };
        for label in &ports.verdicts {
            let meaning = Meaning::Label(giver.map(|node| node.id.text.clone()));
            self.out.add_implied(self.graph, label.clone(), meaning, Usage::Declares, origin);
        }
    }

    fn rule(&mut self, rule: &Rule) {
        if !rule.is_generated {
            self.add(rule.id.clone(), Meaning::Rule, Usage::Declares);
        }
        if let Some((question, answer)) = rule.interrupt().zip(rule.answer_ports()) {
            self.answer_keys(question);
            self.ports(&answer, true);
            self.labels(&answer, None);
        }
        rule.references(&mut |reference| match reference {
            Reference::Node(name) => self.node_use(name),
            Reference::Field(name) => self.add(name, Meaning::Field, Usage::Reads),
            Reference::Fact(name) => {
                let is_field =
                    self.graph.state.fields.get(&name.text).is_some_and(|it| *it.fact() == name.text);
                let origin = if rule.is_generated { Origin::Fixed } else { Origin::Written };
                let meaning = if is_field { Meaning::Field } else { Meaning::Fact };
                self.out.add_implied(self.graph, name, meaning, Usage::Reads, origin);
            }
        });
        for action in &rule.actions {
            if let Action::Assert { fact, .. } = action {
                self.add(fact.clone(), Meaning::Fact, Usage::Writes);
            }
        }
        self.comparisons(rule);
    }

    fn comparisons(&mut self, rule: &Rule) {
        let giver = match rule.when.anchors().as_deref() {
            Some([anchor]) => self.graph.node(anchor).filter(|node| !node.ports.verdicts.is_empty()),
            _ => None,
        };
        let meaning = Meaning::Label(giver.map(|node| node.id.text.clone()));
        for label in compared::labels(&rule.when) {
            self.add(label, meaning.clone(), Usage::Reads);
        }
        compared::in_slots(&rule.when, |fact, _| fact == NODE_FACT)
            .into_iter()
            .for_each(|it| self.node_use(it));
        for (path, texts) in compared::in_expressions(&rule.when) {
            self.out.add_inside(self.graph, &path, &texts);
        }
    }
}

fn path_of(placeholder: &Placeholder) -> Vec<Name> {
    placeholder.field.iter().chain(placeholder.accesses.iter().map(|it| it.name())).cloned().collect()
}
