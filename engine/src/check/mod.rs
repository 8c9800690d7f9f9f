//! Findings: what reading a graph found, and what the lints find in its model.

mod file;
mod fix;
mod flow;
mod ignore;
mod lints;
mod policy;

use std::collections::BTreeSet;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use file::{as_graph, check_file};
pub use fix::fix;
pub use policy::{Level, Policy, Target};

use crate::catalog::Toolbox;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::graph::Graph;
use crate::preview::scenario::Suite;
use crate::sources::Source;

/// The findings in one file, in the order of the text.
#[derive(Debug)]
pub struct Report {
    pub source: Arc<Source>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What a lint looks at.
#[derive(Clone)]
struct Subject<'a> {
    graph: &'a Graph,
    /// The graphs whose fields this one can see as well, because it works on their state or a copy.
    around: Vec<&'a Graph>,
    /// The names that its parents pass in besides.
    given: BTreeSet<&'a str>,
    toolbox: &'a Toolbox,
}

type Lint = fn(&Subject, &mut Vec<Diagnostic>);

/// Checks a graph and its subgraphs. The first report is for the graph's own file.
pub fn check(graph: &Graph, policy: &Policy) -> Vec<Report> {
    check_with(graph, policy, &[lints::all, flow::all])
}

/// As [`check`], but it may leave out what is no error, which spares most graphs the search of their paths.
pub fn check_errors(graph: &Graph, policy: &Policy) -> Vec<Report> {
    let raises_a_level = policy.levels.values().any(|level| *level == Level::Error);
    check_with(graph, policy, &[lints::all, if raises_a_level { flow::all } else { flow::errors }])
}

/// As [`check`], but only for the findings that need no path through the graph.
pub fn check_text(graph: &Graph, policy: &Policy) -> Vec<Report> {
    check_with(graph, policy, &[lints::all])
}

/// Checks a test file against its graph, without running its scenarios.
pub fn check_suite(suite: &Suite, policy: &Policy) -> Report {
    let mut diagnostics = suite.problems.clone();
    diagnostics.retain(|diagnostic| !follows_from_damage(&suite.source, &suite.damaged, diagnostic));
    Report { source: suite.source.clone(), diagnostics }.settled(policy)
}

fn check_with(graph: &Graph, policy: &Policy, lints: &[Lint]) -> Vec<Report> {
    let graphs = graph.with_subgraphs();
    let mut reports: Vec<Report> = Vec::new();
    for subject in subjects(&graphs, &policy.toolbox) {
        let Graph { source, problems, damaged, .. } = subject.graph;
        let mut diagnostics = problems.clone();
        lints.iter().for_each(|lint| lint(&subject, &mut diagnostics));
        diagnostics.retain(|diagnostic| !follows_from_damage(source, damaged, diagnostic));
        match reports.iter_mut().find(|report| report.source.path == source.path) {
            Some(report) => report.diagnostics.extend(diagnostics),
            None => reports.push(Report { source: source.clone(), diagnostics }),
        }
    }
    reports[0].diagnostics.extend(policy.wrong_format(graph));
    let pack_files = graphs.iter().flat_map(|graph| &graph.packs.mounts).flat_map(|mount| &mount.files);
    for (source, problems) in pack_files.filter(|(_, problems)| !problems.is_empty()) {
        if reports.iter().all(|report| report.source.path != source.path) {
            reports.push(Report { source: source.clone(), diagnostics: problems.clone() });
        }
    }
    reports.into_iter().map(|report| report.settled(policy)).collect()
}

impl Report {
    /// As its reader wants it: in order, at the levels of the policy, and less what comments silence.
    fn settled(mut self, policy: &Policy) -> Self {
        // With one of these the graph is a guess, so nothing may talk it down.
        let is_fatal = |it: &mut Diagnostic| {
            matches!(it.code, Code::YamlSyntax | Code::TooLarge | Code::DependencyCycle)
        };
        let fatal: Vec<_> = self.diagnostics.extract_if(.., is_fatal).collect();
        lints::inline_secret::lint(&self.source, &mut self.diagnostics);
        ignore::apply(&self.source, &mut self.diagnostics);
        self.diagnostics.retain_mut(|diagnostic| policy.grade(diagnostic));
        self.diagnostics.extend(fatal);
        self.tidy();
        // A file with inline workflows is several graphs, which may share a cause.
        let mut causes = BTreeSet::new();
        self.diagnostics.retain(|it| it.code != Code::NotPortable || causes.insert(it.message.clone()));
        self
    }

    /// Adds what was found in the same file by way of another parent.
    pub fn merge(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.tidy();
    }

    /// Sorts the findings. What an alias repeats is reported once, at its anchor.
    pub(crate) fn tidy(&mut self) {
        self.diagnostics.sort_by(|a, b| (a.span, a.code, &a.message).cmp(&(b.span, b.code, &b.message)));
        self.diagnostics.dedup_by(|a, b| (a.span, a.code, &a.message) == (b.span, b.code, &b.message));
    }
}

fn subjects<'a>(graphs: &[&'a Graph], toolbox: &'a Toolbox) -> Vec<Subject<'a>> {
    let mut subjects: Vec<_> = graphs
        .iter()
        .map(|graph| Subject { graph, around: Vec::new(), given: BTreeSet::new(), toolbox })
        .collect();
    let places: FxHashMap<*const Graph, usize> =
        graphs.iter().enumerate().map(|(at, graph)| (ptr::from_ref(*graph), at)).collect();
    for (at, parent) in graphs.iter().enumerate() {
        for (node, child) in parent.nodes.iter().filter_map(|node| Some((node, node.child.as_ref()?))) {
            let Subject { mut around, mut given, .. } = subjects[at].clone();
            around.push(parent);
            if !node.passes_whole_state() {
                (around, given) = Default::default();
            }
            let child = &mut subjects[places[&Arc::as_ptr(child)]];
            around.retain(|graph| !child.around.iter().any(|known| ptr::eq(*known, *graph)));
            child.around.extend(around);
            let inputs = ["input", "inputs"].into_iter().flat_map(|key| node.config.get(key).members());
            child.given.extend(given.into_iter().chain(inputs.map(|member| member.key.as_str())));
        }
    }
    subjects
}

/// Whether a finding may be no more than an echo of a syntax error.
fn follows_from_damage(source: &Source, damaged: &[Span], diagnostic: &Diagnostic) -> bool {
    let is_about_a_name =
        matches!(diagnostic.code, Code::UnknownNode | Code::UnknownField | Code::MissingKey);
    let name = diagnostic.message.rsplit('`').nth(1).filter(|_| is_about_a_name);
    !matches!(diagnostic.code, Code::YamlSyntax | Code::TooLarge)
        && damaged.iter().any(|damage| {
            let overlaps = diagnostic.span.start < damage.end && damage.start <= diagnostic.span.end;
            overlaps || name.is_some_and(|name| source.slice(*damage).contains(name))
        })
}

#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
