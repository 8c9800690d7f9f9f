//! Files named on the command line.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use starpath_engine::check::{Policy, Report, check_errors, check_text};
use starpath_engine::diagnostic::Diagnostic;
use starpath_engine::graph::Graph;
use starpath_engine::runtime::Program;
use starpath_engine::sources::{Disk, Source, Sources, resolve};
use starpath_engine::syntax::{self, Node};

use crate::exit::Failure;
use crate::output::{self, findings};

pub(crate) fn disk() -> Result<Disk> {
    Ok(Disk::new(std::env::current_dir().context("cannot find the working directory")?))
}

pub(crate) fn load(path: &Path) -> Result<Program> {
    let disk = disk()?;
    Program::load(&disk, &resolve(disk.working_dir(), path))
        .with_context(|| format!("cannot read {}", path.display()))
}

/// The `[check]` settings for graphs in `folder`.
pub(crate) fn policy(folder: &Path) -> Result<Policy> {
    Policy::find(&disk()?, folder).map_err(anyhow::Error::msg)
}

/// Reads a YAML or JSON file with `read`, and fails showing what either found wrong.
pub(crate) fn read_yaml<T>(path: &Path, read: impl FnOnce(&Node, &mut Vec<Diagnostic>) -> T) -> Result<T> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut document = syntax::parse(&text);
    let value = read(&document.root, &mut document.problems);
    refuse(Source::new(path, text), document.problems)?;
    Ok(value)
}

/// Fails, showing the errors, if the graph or one of its subgraphs has any.
pub(crate) fn require_clean(graph: &Graph, advice: &str) -> Result<()> {
    let mut reports = check_errors(graph, &policy(graph.source.folder())?);
    reports.iter_mut().for_each(|report| report.diagnostics.retain(Diagnostic::is_error));
    show(&reports).map_err(|failure| Failure(format!("{failure}{advice}")).into())
}

/// As [`require_clean`], but only for what is written wrongly, not for how the graph behaves.
pub(crate) fn require_readable(graph: &Graph) -> Result<()> {
    let mut reports = check_text(graph, &policy(graph.source.folder())?);
    reports.iter_mut().for_each(|report| report.diagnostics.retain(Diagnostic::is_error));
    let first = reports.iter().flat_map(|report| &report.diagnostics).next().map(Diagnostic::sentence);
    show(&reports).map_err(|_| Failure(first.unwrap_or_default()).into())
}

pub(crate) fn require_loadable(graph: &Graph) -> Result<()> {
    refuse(graph.source.clone(), graph.fatal_problem().into_iter().cloned().collect())
}

pub(super) fn refuse(source: Arc<Source>, diagnostics: Vec<Diagnostic>) -> Result<()> {
    Ok(show(&[Report { source, diagnostics }])?)
}

pub(crate) fn show(reports: &[Report]) -> Result<(), Failure> {
    let errors: usize = reports.iter().map(|report| report.diagnostics.len()).sum();
    if errors == 0 {
        return Ok(());
    }
    output::note(findings::human(reports).trim_end());
    Err(Failure(format!(
        "{} has {}",
        output::relative(&reports[0].source.path),
        output::count(errors, "error")
    )))
}
