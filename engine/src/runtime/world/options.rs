use serde::{Deserialize, Serialize};

use super::recording::{PlaybackOptions, RecordOptions, ToolMode};
use crate::value::{Str, Value};

/// What the person who starts a run says about its models. It is stored with the run, but for the key.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorldOptions {
    pub provider: Option<Str>,
    pub model: Option<Str>,
    pub base_url: Option<Str>,
    #[serde(skip)]
    pub key: Option<String>,
    /// How long a model's server may stay silent.
    pub timeout_s: Option<f64>,
    pub budget_usd: Option<f64>,
    pub stream: bool,
    pub playback: Option<PlaybackOptions>,
    pub record: Option<RecordOptions>,
}

impl WorldOptions {
    /// Those that a run was last executed with.
    pub fn stored(setup: &Value) -> Self {
        setup.deserialize_into().unwrap_or_default()
    }

    /// These options, with what they leave open taken from `stored`.
    pub fn or(self, stored: Self) -> Self {
        // An address belongs to its provider, so naming another leaves it behind.
        let is_moved = self.provider.is_some() && self.provider != stored.provider;
        Self {
            base_url: self.base_url.or(stored.base_url.filter(|_| !is_moved)),
            provider: self.provider.or(stored.provider),
            model: self.model.or(stored.model),
            key: self.key,
            timeout_s: self.timeout_s.or(stored.timeout_s),
            budget_usd: self.budget_usd.or(stored.budget_usd),
            stream: self.stream || stored.stream,
            playback: self.playback.or(stored.playback),
            record: self.record.or(stored.record),
        }
    }

    /// Whether tools are really run as a rule, and not served from a recording.
    pub(super) fn runs_tools(&self) -> bool {
        self.playback
            .as_ref()
            .is_none_or(|it| it.has_cut() || matches!(it.tools, ToolMode::Live | ToolMode::Verify))
    }
}
