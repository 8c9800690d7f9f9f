//! One failed attempt at an effect, and whether another is worth making.

use std::fmt;
use std::time::Duration;

use crate::graph::Retry;
use crate::machine::{Failure, Stop};

/// A server that asks for a longer wait than this is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Fault {
    stop: Stop,
    is_passing: bool,
    pub(super) status: Option<u16>,
    /// How long the server asked to be left alone.
    pub(super) retry_after: Option<Duration>,
}

impl Fault {
    pub(super) fn new(stop: impl Into<Stop>, is_passing: bool) -> Self {
        Self { stop: stop.into(), is_passing, status: None, retry_after: None }
    }

    pub(super) fn passing(message: String) -> Self {
        Self::new(message, true)
    }

    /// How long to wait before the next attempt, if there is to be one after this many retries.
    pub(super) fn wait(&self, retry: &Retry, retries: usize) -> Option<Duration> {
        let is_passing = match (&self.stop, self.status, &retry.statuses) {
            (Stop::Failed(Failure { is_fatal: false, .. }), Some(status), Some(listed)) => {
                listed.contains(&status)
            }
            (Stop::Failed(Failure { is_fatal: false, .. }), ..) => self.is_passing,
            _ => false,
        };
        let backoff = || {
            let jitter = if retry.jitter { 0.75 + fastrand::f64() / 2.0 } else { 1.0 };
            let seconds = retry.backoff_base.powf(retries as f64).min(retry.backoff_max) * jitter;
            Duration::try_from_secs_f64(seconds).ok()
        };
        match self.retry_after {
            _ if !is_passing || retries >= retry.max_retries => None,
            Some(asked) => (asked <= LONGEST_WAIT).then_some(asked),
            None => backoff(),
        }
    }

    pub(super) fn into_stop(mut self, attempts: usize) -> Stop {
        if let (Stop::Failed(failure), 2..) = (&mut self.stop, attempts) {
            failure.message += &format!(" (tried {attempts} times)");
        }
        self.stop
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::new(stop, false)
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::new(message, false)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if let Stop::Failed(failure) = &self.stop { &failure.message } else { "it was stopped" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(fault: &Fault, retry: &Retry) -> Vec<u64> {
        (0..).map_while(|retries| fault.wait(retry, retries)).map(|wait| wait.as_secs()).collect()
    }

    #[test]
    fn waits_grow_up_to_the_longest() {
        let retry = Retry { max_retries: 5, backoff_max: 10.0, jitter: false, ..Retry::default() };
        assert_eq!(waits(&Fault::passing(String::new()), &retry), [1, 2, 4, 8, 10]);
    }

    #[test]
    fn the_server_has_the_last_word_unless_it_asks_too_much() {
        let asking = |seconds| Fault {
            retry_after: Some(Duration::from_secs(seconds)),
            ..Fault::passing(String::new())
        };
        assert_eq!(waits(&asking(90), &Retry::default()), [90, 90, 90]);
        assert!(waits(&asking(86_400), &Retry::default()).is_empty());
    }

    #[test]
    fn listed_statuses_replace_the_usual_ones() {
        let retry = Retry { statuses: Some(vec![418]), ..Retry::default() };
        let answer =
            |status, is_passing| Fault { status: Some(status), ..Fault::new(String::new(), is_passing) };
        assert!(answer(418, false).wait(&retry, 0).is_some());
        assert!(answer(503, true).wait(&retry, 0).is_none());
    }
}
