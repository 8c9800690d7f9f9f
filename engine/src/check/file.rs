//! Checks a file that may be a graph, a test file, or another tool's YAML.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use super::{Policy, Report, check, check_suite};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::formats::{self, detect, guess, resembles};
use crate::graph::Graph;
use crate::preview::scenario::{self, Suite};
use crate::sources::{Source, Sources};
use crate::syntax::{self, Entry, Node};

/// The reports of the file at `path` and of those that it includes; none if it is not ours.
///
/// A file that the user has named gets the benefit of the doubt.
pub fn check_file(
    sources: &dyn Sources,
    path: &Path,
    is_named: bool,
    policy: &Policy,
) -> io::Result<Vec<Report>> {
    let only = |source, problem| Ok(vec![Report { source, diagnostics: vec![problem] }]);
    let source = match sources.read(path) {
        Err(error) if is_named && error.kind() == ErrorKind::FileTooLarge => {
            let problem =
                Diagnostic::new(Code::TooLarge, Span::default(), format!("cannot read this file: {error}"));
            return only(Source::new(path, ""), problem);
        }
        text => Source::new(path, text?),
    };
    let check_as_graph = |source| {
        Ok(as_graph(sources, source, is_named).map(|graph| check(&graph, policy)).unwrap_or_default())
    };
    let Some(graph_path) = scenario::graph_path(sources, path) else { return check_as_graph(source) };
    let document = syntax::parse(&source.text);
    let graph = sources
        .read(&graph_path)
        .ok()
        .and_then(|text| as_graph(sources, Source::new(&graph_path, text), true));
    match (graph, tests_in(&document.root)) {
        (Some(graph), _) => Ok(vec![check_suite(&Suite::read(&graph, source, &document), policy)]),
        (None, Some(entry)) => {
            let name = graph_path.file_name().unwrap_or_default().display();
            let problem = Diagnostic::new(
                Code::UnknownFile,
                entry.key.span,
                format!("there is no graph `{name}` to test"),
            );
            only(source, problem.with_help("`NAME.test.yaml` belongs beside `NAME.yaml`"))
        }
        (None, None) => check_as_graph(source),
    }
}

/// The entry that shows this to be a test file of ours. Other tools have `scenarios` too.
fn tests_in(root: &Node) -> Option<&Entry> {
    let is_foreign = |scenario: &Node| {
        let has_ours = ["inputs", "fixtures", "expect"].iter().any(|key| scenario.entry(key).is_some());
        !has_ours && scenario.entries().len() > 1
    };
    let scenarios = root.entry("scenarios").filter(|entry| !entry.value.items().iter().any(is_foreign));
    scenarios.or(root.entry("always"))
}

/// The graph in `source`, unless that is another tool's YAML.
pub fn as_graph(sources: &dyn Sources, source: Arc<Source>, is_named: bool) -> Option<Arc<Graph>> {
    // A lock file can be large, and need not be parsed to be passed over.
    if !is_named && !["kind", "type", "ir_version"].iter().any(|key| source.text.contains(key)) {
        return None;
    }
    let document = syntax::parse(&source.text);
    let root = &document.root;
    let is_graph = detect(root).is_some() || (is_named && resembles(root, guess(root)));
    is_graph.then(|| formats::lower(sources, source, &document, guess(root)))
}
