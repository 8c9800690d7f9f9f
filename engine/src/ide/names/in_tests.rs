use std::sync::Arc;

use super::{Meaning, Mentions, Usage};
use crate::catalog::VERDICT;
use crate::diagnostic::{Name, Span};
use crate::graph::{Graph, Node, Sink};
use crate::ide::File;
use crate::preview::ANSWER_KEY;
use crate::shape::{self, Data, Member, Role, Setting};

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

/// The pieces of a name between `separators`.
fn parts<'a>(name: &'a Name, separators: &'a [char]) -> impl Iterator<Item = Name> {
    name.split(separators).scan(name.span.start, |start, part| {
        let end = (*start + part.len() as u32).min(name.span.end);
        let span = Span { start: std::mem::replace(start, end + 1).min(end), end };
        Some(Name::new(part, span))
    })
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
    let mut names = parts(&member.key, &['.', '[']);
    match (names.next(), names.next()) {
        (Some(field), Some(step)) if field.text == "steps" => {
            out.add(graph, step, Meaning::Node, Usage::Reads)
        }
        (Some(field), _) => out.add(graph, field, Meaning::Field, Usage::Reads),
        (None, _) => {}
    }
    if member.key.text == VERDICT {
        label(graph, &member.value, None, out);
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
        for Member { key, .. } in output.members().iter().filter(|member| !member.key.starts_with('$')) {
            // A step's output is any value, and its keys are its own.
            let is_field = match &node.sink {
                Sink::Fields => true,
                Sink::Step(path) => path.as_ref().is_some_and(|path| path.field == key.text),
            };
            if is_field {
                out.add(graph, key.clone(), Meaning::Field, Usage::Writes);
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
