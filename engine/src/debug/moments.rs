//! The places at which a debugger can stop, in order.

use std::sync::Arc;

use crate::graph::{Graph, NodeId, RuleId};
use crate::machine::Step;
use crate::preview::Trace;
use crate::value::Str;

pub(super) struct Moment {
    pub(super) graph: Arc<Graph>,
    /// `None` only at the end of a run in which nothing ran.
    pub(super) node: Option<NodeId>,
    /// `None` for a node that never finished.
    pub(super) step: Option<usize>,
    pub(super) phase: Phase,
    /// The moment at the subgraph node that this one is inside.
    pub(super) caller: Option<usize>,
    pub(super) depth: usize,
    /// What the paths of its graph's steps start with.
    pub(super) prefix: Str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Before the node runs.
    Node,
    /// After the node has run and this rule has acted.
    Rule(RuleId),
    End,
}

pub(super) fn of(graph: &Arc<Graph>, trace: &Trace) -> Vec<Moment> {
    let mut builder = Builder { steps: &trace.steps, next: 0, moments: Vec::new() };
    builder.graph(graph, "", None, 0);
    let mut moments = builder.moments;
    let waiting = trace.ending.pending().and_then(|pending| leading_node(graph, &pending.node));
    let node = waiting.or_else(|| moments.iter().rfind(|moment| moment.depth == 0)?.node);
    moments.push(Moment {
        graph: graph.clone(),
        node,
        step: None,
        phase: Phase::End,
        caller: None,
        depth: 0,
        prefix: Str::default(),
    });
    moments
}

struct Builder<'a> {
    steps: &'a [Step],
    next: usize,
    moments: Vec<Moment>,
}

impl Builder<'_> {
    /// Takes the steps of one run of `graph`. Those of a subgraph stand before that of its node.
    fn graph(&mut self, graph: &Arc<Graph>, prefix: &str, caller: Option<usize>, depth: usize) {
        while let Some(step) = self.steps.get(self.next).filter(|step| step.depth >= depth)
            && let Some(id) = step.node.strip_prefix(prefix).and_then(|path| leading_node(graph, path))
        {
            let moment = |step, phase| Moment {
                graph: graph.clone(),
                node: Some(id),
                step,
                phase,
                caller,
                depth,
                prefix: prefix.into(),
            };
            let (node, at, first) = (&graph.nodes[id], self.moments.len(), self.next);
            let path = format!("{prefix}{}", node.id);
            self.moments.push(moment(None, Phase::Node));
            if let Some(child) = &node.child {
                self.graph(child, &format!("{path}/"), Some(at), depth + 1);
            }
            match self.steps.get(self.next).filter(|step| step.depth == depth && step.node == path) {
                Some(step) => {
                    let rules = step.acted.iter().chain(&step.rule).filter_map(|rule| graph.rule_id(rule));
                    self.moments.extend(rules.map(|rule| moment(Some(self.next), Phase::Rule(rule))));
                    self.moments[at].step = Some(self.next);
                    self.next += 1;
                }
                // A step that this graph cannot have made.
                None if self.next == first => self.next += 1,
                None => {}
            }
        }
    }
}

/// The node of `graph` that a path such as `parent/child` starts with.
fn leading_node(graph: &Graph, path: &str) -> Option<NodeId> {
    graph.node_id(path).or_else(|| path.match_indices('/').find_map(|(at, _)| graph.node_id(&path[..at])))
}
