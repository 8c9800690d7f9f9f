//! The kinds that ask a model.

mod llm_call;
mod rag;
mod request;
mod slot;
mod structured;
mod tasks;
mod tool_loop;
mod wanted;

pub(crate) use rag::is_vector_store;
pub use rag::{Passage, SearchRequest};
pub use request::{
    Attachment, Message, ModelRequest, Reply, Thinking, Tokens, ToolCall, ToolChoice, ToolSpec,
};
pub use wanted::Wanted;

use super::{Request, Site};
use crate::catalog::KindId;
use crate::machine::{Outcome, Stop};
use crate::value::Value;

pub(super) async fn execute(site: &Site<'_>) -> Outcome {
    match site.node.kind.id {
        KindId::Reason => tasks::reason(site).await,
        KindId::Summarize => tasks::summarize(site).await,
        KindId::Plan => tasks::plan(site).await,
        KindId::Classify => tasks::classify(site).await,
        KindId::Judge => tasks::judge(site).await,
        KindId::Extract => tasks::extract(site).await,
        KindId::Dspy => tasks::dspy(site).await,
        KindId::Code => tasks::code(site).await,
        KindId::React => tool_loop::react(site).await,
        KindId::Rag => rag::execute(site).await,
        _ => llm_call::execute(site).await,
    }
}

/// A request to the model that this node's file asks for.
fn request(site: &Site, system: String, prompt: String) -> ModelRequest {
    let system = (!system.is_empty()).then_some(Message::System { content: system });
    let messages = system.into_iter().chain([Message::User { content: prompt }]).collect();
    ModelRequest { wanted: Wanted::at(site), messages, ..ModelRequest::default() }
}

/// One of our own prompts, with the node's `instructions` after it.
fn instructed(site: &Site, prompt: &str) -> String {
    let instructions = site.config("instructions").as_str().unwrap_or_default();
    format!("{prompt}\n\n{instructions}").trim_end().to_owned()
}

/// Asks for a reply, which fails the node if it is withheld or `read` does not take it. A run that failed on
/// such a reply asks anew when it is resumed, since the stored one would only fail it again.
async fn ask<T>(
    site: &Site<'_>,
    request: &ModelRequest,
    read: impl Fn(Reply) -> Result<T, String>,
) -> Result<T, Stop> {
    loop {
        let reply = decode(&site.perform(Request::Model(request.clone().into())).await?)?;
        match given(reply).and_then(&read) {
            Err(_) if site.take_back_effect() => {}
            result => return Ok(result?),
        }
    }
}

fn given(reply: Reply) -> Result<Reply, String> {
    match (&reply.withheld, reply.content.trim()) {
        (None, _) => Ok(reply),
        (Some(why), said) if why == "refusal" && !said.is_empty() => {
            Err(format!("the model refused: {said}"))
        }
        (Some(why), _) => Err(format!("the provider withheld the reply ({why})")),
    }
}

fn decode<T: serde::de::DeserializeOwned>(value: &Value) -> Result<T, Stop> {
    Ok(value.deserialize_into().map_err(|error| format!("{} cannot be read: {error}", value.brief()))?)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
