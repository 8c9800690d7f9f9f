//! The test file beside a graph.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use starpath_engine::diagnostic::{apply, closest, listing};
use starpath_engine::graph::Graph;
use starpath_engine::machine::Status;
use starpath_engine::preview::scenario::{Draft, Scenario, Suite, append, tests_path};
use starpath_engine::runtime::{Program, stored_trace};
use starpath_engine::store::{Run, Store};

use crate::output::{self, count};

fn path_of(graph: &Graph) -> Result<PathBuf> {
    Ok(tests_path(&super::disk()?, &graph.source.path))
}

pub(crate) fn suite(graph: &Graph) -> Result<Option<Suite>> {
    let path = path_of(graph)?;
    Suite::load(&super::disk()?, graph).with_context(|| format!("cannot read {}", output::relative(&path)))
}

/// The scenario with this name. Mistakes in the others do not matter.
pub(crate) fn find(graph: &Graph, name: &str) -> Result<Scenario> {
    let file = output::relative(&path_of(graph)?);
    let Suite { source, scenarios, mut problems, damaged, .. } =
        suite(graph)?.with_context(|| format!("there is no {file}"))?;
    let scenario = scenarios.iter().find(|scenario| scenario.name.text == name);
    let is_in_scenario = |span| scenario.is_some_and(|scenario| scenario.span.contains(span));
    problems.retain(|problem| problem.is_error() && (!damaged.is_empty() || is_in_scenario(problem.span)));
    super::graph::refuse(source, problems)?;
    let names = scenarios.iter().map(|scenario| scenario.name.as_str());
    scenario.cloned().ok_or_else(|| match closest(name, names.clone()) {
        Some(near) => anyhow!("{file} has no scenario `{name}`; did you mean `{near}`?"),
        None if scenarios.is_empty() => anyhow!("{file} has no scenarios"),
        None => anyhow!("{file} has no scenario `{name}`; it has {}", listing(names, "and")),
    })
}

/// Adds scenarios to the graph's test file, or starts one.
pub(crate) fn save(graph: &Graph, drafts: &[Draft]) -> Result<()> {
    let (path, old) = (path_of(graph)?, suite(graph)?.map(|suite| suite.source));
    let (file, text) = (output::relative(&path), old.as_ref().map_or("", |source| &source.text));
    let edit = append(text, drafts).map_err(|why| anyhow!("cannot add to {file}: {why}"))?;
    match old {
        Some(_) => output::replace_file(&path, &apply(text, &[edit]))?,
        None => fs::write(&path, edit.text).with_context(|| format!("cannot write {file}"))?,
    }
    output::note(format_args!("added {} to {file}", count(drafts.len(), "scenario")));
    Ok(())
}

pub(crate) fn save_run(store: &Store, run: &Run, name: &str) -> Result<()> {
    let has_ended = matches!(run.status, Status::Done | Status::Failed | Status::Cancelled);
    ensure!(has_ended, "the run has not ended: it is {}", run.status);
    let graph = Program::stored(store, run)?.graph;
    save(&graph, &[Draft::from_trace(&graph, name, &stored_trace(store, run)?)])
}
