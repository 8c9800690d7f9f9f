//! What a file declares, as a tree, and the search for a declaration in all files.

use std::sync::Arc;

use super::file::Content;
use super::{Category, File, Location, Workspace};
use crate::diagnostic::{Name, Span};
use crate::graph::{Graph, Rule};
use crate::value::Str;

const MOST_MATCHES: usize = 1000;

#[derive(Debug)]
pub struct Item {
    /// Its span lies within `span`.
    pub name: Name,
    pub detail: Str,
    pub category: Category,
    pub span: Span,
    pub children: Vec<Item>,
}

/// The file's top-level keys, each with the fields, nodes, rules or scenarios under it.
pub fn outline(file: &File) -> Vec<Item> {
    let entries = file.syntax.root.entries().iter();
    let category = if file.content == Content::Fixtures { Category::Node } else { Category::Key };
    let mut sections: Vec<_> =
        entries.map(|entry| Item::new(entry.key.clone(), "", category, entry.span())).collect();
    for item in declarations(file) {
        if let Some(section) = sections.iter_mut().find(|section| section.span.contains(item.span)) {
            section.children.push(item);
        }
    }
    sections.retain(|section| !section.name.trim().is_empty());
    sections
}

/// The declarations in the workspace whose names fit `query`, each with the name of its graph.
pub fn search(workspace: &Workspace, query: &str) -> Vec<(Item, Location, Str)> {
    let mut found = Vec::new();
    for file in workspace.files(None) {
        let mut pending = declarations(&file);
        pending.reverse();
        while let Some(mut item) = pending.pop() {
            pending.extend(item.children.drain(..).rev());
            if fits(&item.name, query) {
                let location = file.at(item.name.span);
                found.push((item, location, file.graph.name.text.clone()));
            }
        }
    }
    found.sort_by_key(|(item, ..)| !item.name.starts_with(query));
    found.truncate(MOST_MATCHES);
    found
}

/// Whether `name` has the letters of `typed` in their order, in either case.
pub(super) fn fits(name: &str, typed: &str) -> bool {
    let mut letters = name.chars();
    typed.chars().all(|wanted| letters.any(|letter| letter.to_lowercase().eq(wanted.to_lowercase())))
}

fn declarations(file: &File) -> Vec<Item> {
    let Some(suite) = file.suite_if_own() else {
        return if file.is_graph() { of_graph(&file.graph) } else { Vec::new() };
    };
    let scenarios =
        suite.scenarios.iter().map(|it| Item::new(it.name.clone(), "", Category::Scenario, it.span));
    let properties = suite
        .always
        .iter()
        .map(|it| Item::new(Name::new(it.claim.to_string(), it.span), "", Category::Scenario, it.span));
    scenarios.chain(properties).filter(Item::is_named).collect()
}

fn of_graph(graph: &Graph) -> Vec<Item> {
    let fields = graph.state.fields.values().filter(|field| field.file.is_none());
    let fields =
        fields.map(|it| Item::new(it.name.clone(), it.ty.to_string(), Category::Field, it.name.span));
    let nodes = graph.nodes.iter().map(|node| {
        let inline = node.child.as_ref().filter(|child| Arc::ptr_eq(&child.source, &graph.source));
        let mut item = Item::new(node.id.clone(), node.kind_name.text.clone(), Category::Node, node.span);
        item.children = inline.map(|child| of_graph(child)).unwrap_or_default();
        item.children.retain(|child| item.span.contains(child.span));
        item
    });
    let rule = |rule: &Rule| {
        let detail = rule.route().or(rule.actions.first()).map(ToString::to_string).unwrap_or_default();
        Item::new(rule.id.clone(), detail, Category::Rule, rule.span)
    };
    let mut items: Vec<_> =
        fields.chain(nodes).chain(graph.rules.iter().map(rule)).filter(Item::is_named).collect();
    items.sort_by_key(|item| item.span.start);
    // A router's conditions stand inside it.
    items.into_iter().fold(Vec::new(), |mut items, item| {
        match items.last_mut().filter(|last: &&mut Item| {
            last.category == Category::Node
                && item.category == Category::Rule
                && last.span.contains(item.span)
        }) {
            Some(router) => router.children.push(item),
            None => items.push(item),
        }
        items
    })
}

impl Item {
    fn new(name: Name, detail: impl Into<Str>, category: Category, span: Span) -> Self {
        Self { span: span.cover(name.span), name, detail: detail.into(), category, children: Vec::new() }
    }

    fn is_named(&self) -> bool {
        !self.name.trim().is_empty()
    }
}
