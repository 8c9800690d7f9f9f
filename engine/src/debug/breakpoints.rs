//! Breakpoints are kept by name, so that they hold in a stored run whose files have changed since.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::moments::{Moment, Phase};
use crate::diagnostic::{Name, Span};
use crate::graph::Graph;
use crate::sources::Source;
use crate::value::Str;

#[derive(Default)]
pub struct Breakpoints {
    by_file: FxHashMap<PathBuf, Vec<Target>>,
    /// Ids of nodes and rules in whichever file, or paths such as `parent/child`.
    pub names: Vec<Str>,
}

#[derive(Clone, PartialEq)]
enum Target {
    Node(Str),
    Rule(Str),
}

/// A node or a rule, and the lines that it takes.
struct Declaration<'a> {
    target: Target,
    id: &'a Name,
    first: usize,
    last: usize,
}

impl Breakpoints {
    /// Replaces those in the file of `graph`. For each line, gives the id of what is declared there.
    pub fn set(&mut self, graph: &Graph, lines: &[usize]) -> Vec<Option<Span>> {
        let (declarations, mut targets) = (declarations(graph), Vec::new());
        let places = lines.iter().map(|line| {
            let around = declarations.iter().filter(|it| (it.first..=it.last).contains(line));
            let height = |it: &Declaration| it.last - it.first;
            let innermost = around.clone().min_by_key(|it| height(it))?;
            targets.extend(around.filter(|it| height(it) == height(innermost)).map(|it| it.target.clone()));
            Some(innermost.id.span)
        });
        let places = places.collect();
        // An editor may reach a file through a link that the stored run did not go through.
        #[expect(clippy::disallowed_methods, reason = "only the disk knows its links")]
        let paths = [graph.source.path.clone()].into_iter().chain(graph.source.path.canonicalize());
        self.by_file.extend(paths.map(|path| (path, targets.clone())));
        places
    }

    pub(super) fn hold(&self, moment: &Moment) -> bool {
        let graph = &moment.graph;
        let target = match (moment.phase, moment.node) {
            (Phase::Node, Some(node)) => Target::Node(graph.nodes[node].id.text.clone()),
            (Phase::Rule(rule), _) => Target::Rule(graph.rules[rule].id.text.clone()),
            _ => return false,
        };
        let (Target::Node(name) | Target::Rule(name)) = &target;
        self.names.iter().any(|it| it == name || it.strip_prefix(moment.prefix.as_str()) == Some(name))
            || self.by_file.get(&graph.source.path).is_some_and(|it| it.contains(&target))
    }
}

fn declarations(graph: &Graph) -> Vec<Declaration<'_>> {
    let source = &graph.source;
    let in_file = graph.with_subgraphs().into_iter().filter(|it| it.source.path == source.path);
    let declared = in_file.flat_map(|graph| {
        let nodes = graph.nodes.iter().map(|it| (Target::Node(it.id.text.clone()), &it.id, it.span));
        nodes.chain(graph.rules.iter().map(|it| (Target::Rule(it.id.text.clone()), &it.id, it.span)))
    });
    declared
        .map(|(target, id, span)| Declaration {
            target,
            id,
            first: line(source, span.start),
            last: last_line(source, span),
        })
        .collect()
}

fn line(source: &Source, offset: u32) -> usize {
    source.position(offset).line
}

fn last_line(source: &Source, span: Span) -> usize {
    line(source, span.start + source.slice(span).trim_end().len() as u32)
}
