//! The arguments of a built-in tool, whose types and defaults the catalog has seen to.

use std::time::Duration;

use crate::value::{Map, Value};

/// The longest that a tool may be told to wait.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub(super) &'a Map);

impl<'a> Arguments<'a> {
    pub(super) fn get(self, name: &str) -> Option<&'a Value> {
        self.0.get(name)
    }

    pub(super) fn text(self, name: &str) -> &'a str {
        self.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// A number from 1 to `most`.
    pub(super) fn count(self, name: &str, most: usize) -> usize {
        self.get(name).and_then(Value::as_int).map_or(most, |count| count.clamp(1, most as i64) as usize)
    }

    pub(super) fn entries(self, name: &str) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.get(name).and_then(Value::as_map).into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// Each family has its own name for it.
    pub(super) fn timeout(self) -> Result<Duration, String> {
        match self.get("timeout_s").or(self.get("timeout")).and_then(Value::as_float) {
            None => Ok(super::PATIENCE),
            Some(seconds) if seconds > 0.0 => {
                Ok(Duration::from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())))
            }
            Some(seconds) => Err(format!("a timeout must be more than 0 seconds, not {seconds}")),
        }
    }
}
