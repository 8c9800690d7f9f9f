//! The world, as a node sees it.

use std::time::Duration;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::Site;
use super::model::{ModelRequest, SearchRequest};
use super::python::PythonRequest;
use crate::machine::{Machine, Outcome, Output, Question, Step, Stop};
use crate::value::{Map, Str, Value};

/// An effect that a node asks for. Its JSON is part of the journal's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request {
    /// Gives the tool's result.
    Tool {
        name: Str,
        arguments: Map,
    },
    /// Gives a [`Reply`](super::model::Reply).
    Model(Box<ModelRequest>),
    Search(SearchRequest),
    Python(PythonRequest),
    /// Gives an [`Answer`](super::Answer).
    Question(Question),
}

pub trait Host: Sync {
    /// Called as a node starts. An outcome given here stands in for the node's own work.
    fn begin(&self, site: &Site) -> Option<Outcome>;

    /// Performs an effect. `key` is the same each time that a run is executed.
    fn perform<'a>(
        &'a self,
        site: &'a Site,
        key: Str,
        request: Request,
    ) -> BoxFuture<'a, Result<Value, Stop>>;

    /// Forgets a result if it is left from an execution that failed, and tells whether it did.
    fn forget(&self, _key: &str) -> bool {
        false
    }

    /// Takes each finished step, in an order that never depends on timing.
    fn record(&self, step: Step);

    /// The time since this execution began.
    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }

    /// Lets a fork change the outermost graph's memory between rounds.
    fn intervene(&self, _machine: &mut Machine) -> Result<(), String> {
        Ok(())
    }

    /// Lets a fork change what a node gives.
    fn amend(&self, _site: &Site, _output: &mut Output) {}

    /// The pause before each round, which is zero unless a `retry` backs off.
    fn wait(&self, _delay: Duration) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    /// The branches that finished the race with this key, if it has been run before.
    fn recall_race(&self, _key: &str) -> Option<Vec<Str>> {
        None
    }

    fn remember_race(&self, _key: &str, _finishers: Vec<Str>) {}
}
