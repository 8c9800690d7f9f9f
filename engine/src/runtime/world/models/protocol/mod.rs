//! The providers' wire formats. Each only turns a request into JSON, and JSON into a reply.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use smol_str::format_smolstr;

use super::attachments::Media;
use crate::nodes::model::{Message, ModelRequest, Reply, Thinking, Tokens, ToolCall};
use crate::value::{Str, Type, Value};

pub(super) trait Protocol: Sync {
    /// Where `ask` is posted to, on the server at `base`.
    fn url(&self, base: &Url, ask: &Ask) -> Url;

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
    }

    /// Fails if the protocol cannot say something that `ask` holds.
    fn body(&self, ask: &Ask) -> Result<Json, String>;

    /// Takes in a whole reply, or one event of a stream.
    fn read(&self, event: &Json, draft: &mut Draft);
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Wire {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

/// A request with all that it names looked up.
pub(super) struct Ask<'a> {
    pub(super) request: &'a ModelRequest,
    pub(super) model: &'a str,
    pub(super) functions: &'a [Function],
    pub(super) media: &'a [Media<'a>],
    /// These two are the request's, unless the server has refused them.
    pub(super) schema: Option<&'a Value>,
    pub(super) temperature: Option<f64>,
    pub(super) is_streamed: bool,
}

#[derive(Serialize)]
pub(super) struct Function {
    pub(super) name: Str,
    pub(super) description: Str,
    pub(super) parameters: Value,
}

/// A reply as far as it has arrived.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) reply: Reply,
    /// Whether the server has said that this is all.
    pub(super) is_complete: bool,
    calls: Vec<DraftCall>,
    /// The reply's parts in the protocol's own form, which it wants back with the results of tools.
    parts: Vec<Json>,
}

#[derive(Default)]
struct DraftCall {
    index: Option<u64>,
    id: Str,
    name: Str,
    arguments: String,
}

impl Wire {
    pub(super) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::OpenAi => &openai::OpenAi,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
            Self::Ollama => &ollama::Ollama,
        }
    }

    /// Reads an address as people write it: with or without its version, and for Ollama its scheme.
    pub(super) fn at(self, address: &str) -> Result<(Self, Url), String> {
        let address = match self {
            Self::Ollama if !address.contains(':') => format!("http://{address}:11434"),
            Self::Ollama if !address.contains("://") => format!("http://{address}"),
            _ => address.to_owned(),
        };
        let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("the server's address is not a URL that starts with http:// or https://")?;
        let path = url.path().trim_end_matches('/');
        Ok(match (self, path.is_empty(), path.ends_with("/v1")) {
            (Self::OpenAi, true, _) | (Self::Anthropic, _, false) => (self, below(&url, &["v1"])),
            (Self::Gemini, true, _) => (self, below(&url, &["v1beta"])),
            (Self::Ollama, _, true) => (Self::OpenAi, url),
            _ => (self, url),
        })
    }
}

impl Ask<'_> {
    fn system(&self) -> Option<&str> {
        if let Some(Message::System { content }) = self.request.messages.first() {
            Some(content)
        } else {
            None
        }
    }

    /// Each message with the attachments that go with it.
    fn messages(&self) -> impl Iterator<Item = (&Message, &[Media<'_>])> {
        let first = usize::from(self.system().is_some());
        self.request
            .messages
            .iter()
            .enumerate()
            .map(move |(at, it)| (it, if at == first { self.media } else { &[] }))
    }

    /// The tools as OpenAI has them, and Ollama after it.
    fn openai_tools(&self) -> Json {
        self.functions.iter().map(|function| json!({"type": "function", "function": function})).collect()
    }
}

impl Draft {
    pub(super) fn has_begun(&self) -> bool {
        self.bytes() > 0 || self.reply.usage != Tokens::default()
    }

    /// The server's count. Where that is missing or unfinished, four bytes are a token, so that a budget holds.
    pub(super) fn tokens(&self, request: &ModelRequest) -> Tokens {
        let counted = self.reply.usage;
        if self.is_complete && counted != Tokens::default() {
            return counted;
        }
        let estimate = |bytes: usize| bytes.div_ceil(4) as u64;
        Tokens {
            prompt_tokens: match counted.prompt_tokens {
                0 => estimate(json!(request.messages).to_string().len()),
                tokens => tokens,
            },
            completion_tokens: counted.completion_tokens.max(estimate(self.bytes())),
            ..counted
        }
    }

    fn bytes(&self) -> usize {
        let arguments: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        self.reply.content.len() + self.reply.reasoning.len() + arguments
    }

    pub(super) fn finish(self) -> Reply {
        let calls =
            self.calls.into_iter().enumerate().map(|(at, DraftCall { id, name, arguments, .. })| ToolCall {
                id: if id.is_empty() { format_smolstr!("call_{at}") } else { id },
                name,
                arguments: match arguments.trim() {
                    "" | "null" => Type::MAP.zero(),
                    written => Type::MAP.parse(written).unwrap_or_else(|| written.into()),
                },
            });
        Reply { tool_calls: calls.collect(), ..self.reply }
    }

    /// Notes why the reply ended, if `reason` tells. `words` are the protocol's for `stop` and `length`.
    fn end(&mut self, reason: &Json, words: [&str; 2]) {
        self.reply.finish_reason = match text(reason) {
            "" => return,
            word if word == words[0] && self.calls.is_empty() => Some("stop".into()),
            word if word == words[0] || word == "tool_use" => Some("tool_calls".into()),
            word if word == words[1] => Some("length".into()),
            word => Some(word.into()),
        };
    }

    /// Notes that there is no reply to use, if `is_withheld` says so of the reason that it ended for.
    fn withhold_if(&mut self, is_withheld: impl Fn(&str) -> bool) {
        if let Some(reason) = self.reply.finish_reason.as_ref().filter(|reason| is_withheld(reason)) {
            self.reply.withheld = Some(reason.clone());
        }
    }

    /// A call that arrives in one piece.
    fn call(&mut self, id: &Json, name: &Json, arguments: &Json) {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
        self.calls.push(DraftCall { index: None, id: text(id).into(), name: text(name).into(), arguments });
    }

    /// Keeps what the protocol wants back, which matters only if there are results to send with it.
    fn keep(&mut self, protocol: &str, native: Json) {
        if !self.calls.is_empty() {
            self.reply.native = serde_json::from_value(json!({protocol: native})).unwrap_or_default();
        }
    }
}

fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    url.path_segments_mut().iter_mut().for_each(|path| _ = path.pop_if_empty().extend(segments));
    url
}

/// An object without its members that are null or empty.
fn pruned(mut object: Json) -> Json {
    let is_empty = |it: &Json| it.is_null() || *it == json!([]) || *it == json!({});
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !is_empty(value)));
    object
}

/// Joins neighbours of one role, as the results of several tools must be.
fn turns(messages: Vec<(&str, Vec<Json>)>, key: &str) -> Json {
    let turn = |run: &[(&str, Vec<Json>)]| json!({"role": run[0].0, key: run.iter().flat_map(|(_, parts)| parts).collect::<Vec<_>>()});
    messages.chunk_by(|a, b| a.0 == b.0).map(turn).collect()
}

/// A call's arguments as they may be sent back: what was no mapping is left out.
fn arguments(call: &ToolCall) -> Json {
    call.arguments.as_map().map_or(json!({}), |map| json!(map))
}

/// Whether a schema leaves nothing open, as strict decoding requires.
fn is_closed(schema: &Value) -> bool {
    match schema.get("type").and_then(Value::as_str) {
        Some("object") => {
            schema.get("properties").and_then(Value::as_map).is_some_and(|it| it.values().all(is_closed))
        }
        Some("array") => schema.get("items").is_some_and(is_closed),
        other => other.is_some(),
    }
}

/// For models that take tokens where the file gives a level.
fn thinking_tokens(thinking: &Thinking) -> usize {
    thinking.budget_tokens.unwrap_or(match thinking.level.as_deref() {
        Some("low") => 1024,
        Some("high") => 16_384,
        _ => 4096,
    })
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// Narrow, so that sums of counts cannot overflow.
fn count(json: &Json) -> u64 {
    json.as_u64().unwrap_or_default().min(u32::MAX.into())
}

fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests;
