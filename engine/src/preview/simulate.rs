//! The real driver, on a host that touches nothing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use futures::future::BoxFuture;
use rustc_hash::FxHashMap;

use super::assume::with_tool_facts;
use super::{ERROR_KEY, Fixtures, assumed_output, is_pure};
use crate::catalog::KindId;
use crate::graph::{Graph, Openness};
use crate::machine::{Controls, Ending, Outcome, Output, Step, Stop};
use crate::nodes::{Answer, Host, Request, Site, answer_output, drive};
use crate::value::{Map, Str, Value};

/// What to simulate a graph with.
#[derive(Clone, Debug)]
pub struct Simulation {
    pub inputs: Map,
    pub fixtures: Fixtures,
    pub controls: Controls,
    /// Nested loops and subgraphs multiply, so the visit limit alone does not bound the work.
    pub max_steps: usize,
}

#[derive(Clone, Debug)]
pub struct Trace {
    /// The state before the first step.
    pub initial: Map,
    pub steps: Vec<Step>,
    pub ending: Ending,
    pub state: Map,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            inputs: Map::default(),
            fixtures: Fixtures::default(),
            controls: Controls::default(),
            max_steps: 1_000_000,
        }
    }
}

/// Fails only if the inputs do not fit the state.
pub fn simulate(graph: &Graph, simulation: &Simulation) -> Result<Trace, String> {
    let mut initial = graph.state.initial(&simulation.inputs)?;
    if graph.state.openness == Openness::Unknown {
        // The class that could not be read presumably has the fields which the graph reads.
        for port in graph.nodes.iter().flat_map(|node| &node.ports.reads) {
            initial.entry(port.field.text.clone()).or_insert_with(|| "".into());
        }
    }
    let host = Stage { simulation, log: Mutex::default() };
    let finish = drive(graph, initial.clone(), &host, simulation.controls).now_or_never();
    let finish = finish.expect("a simulation never waits");
    Ok(Trace {
        initial,
        steps: std::mem::take(&mut host.log().steps),
        ending: finish.ending,
        state: finish.state,
    })
}

struct Stage<'a> {
    simulation: &'a Simulation,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    steps: Vec<Step>,
    begun: usize,
    visits: FxHashMap<Str, usize>,
}

impl Stage<'_> {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for Stage<'_> {
    fn begin(&self, site: &Site) -> Option<Outcome> {
        let (mut log, path) = (self.log(), site.path());
        log.begun += 1;
        if log.begun > self.simulation.max_steps {
            return Some(Err(Stop::fatal(format!(
                "the preview ends after {} steps",
                self.simulation.max_steps
            ))));
        }
        let visits = log.visits.entry(path.clone()).or_default();
        let fixture = self.simulation.fixtures.get(&path, *visits);
        *visits += 1;
        match fixture {
            Some(fixture) => Some(stand_in(site, fixture)),
            None if is_pure(site.graph, site.node) || site.node.fault.is_some() => None,
            None => Some(Ok(assumed_output(site.graph, site.node))),
        }
    }

    /// Only a rule's question gets this far. It is taken to be approved, with its first choice.
    fn perform<'a>(&'a self, site: &'a Site, _: Str, _: Request) -> BoxFuture<'a, Result<Value, Stop>> {
        let value = site.config("choices").names().next().map(|choice| choice.text).into();
        async move { Ok(Value::map([("value", value)])) }.boxed()
    }

    fn record(&self, step: Step) {
        self.log().steps.push(step);
    }
}

fn stand_in(site: &Site, fixture: &Value) -> Outcome {
    match fixture.get(ERROR_KEY) {
        Some(message) => Err(message.to_string().into()),
        None if site.node.kind.id == KindId::ApprovalGate => {
            let is_rejection =
                matches!(&*fixture.to_text().to_lowercase(), "rejected" | "reject" | "no" | "false");
            answer_output(site, &Answer { is_rejection, ..Answer::default() })
        }
        None => Ok::<Output, Stop>(with_tool_facts(site.node, fixture.clone())),
    }
}
