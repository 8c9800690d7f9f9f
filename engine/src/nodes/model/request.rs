//! A call to a model and its reply, the same for every provider. Their JSON is part of the formats of
//! the journal and of recordings.

use serde::{Deserialize, Serialize};

use super::{Wanted, is_default};
use crate::value::{Str, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelRequest {
    #[serde(flatten)]
    pub wanted: Wanted,
    pub messages: Vec<Message>,
    /// They go with the first message of the user.
    #[serde(skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "is_default")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_tokens: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub thinking: Option<Thinking>,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<ToolSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub tool_choice: ToolChoice,
    /// The JSON Schema that the reply is to fit.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    System {
        content: String,
    },
    User {
        content: String,
    },
    Assistant {
        content: String,
        #[serde(default, skip_serializing_if = "is_default")]
        tool_calls: Vec<ToolCall>,
        #[serde(default, skip_serializing_if = "is_default")]
        native: Value,
    },
    Tool {
        call_id: Str,
        name: Str,
        content: String,
        is_error: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// An address, a file, or base64 data.
    pub source: Str,
    /// `image`, `pdf` or `audio`.
    #[serde(rename = "type")]
    pub kind: Str,
    pub media_type: Option<Str>,
    /// Who downloads an address: `local` or `provider`.
    pub fetch: Str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thinking {
    pub budget_tokens: Option<usize>,
    /// `low`, `medium` or `high`.
    pub level: Option<Str>,
    pub capture_reasoning: bool,
}

/// A tool that the model may call. What the file leaves out, the tool itself tells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: Str,
    pub description: Option<Str>,
    pub parameters: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    #[default]
    Auto,
    Required,
    None,
    /// The [alias](ToolSpec::alias) of the tool that must be called.
    Name(Str),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    pub id: Str,
    pub name: Str,
    /// A mapping, or the text that the model wrote in place of one.
    pub arguments: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub content: String,
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tool_calls: Vec<ToolCall>,
    /// What a protocol wants back untouched with the results of tools, under that protocol's name.
    #[serde(skip_serializing_if = "is_default")]
    pub native: Value,
    /// `stop`, `tool_calls`, `length`, or the provider's own word.
    pub finish_reason: Option<Str>,
    /// Set if the model refused, or the provider stopped the reply: its word for why.
    #[serde(skip_serializing_if = "is_default")]
    pub withheld: Option<Str>,
    pub model: Str,
    pub usage: Tokens,
    pub cost_usd: f64,
    pub latency_ms: f64,
    /// Identifies the request without holding any of its text.
    #[serde(skip_serializing_if = "is_default")]
    pub request_hash: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub prompt_tokens: u64,
    /// The part of `prompt_tokens` that came from the provider's cache.
    #[serde(skip_serializing_if = "is_default")]
    pub cached_tokens: u64,
    /// Reasoning included.
    pub completion_tokens: u64,
}

impl ToolSpec {
    /// The name that the model sees. Providers allow only letters, digits, `_` and `-`.
    pub fn alias(&self) -> Str {
        let unversioned = self.name.chars().take_while(|c| *c != '@');
        unversioned.map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).take(64).collect()
    }

    pub(super) fn answers_to(&self, name: &str) -> bool {
        self.alias() == name || self.name.split('@').next() == name.split('@').next()
    }
}

impl From<Reply> for Message {
    fn from(Reply { content, tool_calls, native, .. }: Reply) -> Self {
        Self::Assistant { content, tool_calls, native }
    }
}
