//! What a node's work can come to.

use serde::{Deserialize, Serialize};

use super::Activity;
use crate::rules::Fact;
use crate::value::{Str, Value};

pub type Outcome = Result<Output, Stop>;

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// What goes to the node's [`Sink`](crate::graph::Sink).
    pub value: Value,
    /// The tools that it called, and the facts that those calls add.
    pub tools: Vec<Str>,
    pub facts: Vec<Fact>,
    /// The node to go to whatever the rules say, after a question timed out.
    pub jump: Option<Str>,
    /// Whether a preview made it up.
    pub is_assumed: bool,
    pub activity: Activity,
}

#[derive(Clone, Debug)]
pub enum Stop {
    Failed(Failure),
    /// A question that cannot be answered now. The run ends, and is executed again once it is.
    Waiting(Box<Pending>),
    /// The run ends as cancelled, for this reason.
    Cancelled(String),
}

#[derive(Clone, Debug, Default)]
pub struct Failure {
    pub message: String,
    /// An output that is kept all the same, such as a failed subworkflow's state.
    pub partial: Option<Value>,
    /// Whether the run ends with this round, even where other steps could go on.
    pub is_fatal: bool,
    /// Whether a call was given up on, so that what came of it is unknown.
    pub was_cut_off: bool,
    pub activity: Box<Activity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    /// The asking node's path, such as `parent/child`.
    pub node: Str,
    /// The key of the effect that the answer completes.
    pub key: Str,
    #[serde(flatten)]
    pub question: Question,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub prompt: String,
    /// The JSON Schema of an answer.
    pub schema: Value,
    pub form: Form,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<Str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_s: Option<f64>,
}

/// How a question is put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    YesOrNo,
    Text,
    Choice,
    Schema,
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl Question {
    /// The keys of an answer that is a form, each with its schema.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &Value)> {
        let properties = self.schema.get("properties").and_then(Value::as_map);
        properties.into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
    }

    /// Whether the part of an answer that `schema` describes is neither shown nor stored.
    pub fn is_secret(schema: &Value) -> bool {
        schema.get("format").and_then(Value::as_str) == Some("password")
            || schema.get("writeOnly").is_some_and(Value::is_truthy)
    }

    pub(crate) fn sole_property(&self) -> Option<(&str, &Value)> {
        self.properties().next().filter(|_| self.properties().count() == 1)
    }
}

impl Failure {
    pub fn cut_off(message: String) -> Self {
        Self { was_cut_off: true, ..message.into() }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        failure.message
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Failed(message.into())
    }
}

impl Stop {
    pub fn fatal(message: impl Into<String>) -> Self {
        Self::Failed(Failure { message: message.into(), is_fatal: true, ..Failure::default() })
    }
}
