use std::time::Duration;

use serde::Serialize;

use crate::value::{Str, Value};

/// What a file says about its runs as a whole. A subgraph inherits what it leaves open.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Options {
    pub provider: Option<Str>,
    pub model: Option<Str>,
    /// An OpenAI-compatible server that the file names. Like a flag, it is no part of the hash.
    #[serde(skip)]
    pub base_url: Option<Str>,
    pub stream: Option<bool>,
    pub budget_usd: Option<f64>,
    pub timeout: Option<Duration>,
    /// The most nodes that run at once.
    pub concurrency: Option<usize>,
    /// The file's own limits on tools, if it enables them. They only ever narrow permissions.
    pub sandbox: Option<Value>,
    /// For `provider: mock`: `responses_file`, `latency_model` and `latency_ms`.
    pub mock: Option<Value>,
}
