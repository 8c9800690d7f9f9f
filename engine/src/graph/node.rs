use std::sync::Arc;
use std::time::Duration;

use super::{Flow, Graph, Openness};
use crate::catalog::{Kind, Ports};
use crate::diagnostic::{Name, Span};
use crate::shape::Setting;
use crate::value::{FieldPath, Str};

#[derive(Debug)]
pub struct Node {
    pub id: Name,
    /// Its whole declaration.
    pub span: Span,
    pub kind: &'static Kind,
    /// As written, which for a Python class says more than `kind`.
    pub kind_name: Name,
    /// The keys that its kind declares.
    pub config: Setting,
    pub ports: Ports,
    pub sink: Sink,
    pub child: Option<Arc<Graph>>,
    pub depends_on: Vec<Name>,
    pub timeout: Option<Duration>,
    pub retry: Retry,
    /// Why it fails when it is reached, if it could not be read.
    pub fault: Option<Str>,
}

/// Where a node's output goes.
#[derive(Clone, Debug)]
pub enum Sink {
    /// The output is a mapping of state fields.
    Fields,
    /// The output is any value. It goes to `steps.ID`, and to this path.
    Step(Option<FieldPath>),
}

/// How a call that fails for a passing reason is tried again.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Retry {
    pub max_retries: usize,
    /// The wait before retry `n`, from 0, is `backoff_base` to the power `n`, in seconds.
    pub backoff_base: f64,
    pub backoff_max: f64,
    pub jitter: bool,
    /// The HTTP statuses that count as passing, where the file lists them.
    pub statuses: Option<Vec<u16>>,
    /// Whether the step has a `retry` of its own. Only then is a tool run again.
    pub is_written: bool,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            max_retries: 3,
            backoff_base: 2.0,
            backoff_max: 60.0,
            jitter: true,
            statuses: None,
            is_written: false,
        }
    }
}

impl Node {
    pub(crate) fn new(id: Name, span: Span, kind: &'static Kind, kind_name: Name, config: Setting) -> Self {
        Self {
            ports: kind.ports(&config, kind_name.span),
            fault: config.fault(),
            id,
            span,
            kind,
            kind_name,
            config,
            sink: Sink::Fields,
            child: None,
            depends_on: Vec::new(),
            timeout: None,
            retry: Retry::default(),
        }
    }

    /// Whether its subgraph sees all of this graph's fields, as they are or in a copy.
    pub fn passes_whole_state(&self) -> bool {
        let takes_anything = self.child.as_ref().is_some_and(|child| child.state.openness == Openness::Open);
        self.shares_state() || (takes_anything && self.config.get("isolated_state").flag() != Some(true))
    }

    /// Whether its subgraph works on this graph's own state: it has no rules and nothing is mapped.
    pub fn shares_state(&self) -> bool {
        let is_plain_list =
            |child: &Graph| child.rules.is_empty() && matches!(child.flow, Flow::Rules { .. });
        let is_unmapped = ["inputs", "outputs"].iter().all(|key| self.config.get(key).members().is_empty());
        matches!(self.sink, Sink::Fields) && is_unmapped && self.child.as_deref().is_some_and(is_plain_list)
    }
}
