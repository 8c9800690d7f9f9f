//! What each kind of node does, and the loop that drives a machine with the results.
//!
//! Nothing here does IO. A node that needs the world asks its [`Host`] for an effect, so a run, a
//! preview and a replay are this same code with three hosts.

mod drive;
mod host;
mod invoke;
mod meter;
pub mod model;
mod people;
pub mod python;
mod quoting;
mod schema;
mod site;
mod subgraph;
mod tool;

pub use drive::{Finish, drive};
pub use host::{Host, Request};
pub(crate) use invoke::Invocation;
pub use people::{Answer, UNANSWERED, answer_output, question};
pub(crate) use quoting::{COMMAND_VALUES, in_path, in_query, render_body, render_url};
pub(crate) use schema::misfits;
pub use site::{Site, path_of};
pub(crate) use tool::WRITE_ARTIFACT;
pub use tool::tool_facts;

use crate::catalog::KindId;
use crate::machine::Outcome;
use crate::value::Value;

async fn execute(site: &Site<'_>) -> Outcome {
    if let Some(fault) = &site.node.fault {
        return Err(fault.to_string().into());
    }
    match site.node.kind.id {
        // A router's choice is the machine's to make, by its rules.
        KindId::Nothing | KindId::Router => Ok(Value::Null.into()),
        KindId::Template => Ok(site.output("out", site.config("template").resolve(site.state)?)),
        KindId::Tool => tool::node(site).await,
        KindId::ToolStep => tool::step(site).await,
        KindId::Subgraph => subgraph::node(site).await,
        KindId::Subworkflow => subgraph::step(site).await,
        KindId::Interrupt | KindId::ApprovalGate => people::ask(site).await,
        KindId::WriteArtifact => tool::artifact(site).await,
        KindId::Python | KindId::Ml | KindId::Broker => python::execute(site).await,
        KindId::LlmCall
        | KindId::Reason
        | KindId::Summarize
        | KindId::Plan
        | KindId::Classify
        | KindId::Judge
        | KindId::Extract
        | KindId::React
        | KindId::Code
        | KindId::Rag
        | KindId::Dspy => Box::pin(model::execute(site)).await,
        KindId::Unknown => Err(format!("there is no node kind `{}`", site.node.kind_name).into()),
    }
}
