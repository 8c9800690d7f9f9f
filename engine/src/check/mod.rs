//! Findings: what reading a graph found, and what the lints find in its model.

mod file;
mod fix;
mod flow;
mod ignore;
mod lints;
mod policy;
mod subject;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use file::{as_graph, check_file};
pub use fix::fix;
pub use policy::{Level, Policy, Target};

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::graph::Graph;
use crate::preview::scenario::Suite;
use crate::sources::Source;
use subject::Subject;

/// The findings in one file, in the order of the text.
#[derive(Debug)]
pub struct Report {
    pub source: Arc<Source>,
    pub diagnostics: Vec<Diagnostic>,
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
    for subject in Subject::all(&graphs, &policy.toolbox) {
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
