//! Performs effects: everything that a run does outside its own state.

pub mod documents;
mod fault;
pub mod models;
mod options;
pub mod recording;
pub mod tools;

use std::time::Duration;

pub use fault::Fault;
pub use options::WorldOptions;

use super::{Event, Observer, Setup};
use crate::catalog::KindId;
use crate::graph::Graph;
use crate::machine::{Failure, Pending, Stop};
use crate::nodes::{Request, Site};
use crate::store::Usage;
use crate::value::{Str, Value};
use models::{Budget, Meter, Models};
use recording::{Playback, PlaybackOptions, Recording};
use tools::{Need, Tools};

/// What one run may use. Making it opens no connection.
#[derive(Default)]
pub struct World {
    pub options: WorldOptions,
    pub tools: Tools,
    models: Models,
    budget: Budget,
    playback: Option<Playback>,
    /// The variables whose values it may send as keys.
    key_variables: Vec<String>,
}

/// One effect's place in its run.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub site: &'a Site<'a>,
    pub run_id: &'a str,
    /// The journal's file. What else a run keeps goes beside it.
    pub store: &'a std::path::Path,
    /// What the run has used so far, earlier executions of it included.
    pub spent: Usage,
    pub observer: Observer<'a>,
}

pub(super) struct Performed {
    pub(super) result: Result<Value, Stop>,
    /// That of all attempts, the failed ones included.
    pub(super) usage: Usage,
}

impl World {
    pub fn new(options: WorldOptions, graph: &Graph, mut tools: Tools) -> Result<Self, String> {
        let models = Models::new(&options, tools.project())?;
        models.flagged_server().into_iter().for_each(|server| tools.lend_model(server));
        Ok(Self {
            key_variables: models.key_variables(graph).chain(tools.key_variables()).collect(),
            models,
            budget: Budget(options.budget_usd),
            playback: options.playback.clone().map(|playback| Playback::new(playback, graph)).transpose()?,
            options,
            tools,
        })
    }

    /// The permissions that the tools and stores of `graph` are sure to need. Fails if a tool is not set up.
    pub fn tool_needs(&self, graph: &Graph) -> Result<Vec<Need>, String> {
        if !self.options.runs_tools() {
            return Ok(Vec::new());
        }
        Ok([self.tools.needs(graph)?, documents::needs(graph)].concat())
    }

    /// The same for its models.
    pub fn model_needs(&self, graph: &Graph) -> Result<Vec<Need>, String> {
        let calls_models = self.options.playback.as_ref().is_none_or(PlaybackOptions::has_cut);
        if calls_models { self.models.needs(graph, self.budget) } else { Ok(Vec::new()) }
    }

    /// Notes in a run's setup what executing it again, and searching for it, need to know.
    pub fn describe(&self, graph: &Graph, setup: &mut Setup) {
        setup.world = Value::from_serialize(&self.options);
        setup.providers = self.models.providers(graph);
    }

    /// The names and values of the keys that it may send.
    pub fn keys(&self) -> Vec<(String, String)> {
        let set =
            self.key_variables.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        set.chain(self.options.key.clone().map(|key| ("key".to_owned(), key))).collect()
    }

    /// The recording that is being played.
    pub fn recording(&self) -> Option<&Recording> {
        self.playback.as_ref().map(|playback| &playback.recording)
    }

    /// Called as each node starts.
    pub(super) fn begin(&self, site: &Site) {
        self.playback.iter().for_each(|playback| playback.begin(site));
    }

    /// The answer that a question was given when the run was recorded.
    pub(super) fn recorded_answer(&self, site: &Site, stored: &Value) -> Option<Value> {
        self.playback.as_ref()?.answer(site, stored)
    }

    /// The branches that finished a race when the run was recorded.
    pub(super) fn recorded_race(&self, key: &str) -> Option<Vec<Str>> {
        self.playback.as_ref()?.race(key)
    }

    /// Retries and timeouts happen inside, so the journal sees only the final result. `stored` is the
    /// request as the journal keeps it, and so as a recording does.
    pub(super) async fn perform(&self, call: Call<'_>, request: &Request, stored: &Value) -> Performed {
        let meter = Meter::default();
        let attempts = self.retrying(call, request, stored, &meter);
        let result = match call.site.time_left() {
            None => attempts.await,
            Some(Duration::ZERO) => Err(out_of_time(call.site).into()),
            Some(left) => tokio::time::timeout(left, attempts)
                .await
                .unwrap_or_else(|_| Err(Stop::Failed(Failure::cut_off(out_of_time(call.site))))),
        };
        let usage = meter.total();
        self.budget.note(call, usage.cost_usd);
        Performed { result, usage }
    }

    /// Tells whoever the node's `notify` names that a question waits.
    pub(super) async fn announce(&self, call: Call<'_>, pending: &Pending) -> Result<(), String> {
        if self.options.runs_tools() { self.tools.notify(call, pending).await } else { Ok(()) }
    }

    async fn retrying(
        &self,
        call: Call<'_>,
        request: &Request,
        stored: &Value,
        meter: &Meter,
    ) -> Result<Value, Stop> {
        let (retry, mut retries) = (&call.site.node.retry, 0);
        loop {
            self.budget.admit(call, request, meter.total().cost_usd)?;
            let fault = match self.attempt(call, request, stored, meter).await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let is_in_time = |wait: &Duration| call.site.time_left().is_none_or(|left| *wait < left);
            let Some(wait) = fault.wait(retry, retries).filter(is_in_time) else {
                return Err(fault.into_stop(retries + 1));
            };
            retries += 1;
            call.notice(&format!("{fault}; retry {retries} of {} in {wait:.1?}", retry.max_retries));
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt(
        &self,
        call: Call<'_>,
        request: &Request,
        stored: &Value,
        meter: &Meter,
    ) -> Result<Value, Fault> {
        match (request, self.playback.as_ref().filter(|playback| !playback.is_live(call.site))) {
            (Request::Model(request), Some(playback)) => {
                let reply = playback.reply(call, request, self.models.override_for(&request.wanted))?;
                Ok(models::served(call, reply, self.models.is_streamed(call.site), meter))
            }
            (Request::Model(request), None) => {
                self.models.complete(call, request, &self.tools, self.budget, meter).await
            }
            (_, Some(playback)) => playback.result(call, request, stored, self.act(call, request)).await,
            (_, None) => self.act(call, request).await,
        }
    }

    /// Performs an effect that costs nothing.
    async fn act(&self, call: Call<'_>, request: &Request) -> Result<Value, Fault> {
        let result = match request {
            Request::Tool { name, arguments } => {
                self.tools.call(call, name, arguments).await.map_err(Stop::Failed)
            }
            Request::Python(request) => self.tools.python(call, request).await,
            Request::Search(request) => documents::search(call, &self.tools, request).map_err(Stop::from),
            Request::Model(_) | Request::Question(_) => Err(Stop::fatal("this is not a tool's work")),
        };
        // Only its author knows whether a tool may be run twice, and says so with `retry`.
        let node = call.site.node;
        result.map_err(|stop| Fault::new(stop, node.kind.id == KindId::ToolStep && node.retry.is_written))
    }
}

impl Call<'_> {
    fn notice(self, message: &str) {
        (self.observer)(Event::Notice { path: &self.site.path(), message });
    }
}

fn out_of_time(site: &Site) -> String {
    let limits = site.lineage().flat_map(|site| {
        [
            (site.node.timeout, "step", &site.node.id),
            (site.graph.options.timeout, "workflow", &site.graph.name),
        ]
    });
    let limits: Vec<_> = limits
        .filter_map(|(limit, noun, name)| Some(format!("{:?} for the {noun} `{name}`", limit?)))
        .collect();
    format!("it timed out: the `timeout` is {}", limits.join(" and "))
}
