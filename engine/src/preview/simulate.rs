//! The real driver, on a host that touches nothing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use futures::future::BoxFuture;
use rustc_hash::FxHashMap;

use super::assume::{completed, with_tool_facts};
use super::fixtures::{answer, is_marked};
use super::prompts::{Guesses, fill_in};
use super::{ERROR_KEY, Fixtures, USAGE_KEY, assumed_output, is_pure};
use crate::catalog::Effect;
use crate::diagnostic::{Witness, trail};
use crate::graph::{Graph, Openness};
use crate::machine::{Controls, Ending, Outcome, Step, Stop};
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

impl Trace {
    /// The most steps that a path shows. The middle of a longer one is left out.
    pub const STEPS_SHOWN: usize = 40;

    /// `a → b → c`
    pub fn path(&self) -> String {
        trail(self.steps.iter().map(|step| step.node.as_str()), Self::STEPS_SHOWN)
    }
}

impl From<&Witness> for Simulation {
    fn from(Witness { inputs, fixtures }: &Witness) -> Self {
        Self { inputs: inputs.clone(), fixtures: Fixtures::from_values(fixtures), ..Self::default() }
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
    guesses: Guesses,
}

impl Stage<'_> {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a visit to `path`, and gives its fixture.
    fn visit(&self, path: Str) -> Option<&Value> {
        let mut log = self.log();
        let visits = log.visits.entry(path.clone()).or_default();
        *visits += 1;
        self.simulation.fixtures.get(&path, *visits - 1)
    }
}

impl Host for Stage<'_> {
    fn begin(&self, site: &Site) -> Option<Outcome> {
        let max_steps = self.simulation.max_steps;
        self.log().begun += 1;
        if self.log().begun > max_steps {
            return Some(Err(Stop::fatal(format!("the preview ends after {max_steps} steps"))));
        }
        let fixture = self.visit(site.path());
        if is_pure(site.graph, site.node) || site.node.fault.is_some() {
            return fixture.map(|fixture| stand_in(site, fixture));
        }
        let guesses = &mut self.log().guesses;
        Some(match (fill_in(site, fixture.is_some(), guesses), fixture) {
            (Err(why), _) => Err(why.into()),
            (Ok(()), Some(fixture)) => {
                stand_in(site, fixture).map(|output| completed(site.graph, site.node, output))
            }
            (Ok(()), None) => {
                guesses.add(site.node);
                Ok(assumed_output(site.graph, site.node))
            }
        })
    }

    /// Only a rule's question gets this far. With no fixture it is approved, with its first choice.
    fn perform<'a>(&'a self, site: &'a Site, _: Str, _: Request) -> BoxFuture<'a, Result<Value, Stop>> {
        let first_choice = site.config("choices").names().next().map(|choice| choice.text).into();
        let answer = match self.visit(format!("{}?", site.path()).into()) {
            Some(fixture) => failure(fixture).map(|()| answer(site.settings(), fixture)),
            None => Ok(Answer { value: first_choice, ..Answer::default() }),
        };
        async move { Ok(Value::from_serialize(&answer?)) }.boxed()
    }

    fn record(&self, step: Step) {
        self.log().steps.push(step);
    }
}

pub(crate) fn stand_in(site: &Site, fixture: &Value) -> Outcome {
    failure(fixture)?;
    let is_fields = fixture.as_map().is_some_and(|map| !is_marked(|key| map.contains_key(key)));
    match site.node.kind.effect {
        Effect::Person if !is_fields => answer_output(site, &answer(site.settings(), fixture)),
        _ => Ok(with_tool_facts(site.node, charged(site, fixture))),
    }
}

/// The fixture without its usage, which is charged to the node.
fn charged(site: &Site, fixture: &Value) -> Value {
    let Some(mut fields) = fixture.as_map().cloned() else { return fixture.clone() };
    if let Some(usage) = fields.shift_remove(USAGE_KEY) {
        site.charge(usage.deserialize_into().unwrap_or_default());
    }
    fields.into()
}

fn failure(fixture: &Value) -> Result<(), Stop> {
    fixture.get(ERROR_KEY).map_or(Ok(()), |message| Err(message.to_string().into()))
}
