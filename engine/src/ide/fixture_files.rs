//! Files for `simulate --fixtures`, which do not say which graph they are for.

use std::path::Path;
use std::sync::Arc;

use super::File;
use crate::check::{Report, as_graph};
use crate::graph::Graph;
use crate::preview::{Fixtures, scenario};
use crate::shape::Shape;
use crate::sources::Sources;
use crate::syntax::Node;

/// The graph for a file with `fixture` in its name or its folder's: one nearby whose name it starts
/// with, or else the one with most of the nodes that it names.
pub(super) fn graph_of(sources: &dyn Sources, path: &Path, root: &Node) -> Option<Arc<Graph>> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let folder = path.parent()?;
    let folders = match folder.parent() {
        Some(parent) if name(folder) == "fixtures" => vec![parent.to_owned(), parent.join("graphs")],
        _ if name(path).contains("fixture") => vec![folder.to_owned()],
        _ => return None,
    };
    let paths = folders.iter().flat_map(|folder| sources.yaml_files_in(folder));
    let fit = |graph: &Graph| {
        let stem = name(&graph.source.path);
        let is_namesake =
            name(path).strip_prefix(&stem).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        let nodes = root.entries().iter().filter(|entry| graph.node(&entry.key).is_some()).count();
        (if is_namesake { stem.len() } else { 0 }, nodes)
    };
    let graphs = paths.filter_map(|path| as_graph(sources, sources.source(&path)?, false));
    graphs.filter(|graph| fit(graph) > (0, 0)).max_by_key(|graph| fit(graph))
}

/// That of a scenario's `fixtures`.
pub(super) fn shape() -> &'static Shape {
    let inside = |shape: &'static Shape, key: &str| match shape {
        Shape::Record(record) => record.key(key).map(|key| &key.shape),
        _ => None,
    };
    match inside(scenario::shape(), "scenarios") {
        Some(Shape::List { item, .. }) if let Some(fixtures) = inside(item, "fixtures") => fixtures,
        _ => unreachable!("a scenario has fixtures"),
    }
}

pub(super) fn check(file: &File) -> Report {
    let mut report = Report { source: file.source.clone(), diagnostics: file.syntax.problems.clone() };
    if file.syntax.damaged.is_empty() {
        Fixtures::read(&file.graph, &file.syntax.root, &mut report.diagnostics);
    }
    report.tidy();
    report
}
