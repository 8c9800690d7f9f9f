//! The host of a real run.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;

use super::world::{Call, World};
use super::{Event, Observer, Program};
use crate::machine::{Controls, Ending, Outcome, Pending, Step, Stop};
use crate::nodes::{Host, Request, Site, drive};
use crate::store::{self, Effect, Journal, NewRun, Settled, Store, Usage};
use crate::value::{Map, Str, Value};

pub struct Start {
    pub id: String,
    pub state: Map,
    pub max_visits: u32,
}

pub struct Report {
    pub graph_hash: String,
    pub ending: Ending,
    pub state: Map,
    pub steps: usize,
    pub usage: Usage,
    pub duration: Duration,
}

impl Start {
    pub fn new(state: Map, max_visits: u32) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), state, max_visits }
    }
}

pub async fn run(
    store: Arc<Store>,
    program: &Program,
    start: Start,
    world: &World,
    observer: Observer<'_>,
) -> store::Result<Report> {
    let (graph, graph_hash) = (&program.graph, program.graph.hash());
    let run = NewRun {
        id: start.id.clone(),
        graph: graph.name.to_string(),
        path: graph.source.path.clone(),
        graph_hash: graph_hash.clone(),
        sources: program.sources.clone(),
        parent: None,
        setup: Value::map([("max_visits", i64::from(start.max_visits).into())]),
        state: start.state.clone(),
    };
    let journal = Mutex::new(Journal::start(store.clone(), run)?);
    let host = Live {
        id: start.id,
        store,
        journal,
        broken: OnceLock::new(),
        world,
        observer,
        began: Instant::now(),
    };
    let finish =
        drive(graph, start.state, &host, Controls { max_visits: start.max_visits, explain: false }).await;
    let mut journal = host.journal();
    journal.finish(&finish.ending)?;
    let (steps, usage, duration) = (journal.steps(), journal.usage(), host.elapsed());
    Ok(Report { graph_hash, ending: finish.ending, state: finish.state, steps, usage, duration })
}

struct Live<'a> {
    id: String,
    store: Arc<Store>,
    journal: Mutex<Journal>,
    /// Why the journal could not be written. Nothing more is done once it is set.
    broken: OnceLock<String>,
    world: &'a World,
    observer: Observer<'a>,
    began: Instant,
}

impl Live<'_> {
    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, write: impl FnOnce(&mut Journal) -> store::Result<()>) -> Result<(), Stop> {
        write(&mut self.journal()).map_err(|error| Stop::fatal(self.broken.get_or_init(|| error.to_string())))
    }

    fn commit_effect(&self, key: &str, request: &Value, result: Option<Settled>) -> Result<(), Stop> {
        self.write(|journal| {
            journal.effect(key, &Effect { request: request.clone(), result }).and_then(|()| journal.commit())
        })
    }

    async fn effect(&self, site: &Site<'_>, key: Str, request: Request) -> Result<Value, Stop> {
        let spent = self.journal().usage();
        let call = Call { site, run_id: &self.id, store: self.store.path(), spent, observer: self.observer };
        if let Request::Question(question) = request {
            let pending = Pending { node: site.path(), key, question };
            _ = self.world.announce(call, &pending).await;
            return Err(Stop::Waiting(pending.into()));
        }
        let stored = Value::from_serialize(&request);
        self.commit_effect(&key, &stored, None)?;
        let settled = match self.world.perform(call, &request).await {
            Ok(performed) => {
                site.charge(performed.usage);
                Settled::Value { value: performed.value, usage: performed.usage }
            }
            Err(Stop::Failed(failure)) => {
                Settled::Failure { message: failure.message, is_fatal: failure.is_fatal }
            }
            Err(other) => return Err(other),
        };
        self.commit_effect(&key, &stored, Some(settled.clone()))?;
        settled.into()
    }
}

impl Host for Live<'_> {
    fn begin(&self, site: &Site) -> Option<Outcome> {
        (self.observer)(Event::Began { path: &site.path(), depth: site.lineage().count() - 1 });
        self.broken.get().map(|why| Err(Stop::fatal(why)))
    }

    fn perform<'a>(
        &'a self,
        site: &'a Site,
        key: Str,
        request: Request,
    ) -> BoxFuture<'a, Result<Value, Stop>> {
        self.effect(site, key, request).boxed()
    }

    fn record(&self, step: Step) {
        let number = self.journal().steps();
        // A failure here stops the next node.
        _ = self.write(|journal| journal.step(&step));
        (self.observer)(Event::Step { number, step: &step });
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    fn wait(&self, delay: Duration) -> BoxFuture<'_, ()> {
        _ = self.write(Journal::commit);
        tokio::time::sleep(delay).boxed()
    }

    fn remember_race(&self, key: &str, finishers: Vec<Str>) {
        let result = Some(Settled::Value { value: Value::list(finishers), usage: Usage::default() });
        _ = self.write(|journal| {
            journal.effect(key, &Effect { request: Value::map([("kind", "race".into())]), result })
        });
    }
}

impl From<Settled> for Result<Value, Stop> {
    fn from(settled: Settled) -> Self {
        match settled {
            Settled::Value { value, .. } => Ok(value),
            Settled::Failure { message, is_fatal: true } => Err(Stop::fatal(message)),
            Settled::Failure { message, .. } => Err(message.into()),
        }
    }
}
