use std::sync::Arc;

use super::{Meaning, Mentions, Usage, parts};
use crate::catalog::VERDICT;
use crate::diagnostic::{Name, Span};
use crate::graph::{Graph, Node, Sink};
use crate::ide::File;
use crate::preview::ANSWER_KEY;
use crate::shape::{self, Data, Member, Role, Setting};
use crate::syntax;

pub(super) fn collect(file: &File, out: &mut Mentions) {
    let graph = &file.graph;
    shape::read(&file.syntax.root, file.shape(), "", &mut Vec::new()).walk(None, &mut |setting, _| {
        if let Data::Text(path, Role::Node) = &setting.data {
            node_path(graph, &path.name(), out);
        }
        for member in setting.members() {
            match member.key_role {
                Role::Node => fixture(graph, member, out),
                Role::Reads => state_path(graph, member, out),
                _ => {}
            }
        }
    });
}

/// Notes each node in `parent/child`, and gives the last with its graph.
fn node_path<'g>(
    root: &'g Arc<Graph>,
    path: &Name,
    out: &mut Mentions,
) -> Option<(&'g Arc<Graph>, &'g Node)> {
    let mut found: Option<(_, &Node)> = None;
    for name in parts(path, &['/', '?']).filter(|name| !name.is_empty()) {
        let graph = found.map_or(Some(root), |(_, node)| node.child.as_ref())?;
        let node = graph.node(&name);
        out.add(graph, name, Meaning::Node, Usage::Reads);
        found = Some((graph, node?));
    }
    found
}

/// An input, or an expected value under a path such as `order.total` or `steps.ID.output`.
fn state_path(graph: &Arc<Graph>, member: &Member, out: &mut Mentions) {
    let path: Vec<_> = parts(&member.key, &['.', '[']).collect();
    out.add_root(graph, &path);
    inside(graph, &path, member.value.raw(), out);
    if member.key.text == VERDICT {
        label(graph, &member.value, None, out);
    }
}

/// Notes the names in the value that is written for a path into the state.
fn inside(graph: &Arc<Graph>, path: &[Name], value: Option<&syntax::Node>, out: &mut Mentions) {
    out.add_inside(graph, path, value.and_then(|it| Some(it.scalar()?.text.name())).as_slice());
    for entry in value.into_iter().flat_map(syntax::Node::entries) {
        inside(graph, &[path, std::slice::from_ref(&entry.key)].concat(), Some(&entry.value), out);
    }
}

fn fixture(root: &Arc<Graph>, fixture: &Member, out: &mut Mentions) {
    let Some((graph, node)) = node_path(root, &fixture.key, out) else { return };
    let is_question = fixture.key.ends_with('?');
    let giver = Some(node).filter(|node| !node.ports.verdicts.is_empty() && !is_question);
    let is_answered_by_label = giver.is_some() || is_question;
    let visits = fixture.value.items().iter().chain([&fixture.value]);
    for output in visits {
        if is_answered_by_label {
            label(graph, output, giver, out);
            label(graph, output.get(ANSWER_KEY), giver, out);
        }
        label(graph, output.get(VERDICT), giver, out);
        let fields = output.members().iter().filter(|member| !member.key.starts_with('$'));
        match &node.sink {
            Sink::Fields => {
                let answered = output.get(ANSWER_KEY).raw().into_iter().flat_map(syntax::Node::entries);
                for key in fields.map(|it| &it.key).chain(answered.map(|it| &it.key)) {
                    out.add(graph, key.clone(), Meaning::Field, Usage::Writes);
                }
            }
            // A step's output is any value, which may stand under the name of its field.
            Sink::Step(sink) => {
                let path = ["steps", &node.id, "output"].map(|name| Name::new(name, Span::default()));
                inside(graph, &path, output.raw(), out);
                for Member { key, value, .. } in fields {
                    if sink.as_ref().is_some_and(|sink| sink.field == key.text) {
                        out.add(graph, key.clone(), Meaning::Field, Usage::Writes);
                        inside(graph, &path, value.raw(), out);
                    } else {
                        inside(graph, &[&path, std::slice::from_ref(key)].concat(), value.raw(), out);
                    }
                }
            }
        }
    }
}

fn label(graph: &Arc<Graph>, value: &Setting, giver: Option<&Node>, out: &mut Mentions) {
    if let Some(scalar) = value.raw().and_then(|node| node.scalar()) {
        out.add(
            graph,
            scalar.text.name(),
            Meaning::Label(giver.map(|node| node.id.text.clone())),
            Usage::Reads,
        );
    }
}
