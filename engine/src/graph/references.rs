//! Who names what.

use super::{Action, Graph, Node, NodeId, Parallel, Rule, Sink};
use crate::catalog::{self, Family, Ports};
use crate::diagnostic::Name;
use crate::rules::Reference;
use crate::shape::Setting;

impl Node {
    /// The nodes and fields that this reads or leads to. What it writes is in its ports.
    pub fn references(&self, visit: &mut impl FnMut(Reference)) {
        let nodes = self.depends_on.iter().cloned().chain(self.timeout_target());
        nodes.for_each(|node| visit(Reference::Node(node)));
        port_references(&self.ports, visit);
    }

    /// Where the run goes when nobody answers this node in time.
    pub fn timeout_target(&self) -> Option<Name> {
        timeout_target(&self.config).filter(|_| self.kind.id == catalog::KindId::Interrupt)
    }
}

impl Rule {
    /// The nodes, facts and fields that its condition and its actions read or lead to.
    pub fn references(&self, visit: &mut impl FnMut(Reference)) {
        self.when.references(visit);
        for action in &self.actions {
            match action {
                Action::Goto(target) | Action::Retry { target, .. } => visit(Reference::Node(target.clone())),
                Action::Parallel(parallel) => parallel.references(visit),
                Action::Interrupt(config) => {
                    timeout_target(config).into_iter().for_each(|target| visit(Reference::Node(target)));
                    port_references(&Ports::of(config), visit);
                }
                Action::Assert { slots, .. } => {
                    let fields =
                        slots.iter().flat_map(|slots| slots.placeholders()).filter_map(|it| it.field.clone());
                    fields.for_each(|field| visit(Reference::Field(field)));
                }
                Action::Retract(pattern) => pattern.references(visit),
                Action::Halt { .. } => {}
            }
        }
    }

    /// What the answer to its interrupt reads and writes.
    pub fn answer_ports(&self) -> Option<Ports> {
        self.interrupt()
            .map(|config| catalog::find_kind(Family::Stargraph, "interrupt").ports(config, config.span))
    }
}

impl Parallel {
    fn references(&self, visit: &mut impl FnMut(Reference)) {
        self.targets.iter().chain(&self.join).for_each(|node| visit(Reference::Node(node.clone())));
    }
}

impl Graph {
    /// Every use of a name, other than to declare it or to write it.
    pub fn references(&self, visit: &mut impl FnMut(Reference)) {
        self.nodes.iter().for_each(|node| node.references(visit));
        self.rules.iter().for_each(|rule| rule.references(visit));
        self.blocks().iter().for_each(|block| block.references(visit));
    }

    /// The names of the facts that its rules assert.
    pub fn asserted_facts(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rule| &rule.actions).filter_map(|action| match action {
            Action::Assert { fact, .. } => Some(fact.as_str()),
            _ => None,
        })
    }

    /// Whether anything can depend on the answer to a question asked at `node`, which writes `answer`.
    ///
    /// An answer's keys may name any field, so a rule at an asking node that tests the state reads it.
    pub fn reads_answer(&self, node: NodeId, answer: &Ports) -> bool {
        let asker = &self.nodes[node];
        let is_answer = |field: &str| answer.writes.iter().any(|port| port.field.text == field);
        let names_answer = |reference: &Reference| match reference {
            Reference::Field(name) => is_answer(name),
            Reference::Fact(name) => self.state.mirrors().fields(name).any(|field| is_answer(field)),
            Reference::Node(_) => false,
        };
        let mut is_read = false;
        self.references(&mut |reference| is_read |= names_answer(&reference));
        if let Sink::Step(_) = asker.sink {
            let is_asker = |name: &Name| name.text == asker.id.text;
            is_read |= self.nodes.iter().any(|other| other.ports.steps.iter().any(is_asker));
            for rule in &self.rules {
                rule.when.references(&mut |reference| {
                    is_read |= matches!(reference, Reference::Node(name) if is_asker(&name))
                });
            }
        } else if asker.kind.id == catalog::KindId::Interrupt {
            let is_anchored_test =
                |rule: &Rule| rule.when.anchors().is_some() && !rule.when.tests_only_the_node();
            is_read |= self.rules_at(node).any(|rule| is_anchored_test(&self.rules[rule]));
        }
        is_read
    }
}

fn port_references(ports: &Ports, visit: &mut impl FnMut(Reference)) {
    ports.steps.iter().for_each(|step| visit(Reference::Node(step.clone())));
    ports.reads.iter().for_each(|port| visit(Reference::Field(port.field.clone())));
}

/// The node in an interrupt's `on_timeout: goto:NODE`.
pub fn timeout_target(config: &Setting) -> Option<Name> {
    let text = config.get("on_timeout").text()?;
    let target = text.strip_prefix("goto:")?.trim_start();
    Some(text.name_at(text.len() - target.len()..text.len()))
}
