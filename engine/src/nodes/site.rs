//! One execution of one node.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use smol_str::format_smolstr;

use super::Request;
use super::drive::Frame;
use crate::graph::{Graph, Node, NodeId, Options, RuleId};
use crate::machine::{Activity, Machine, Output, Step, Stop};
use crate::shape::Setting;
use crate::value::{Map, Str, Value};

pub struct Site<'a> {
    pub graph: &'a Graph,
    pub id: NodeId,
    pub node: &'a Node,
    pub state: &'a Map,
    /// How often the node has run before, in this run of its graph.
    pub visit: u32,
    /// Set when this is not the node's own work, but the question of a rule that fired after it.
    pub interrupt: Option<RuleId>,
    pub(super) frame: &'a Frame<'a>,
    /// Takes the steps of this node's subgraph.
    pub(super) nested: &'a (dyn Fn(Step) + Sync),
    pub(super) started: Duration,
    pub(super) activity: Mutex<Activity>,
    effects: AtomicU32,
}

impl<'a> Site<'a> {
    pub(super) fn new(
        frame: &'a Frame<'a>,
        machine: &'a Machine,
        id: NodeId,
        nested: &'a (dyn Fn(Step) + Sync),
    ) -> Self {
        let (graph, state, visit, started) =
            (frame.graph, machine.state(), machine.visits(id), frame.host.elapsed());
        Self {
            graph,
            id,
            node: &graph.nodes[id],
            state,
            visit,
            interrupt: None,
            frame,
            nested,
            started,
            activity: Mutex::default(),
            effects: 0.into(),
        }
    }

    /// The subgraph node that this one is inside.
    pub fn parent(&self) -> Option<&'a Self> {
        self.frame.parent
    }

    /// This site, then those that it is inside.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |site| site.parent())
    }

    /// `parent/child`
    pub fn path(&self) -> Str {
        self.frame.qualify(&self.node.id.text)
    }

    /// Tells this execution from all others of the run, as in `parent#0/child#2`.
    pub fn key(&self) -> Str {
        let asks = if self.interrupt.is_some() { "?" } else { "" };
        let own = format_smolstr!("{}#{}{asks}", self.node.id, self.visit);
        match self.parent().map(|parent| (parent.key(), parent.effects.load(Ordering::Relaxed))) {
            None => own,
            Some((parent, 0)) => format_smolstr!("{parent}/{own}"),
            // One node may invoke several graphs, each after an effect of its own.
            Some((parent, effects)) => format_smolstr!("{parent}:{effects}/{own}"),
        }
    }

    /// An option of this graph, or else of the nearest graph around it that sets it.
    pub fn option<'s, T>(&'s self, pick: impl Fn(&'s Options) -> Option<T>) -> Option<T> {
        self.lineage().find_map(|site| pick(&site.graph.options))
    }

    /// How long this may still take before a step's or a run's timeout passes.
    pub fn time_left(&self) -> Option<Duration> {
        let limits = self.lineage().flat_map(|site| {
            [(site.started, site.node.timeout), (site.frame.started, site.graph.options.timeout)]
        });
        let deadline = limits.filter_map(|(started, timeout)| Some(started + timeout?)).min()?;
        Some(deadline.saturating_sub(self.frame.host.elapsed()))
    }

    /// The node's config, or that of the interrupt being asked.
    pub fn settings(&self) -> &'a Setting {
        self.interrupt.and_then(|rule| self.graph.rules[rule].interrupt()).unwrap_or(&self.node.config)
    }

    pub fn config(&self, key: &str) -> &'a Setting {
        self.settings().get(key)
    }

    /// The value of the field that `name` names.
    pub(super) fn read(&self, name: &Setting) -> Result<&'a Value, String> {
        let name = name.as_str().unwrap_or_default();
        self.state.get(name).ok_or_else(|| format!("the state has no field `{name}`"))
    }

    /// An output that gives `value` to the field which the config names under `key`.
    pub(super) fn output(&self, key: &str, value: Value) -> Output {
        Value::map(self.config(key).text().map(|field| (field.value.clone(), value))).into()
    }

    pub(super) async fn perform(&self, request: Request) -> Result<Value, Stop> {
        let key = self.effect_key(self.effects.fetch_add(1, Ordering::Relaxed));
        self.frame.host.perform(self, key, request).await
    }

    /// Lets the next effect take the place of the last, if the host [forgets](super::Host::forget) that.
    pub(super) fn take_back_effect(&self) -> bool {
        let last = self.effects.load(Ordering::Relaxed).checked_sub(1);
        let forgotten = last.filter(|last| self.frame.host.forget(&self.effect_key(*last)));
        forgotten.inspect(|last| self.effects.store(*last, Ordering::Relaxed)).is_some()
    }

    fn effect_key(&self, ordinal: u32) -> Str {
        format_smolstr!("{}:{ordinal}", self.key())
    }
}

/// The [path](Site::path) in a [key](Site::key), or in that of an effect.
pub fn path_of(key: &str) -> String {
    key.split('/')
        .map(|site| site.rsplit_once('#').map_or(site, |(node, _)| node))
        .collect::<Vec<_>>()
        .join("/")
}
