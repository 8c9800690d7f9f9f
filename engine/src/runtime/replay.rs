//! Executes a stored run again, with every effect served from its journal.

use std::sync::{Mutex, PoisonError};

use futures::FutureExt;
use futures::future::BoxFuture;
use rustc_hash::FxHashMap;

use super::Program;
use crate::limits;
use crate::machine::{Controls, Outcome, Pending, Step, Stop};
use crate::nodes::{Host, Request, Site, drive};
use crate::preview::Trace;
use crate::store::{self, Effect, Run, Settled, Store};
use crate::value::{Str, Value};

pub struct Replay {
    pub trace: Trace,
    pub divergence: Option<Divergence>,
}

pub struct Divergence {
    pub step: usize,
    pub original: Option<Step>,
    pub replayed: Option<Step>,
}

pub async fn replay(store: &Store, run: &Run, explain: bool) -> store::Result<Replay> {
    let program = Program::load(&store.sources(run)?, &run.path)?;
    let (initial, original) = (store.memory(run, 0)?.state, store.steps(run, 0..run.steps)?);
    let max_visits = run
        .setup
        .get("max_visits")
        .and_then(Value::as_int)
        .map_or(limits::DEFAULT_MAX_VISITS, |it| it as u32);
    let host = Recorded { effects: store.effects(run)?, steps: Mutex::default() };
    let finish = drive(&program.graph, initial.clone(), &host, Controls { max_visits, explain }).await;
    let steps = host.steps.into_inner().unwrap_or_else(PoisonError::into_inner);
    let is_same = |at: &usize| {
        original.get(*at).zip(steps.get(*at)).is_some_and(|(a, b)| a.routes_like(b) && a.writes == b.writes)
    };
    let divergence = (0..original.len().max(steps.len())).find(|at| !is_same(at));
    let divergence = divergence.map(|step| Divergence {
        step,
        original: original.get(step).cloned(),
        replayed: steps.get(step).cloned(),
    });
    Ok(Replay { trace: Trace { initial, steps, ending: finish.ending, state: finish.state }, divergence })
}

struct Recorded {
    effects: FxHashMap<Str, Effect>,
    steps: Mutex<Vec<Step>>,
}

impl Host for Recorded {
    fn begin(&self, _: &Site) -> Option<Outcome> {
        None
    }

    fn perform<'a>(
        &'a self,
        site: &'a Site,
        key: Str,
        request: Request,
    ) -> BoxFuture<'a, Result<Value, Stop>> {
        let recorded =
            self.effects.get(&key).filter(|effect| effect.request == Value::from_serialize(&request));
        let result = match (recorded.and_then(|effect| effect.result.clone()), request) {
            (Some(Settled::Value { value, usage }), _) => {
                site.charge(usage);
                Ok(value)
            }
            (Some(settled), _) => settled.into(),
            (None, Request::Question(question)) => {
                Err(Stop::Waiting(Pending { node: site.path(), key, question }.into()))
            }
            (None, _) => Err("the journal has no result for this call".to_owned().into()),
        };
        std::future::ready(result).boxed()
    }

    fn record(&self, step: Step) {
        self.steps.lock().unwrap_or_else(PoisonError::into_inner).push(step);
    }

    fn recall_race(&self, key: &str) -> Option<Vec<Str>> {
        let Settled::Value { value, .. } = self.effects.get(key)?.result.as_ref()? else { return None };
        Some(value.as_list()?.iter().map(Value::to_text).collect())
    }
}
