//! Finds the graphs to test, and tests them side by side.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use starpath_engine::check::{Policy, Report, as_graph, check_file, check_suite, check_text};
use starpath_engine::diagnostic::Diagnostic;
use starpath_engine::graph::Graph;
use starpath_engine::preview::explore::{Effort, explore};
use starpath_engine::preview::scenario::{graph_path, tests_path};
use starpath_engine::preview::{Case, Coverage, Tally, generate};
use starpath_engine::sources::{Source, Sources};

use crate::args::{self, scenarios};
use crate::output;

pub(super) struct Tested {
    pub(super) graph: Arc<Graph>,
    /// Its test file.
    pub(super) source: Option<Arc<Source>>,
    /// What keeps its tests from running.
    pub(super) errors: Vec<Report>,
    pub(super) cases: Vec<Case>,
    pub(super) coverage: Option<Coverage>,
}

/// The graphs that `paths` name, hold, or hold the tests of.
pub(super) fn graphs(paths: &[PathBuf], with_untested: bool) -> Result<Vec<Arc<Graph>>> {
    let disk = args::disk()?;
    let mut wanted = BTreeMap::new();
    for (path, is_named) in args::yaml_files(disk.working_dir(), paths)? {
        match graph_path(&disk, &path) {
            Some(graph) if graph.exists() => _ = wanted.insert(graph, true),
            // Tests that have lost their graph must not pass by being left out.
            Some(_) => args::graph::show(&check_file(&disk, &path, false, &Default::default())?)?,
            None if is_named || tests_path(&disk, &path).exists() => _ = wanted.insert(path, true),
            None if with_untested => _ = wanted.entry(path).or_insert(false),
            None => {}
        }
    }
    let load = |(path, is_named): (PathBuf, bool)| match disk.read(&path) {
        Ok(text) => as_graph(&disk, Source::new(path, text), is_named).map(Ok),
        Err(error) => {
            is_named.then(|| Err(error).context(format!("cannot read {}", output::relative(&path))))
        }
    };
    wanted.into_par_iter().filter_map(load).collect()
}

impl Tested {
    pub(super) fn all(graphs: &[Arc<Graph>], generates: bool) -> Result<Vec<Self>> {
        let mut all: Vec<Self> =
            graphs.par_iter().map(|graph| Self::of(graph, generates)).collect::<Result<_>>()?;
        // A parent's scenarios cover its subgraphs too.
        let places: BTreeMap<_, _> =
            graphs.iter().enumerate().map(|(at, graph)| (&graph.source.path, at)).collect();
        for (parent, root) in graphs.iter().enumerate() {
            for child in root.with_subgraphs().iter().filter_map(|graph| places.get(&graph.source.path)) {
                if let Ok([parent, Self { graph, coverage: Some(coverage), .. }]) =
                    all.get_disjoint_mut([parent, *child])
                {
                    coverage.add(graph, root, parent.cases.iter().flat_map(|case| &case.steps));
                }
            }
        }
        Ok(all)
    }

    fn of(graph: &Arc<Graph>, generates: bool) -> Result<Self> {
        let (suite, policy) = (scenarios::suite(graph)?, args::policy(graph.source.folder())?);
        // Whether it would run elsewhere is no reason not to test it here.
        let policy = Policy { target: None, ..policy };
        let mut errors = check_text(graph, &policy);
        errors.extend(suite.iter().map(|suite| check_suite(suite, &policy)));
        errors.iter_mut().for_each(|report| report.diagnostics.retain(Diagnostic::is_error));
        errors.retain(|report| !report.diagnostics.is_empty());
        let source = suite.as_ref().map(|suite| suite.source.clone());
        if !errors.is_empty() {
            return Ok(Self { graph: graph.clone(), source, errors, cases: Vec::new(), coverage: None });
        }
        // Coverage alone leaves out just what `check` reports, which takes no more than its effort.
        let proves = generates || suite.as_ref().is_some_and(|suite| !suite.always.is_empty());
        let exploration = explore(graph, if proves { Effort::Thorough } else { Effort::Quick });
        let cases = suite.map(|suite| suite.examine(&exploration)).unwrap_or_default();
        let steps = || cases.iter().flat_map(|case| &case.steps);
        let drafts = if generates { generate(&exploration, steps()) } else { Vec::new() };
        if !drafts.is_empty() {
            scenarios::save(graph, &drafts)?;
            return Self::of(graph, false);
        }
        let mut coverage = Coverage::new(&exploration);
        coverage.add(graph, graph, steps());
        Ok(Self { graph: graph.clone(), source, errors, cases, coverage: Some(coverage) })
    }

    pub(super) fn passes(&self) -> bool {
        self.errors.is_empty() && self.cases.iter().all(|case| case.mismatches.is_empty())
    }

    /// The test file's name, or else the graph's.
    pub(super) fn file(&self) -> String {
        output::relative(&self.source.as_ref().unwrap_or(&self.graph.source).path)
    }

    /// Why a case fails, a line for each reason.
    pub(super) fn failure(&self, case: &Case) -> Vec<String> {
        let lines = case.mismatches.iter().flat_map(|mismatch| {
            let at = self.source.as_ref().unwrap_or(&self.graph.source).position(mismatch.span.start);
            let head = format!("{}:{}:{}: {}", self.file(), at.line, at.column, mismatch.message);
            [head].into_iter().chain(mismatch.reasons.iter().map(|reason| format!("  {reason}")))
        });
        lines.collect()
    }
}

/// How much of all graphs is covered, unless one could not be tested.
pub(super) fn percentages(all: &[Tested]) -> Option<[(&'static str, f64); 2]> {
    let coverages: Vec<_> = all.iter().map(|tested| tested.coverage.as_ref()).collect::<Option<_>>()?;
    let percent = |part: fn(&Coverage) -> &Tally| {
        let tallies = || coverages.iter().map(|coverage| part(coverage));
        match tallies().map(|tally| tally.total).sum::<usize>() {
            0 => 100.0,
            total => 100.0 * tallies().map(Tally::covered).sum::<usize>() as f64 / total as f64,
        }
    };
    Some([("nodes", percent(|it| &it.nodes)), ("rules", percent(|it| &it.rules))])
}
