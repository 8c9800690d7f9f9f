//! Performs effects: everything that a run does outside its own state.

pub mod models;
pub mod tools;

use super::Observer;
use crate::machine::{Pending, Stop};
use crate::nodes::{Request, Site};
use crate::store::Usage;
use crate::value::Value;
use models::Models;
use tools::Tools;

/// What one run may use.
#[derive(Default)]
pub struct World {
    pub models: Models,
    pub tools: Tools,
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

pub struct Performed {
    pub value: Value,
    pub usage: Usage,
}

impl World {
    /// Retries and timeouts happen inside, so the journal sees only the final result.
    pub(super) async fn perform(&self, call: Call<'_>, request: &Request) -> Result<Performed, Stop> {
        let value = match request {
            Request::Model(request) => return self.models.complete(call, request, &self.tools).await,
            Request::Tool { name, arguments } => self.tools.call(call, name, arguments).await?,
            Request::Python(request) => self.tools.python(call, request).await?,
            Request::Question(_) => return Err(Stop::fatal("a question is for a person, not for the world")),
        };
        Ok(Performed { value, usage: Usage::default() })
    }

    /// Tells whoever the node's `notify` names that a question waits.
    pub(super) async fn announce(&self, call: Call<'_>, pending: &Pending) -> Result<(), String> {
        self.tools.notify(call, pending).await
    }
}
