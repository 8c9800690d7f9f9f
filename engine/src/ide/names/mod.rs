//! Every name in a file and what it stands for. Navigation, renaming and colours all read this.

pub(super) mod compared;
mod in_graph;
mod in_tests;
mod outputs;
mod same;

use std::sync::Arc;

pub(super) use outputs::Outputs;
pub(super) use same::mentions_of;

use super::file::Content;
use super::{Category, File};
use crate::catalog::Origin;
use crate::diagnostic::{Name, Span};
use crate::graph::Graph;
use crate::value::Str;

/// The key of a webhook's body, a template that is read only when it is sent.
pub(super) const BODY_TEMPLATE: &str = "body_template";

#[derive(Clone)]
pub(super) struct Mention {
    pub(super) name: Name,
    pub(super) meaning: Meaning,
    /// The graph that has what is named.
    pub(super) graph: Arc<Graph>,
    pub(super) usage: Usage,
    /// Unless it is written, the span is of what implies the name, such as a node's kind.
    pub(super) origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Node,
    Rule,
    Field,
    /// A fact that is not simply a field of the same name.
    Fact,
    /// A value of `verdict`, with the node that gives it where only one can.
    Label(Option<Str>),
    Kind,
    Tool,
    /// An argument of this tool.
    Argument(Str),
    /// The path of the mention's graph.
    Subgraph,
    Class,
    Pack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Declares,
    Writes,
    Reads,
}

#[derive(Default)]
struct Mentions {
    found: Vec<Mention>,
    outputs: Outputs,
}

pub(super) fn collect(file: &File) -> Vec<Mention> {
    let mut mentions = Mentions::default();
    match file.content {
        Content::Graph => in_graph::collect(&file.graph, &[], &mut mentions),
        Content::Tests | Content::Fixtures => in_tests::collect(file, &mut mentions),
    }
    let mut mentions = mentions.found;
    mentions.sort_by_key(|it| (it.name.span, it.usage));
    // A rule that was made from a route repeats the route's node.
    mentions.dedup_by(|a, b| a.name == b.name && a.meaning == b.meaning);
    mentions
}

impl Mentions {
    fn add(&mut self, graph: &Arc<Graph>, name: Name, meaning: Meaning, usage: Usage) {
        self.add_implied(graph, name, meaning, usage, Origin::Written);
    }

    fn add_implied(
        &mut self,
        graph: &Arc<Graph>,
        name: Name,
        meaning: Meaning,
        usage: Usage,
        origin: Origin,
    ) {
        if !name.is_empty() {
            self.found.push(Mention { name, meaning, graph: graph.clone(), usage, origin });
        }
    }
}

impl Mention {
    pub(super) fn span(&self) -> Span {
        self.name.span
    }

    pub(super) fn is_written(&self) -> bool {
        self.origin == Origin::Written
    }

    pub(super) fn category(&self) -> Category {
        match self.meaning {
            Meaning::Node => Category::Node,
            Meaning::Rule => Category::Rule,
            Meaning::Field | Meaning::Fact => Category::Field,
            Meaning::Label(_) => Category::Label,
            Meaning::Kind | Meaning::Class => Category::Kind,
            Meaning::Tool => Category::Function,
            Meaning::Argument(_) => Category::Argument,
            Meaning::Subgraph | Meaning::Pack => Category::File,
        }
    }
}

impl File {
    /// The name that is written at `offset`.
    pub(super) fn mention_at(&self, offset: u32) -> Option<&Mention> {
        self.mentions().iter().find(|mention| mention.is_written() && mention.span().touches(offset))
    }
}

/// The pieces of a name between `separators`.
fn parts<'a>(name: &'a Name, separators: &'a [char]) -> impl Iterator<Item = Name> {
    name.split(separators).scan(name.span.start, |start, part| {
        let end = (*start + part.len() as u32).min(name.span.end);
        let span = Span { start: std::mem::replace(start, end + 1).min(end), end };
        Some(Name::new(part, span))
    })
}

/// The graphs that are written in `graph`'s file, it first, each with what its steps' paths start with.
pub(super) fn graphs_in_file(graph: &Arc<Graph>) -> Vec<(String, &Arc<Graph>)> {
    let mut graphs = vec![(String::new(), graph)];
    for node in &graph.nodes {
        let inline = node.child.iter().filter(|child| Arc::ptr_eq(&child.source, &graph.source));
        graphs.extend(inline.flat_map(graphs_in_file).map(|(path, it)| (format!("{}/{path}", node.id), it)));
    }
    graphs
}
