//! From what a user asks to debug, to its trace.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Session;
use crate::diagnostic::{Diagnostic, listing};
use crate::formats;
use crate::graph::Graph;
use crate::preview::scenario::{Scenario, Suite, graph_path};
use crate::preview::{Simulation, simulate};
use crate::runtime::{self, Program};
use crate::sources::{Source, Sources, resolve};
use crate::store::{self, Store};
use crate::value::Map;

/// A launch configuration. Paths are taken from the working directory of the sources.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// A graph, or its test file.
    pub program: Option<PathBuf>,
    pub scenario: Option<String>,
    pub inputs: Map,
    /// The start of a stored run's id.
    pub run: Option<String>,
    pub db: Option<PathBuf>,
}

impl Launch {
    pub async fn open(self, sources: &dyn Sources) -> Result<Session, String> {
        let path = |path: &Path| resolve(sources.working_dir(), path);
        match (&self.run, &self.program) {
            (Some(_), _) if self.scenario.is_some() || !self.inputs.is_empty() => {
                Err("a stored `run` takes no `scenario` and no `inputs`".into())
            }
            (Some(id), _) => {
                let db = path(self.db.as_deref().unwrap_or(store::DEFAULT_PATH.as_ref()));
                stored(&db, id).await.map_err(|why| format!("{}: {why}", db.display()))
            }
            (None, Some(program)) => self.simulated(sources, &path(program)),
            (None, None) => {
                Err("give `program`, a graph or its test file, or `run`, a stored run's id".into())
            }
        }
    }

    fn simulated(&self, sources: &dyn Sources, program: &Path) -> Result<Session, String> {
        let tested = graph_path(sources, program);
        let path = tested.as_deref().unwrap_or(program);
        let graph =
            formats::load(sources, path).map_err(|why| format!("cannot read {}: {why}", path.display()))?;
        refuse(&graph.source, graph.fatal_problem())?;
        let is_named = self.scenario.is_some() || tested.is_some();
        let scenario =
            if is_named || self.inputs.is_empty() { self.scenario(sources, &graph)? } else { None };
        let Some(mut scenario) = scenario else {
            if is_named {
                return Err(format!("`{}` has no scenarios", graph.name));
            }
            let mut simulation = Simulation { inputs: self.inputs.clone(), ..Simulation::default() };
            simulation.controls.explain = true;
            let title = format!("`{}`, with no fixtures", graph.name);
            return Ok(Session::new(title, &graph, simulate(&graph, &simulation)?, Vec::new()));
        };
        scenario.inputs.extend(self.inputs.clone());
        let trial = scenario.run(&graph)?;
        let unmet = trial.mismatches.into_iter().map(|it| format!("the scenario is not met: {}", it.message));
        Ok(Session::new(format!("the scenario `{}`", scenario.name), &graph, trial.trace, unmet.collect()))
    }

    /// The one that is named, or else the first.
    fn scenario(&self, sources: &dyn Sources, graph: &Graph) -> Result<Option<Scenario>, String> {
        let suite = Suite::load(sources, graph).map_err(|why| format!("cannot read the test file: {why}"))?;
        let Some(suite) = suite else { return Ok(None) };
        refuse(&suite.source, suite.problems.iter().find(|problem| problem.is_error()))?;
        let found =
            suite.scenarios.iter().find(|it| self.scenario.as_ref().is_none_or(|name| it.name.text == *name));
        match (found, &self.scenario) {
            (None, Some(name)) if !suite.scenarios.is_empty() => {
                let names = listing(suite.scenarios.iter().map(|it| &it.name), "or");
                Err(format!("there is no scenario `{name}`; expected {names}"))
            }
            _ => Ok(found.cloned()),
        }
    }
}

async fn stored(db: &Path, id: &str) -> runtime::Result<Session> {
    let store = Store::open(db)?.ok_or_else(|| store::Error::UnknownRun(id.to_owned()))?;
    let run = store.run(id)?;
    let (program, replay) = (Program::stored(&store, &run)?, runtime::replay(&store, &run, true).await?);
    let remark =
        replay.divergence.map(|it| format!("from step {} on, this replay differs from the run", it.step));
    Ok(Session::new(format!("the run {}", run.run_id), &program.graph, replay.trace, Vec::from_iter(remark)))
}

fn refuse(source: &Source, problem: Option<&Diagnostic>) -> Result<(), String> {
    problem.map_or(Ok(()), |problem| {
        let line = source.position(problem.span.start).line;
        Err(format!("{}:{line}: {}", source.path.display(), problem.sentence()))
    })
}
