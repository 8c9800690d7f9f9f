//! What is under the cursor, in Markdown.

mod docs;
mod markdown;
mod parts;

use super::File;
use super::cursor::{Cursor, Place};
use super::names::{Meaning, Mention, graphs_in_file};
use super::tokens::{function_name, walk_terms};
use crate::catalog::{self, KindId};
use crate::diagnostic::Span;
use crate::graph::{Graph, Node, Rule};
use crate::rules::clips::TermKind;
use crate::shape::{Role, Shape};
use docs::{of_key, of_kind, of_parameter, of_tool};
use markdown::{paragraphs, sentence};
use parts::{of_field, of_node, of_rule, rendered, templates};

#[derive(Debug)]
pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

pub fn hover(file: &File, offset: u32) -> Option<Hover> {
    let cursor = Cursor::find(&file.source, &file.syntax.root, file.shape(), offset)?;
    let (span, head) = match (declared(&cursor, &file.graph), file.mention_at(offset)) {
        (None, Some(mention)) => (mention.span(), of_name(file, mention)),
        (declared, _) => (cursor.span, declared),
    };
    let mut parts = Vec::from_iter(head);
    if file.is_graph() {
        let has_template_here =
            |node: &&Node| templates(node).iter().any(|(_, it)| it.text.span.touches(offset));
        let node = file.graph.nodes.iter().filter(|node| node.span.touches(offset)).find(has_template_here);
        parts.extend(node.and_then(|node| rendered(file.preview().ok()?, &file.graph, node, Some(offset))));
        for (path, graph) in graphs_in_file(&file.graph) {
            let rule = graph.rules.iter().find(|rule| rule.span.touches(offset));
            parts.extend(
                rule.into_iter().flat_map(|rule| {
                    function_at(rule, offset).into_iter().chain([of_rule(file, &path, rule)])
                }),
            );
        }
    }
    (!parts.is_empty()).then(|| Hover { span, markdown: parts.join("\n\n---\n\n") })
}

/// What the file's shape says about a key or a kind.
fn declared(cursor: &Cursor, graph: &Graph) -> Option<String> {
    let level = cursor.level()?;
    match cursor.place {
        Place::Key | Place::FirstKeyOfList => level.declared().map(of_key),
        Place::Value(Shape::Text(Role::Kind)) => {
            let (tagged, name) = (level.tagged?, level.text(level.key)?);
            let kind = catalog::find_kind(graph.dialect.family(), name);
            match tagged.variant(name) {
                Some(variant) if variant.doc != kind.doc => {
                    Some(format!("**{name}** {}\n\n{}", tagged.noun, variant.doc))
                }
                _ => (kind.id != KindId::Unknown).then(|| of_kind(kind)),
            }
        }
        Place::Value(_) => None,
    }
}

fn of_name(file: &File, Mention { name, meaning, graph, .. }: &Mention) -> Option<String> {
    // The run is that of the file's own graph.
    let preview = || std::sync::Arc::ptr_eq(graph, &file.graph).then(|| file.preview().ok()).flatten();
    let tool = |name: &str| file.toolbox().find(graph.dialect.family(), name);
    match meaning {
        Meaning::Node => Some(of_node(graph, graph.node(name)?, preview())),
        Meaning::Field => of_field(graph, name, preview()),
        Meaning::Fact => of_field(graph, graph.state.mirrors().fields(name).next()?, preview()),
        Meaning::Label(giver) => {
            let nodes =
                graph.nodes.iter().filter(|node| giver.as_ref().is_none_or(|giver| node.id.text == *giver));
            let givers = nodes.filter(|node| node.ports.verdicts.iter().any(|label| label.text == name.text));
            Some(sentence(&format!("`{name}` is a verdict of"), givers.map(|node| &node.id), "and"))
                .filter(|it| !it.is_empty())
        }
        Meaning::Tool => tool(name).map(of_tool),
        Meaning::Argument(its_tool) => tool(its_tool)?.parameter(name).map(of_parameter),
        Meaning::Subgraph => Some(paragraphs([
            format!("The graph `{}`", graph.name),
            sentence("Its nodes are", graph.node_names(), "and"),
            sentence("Its fields are", graph.state.names(), "and"),
        ])),
        Meaning::Class => {
            Some(sentence("Its fields are", graph.state.names(), "and")).filter(|it| !it.is_empty())
        }
        Meaning::Rule | Meaning::Kind | Meaning::Pack => None,
    }
}

fn function_at(rule: &Rule, offset: u32) -> Option<String> {
    let mut found = None;
    walk_terms(&rule.when, &mut |term| {
        if let TermKind::Call(function, _) = &term.kind
            && function_name(term, function).touches(offset)
        {
            found = Some(format!("`{}`: {}", function.name, function.doc));
        }
    });
    found
}

#[cfg(test)]
mod tests;
