//! Real runs: effects are performed in the world and kept in the journal.
//!
//! There is one way to carry a run on, replay it or fork it: execute it again from its start, and serve each
//! effect that the journal already holds.

mod answer;
mod difference;
mod event;
mod execution;
mod fork;
mod ledger;
mod live;
mod mutation;
mod program;
mod redaction;
mod replay;
pub mod world;

pub use answer::Reply;
pub use difference::{Difference, Divergence};
pub use event::{Event, Observer};
pub use execution::{Execution, Reopened, Report, Setup, Start};
pub use mutation::Mutation;
pub use program::Program;
pub use redaction::shown_defaults;
pub use replay::{Replay, replay, stored_answers, stored_trace};

use crate::diagnostic::suggestion;
use crate::graph::{Graph, Node};
use crate::store;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    /// An input, an answer or a mutation does not fit.
    #[error("{0}")]
    Unfit(String),
    #[error("the run is {0}, and does not wait for an answer")]
    NotWaiting(crate::machine::Status),
}

pub type Result<T> = std::result::Result<T, Error>;

/// The node that a person names by a path such as `parent/child`, and the graph that it is in.
fn find_node<'g>(root: &'g Graph, path: &str) -> std::result::Result<(&'g Graph, &'g Node), String> {
    root.node_at(path).ok_or_else(|| {
        let inner = path
            .rsplit_once('/')
            .and_then(|(parent, name)| Some((root.node_at(parent)?.1.child.as_deref()?, name)));
        let (graph, name) = inner.unwrap_or((root, path));
        format!("there is no node `{path}`{}", suggestion(name, graph.node_names()))
    })
}
