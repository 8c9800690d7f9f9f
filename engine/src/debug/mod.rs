//! A debugger over a finished trace. Nothing runs while it moves, so going back is as easy as going on.

mod breakpoints;
mod launch;
mod moments;
mod variables;

use std::sync::Arc;

pub use breakpoints::Breakpoints;
pub use launch::Launch;
pub use variables::Variable;

use crate::diagnostic::Span;
use crate::graph::Graph;
use crate::machine::Ending;
use crate::preview::Trace;
use moments::{Moment, Phase};

pub struct Session {
    /// What is being debugged.
    pub title: String,
    /// What a user should know of it, such as expectations that it does not meet.
    pub remarks: Vec<String>,
    trace: Trace,
    /// Never empty: the last is the run's end.
    moments: Vec<Moment>,
    now: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// To the first breakpoint, even if it is where the run begins.
    Start,
    Continue,
    /// To the next node or rule, passing over subgraphs.
    Over,
    Into,
    Out,
    Back,
    /// Back to the breakpoint before.
    Rewind,
}

/// Why a motion came to rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Entry,
    Step,
    Breakpoint,
    /// At the end of a run that failed, or that did not meet its scenario.
    Trouble,
    /// It has left the run.
    Finished,
}

/// A place in a graph, or a subgraph node that this place is inside.
pub struct Frame {
    /// For [`Session::scopes`] and [`Session::evaluate`].
    pub id: usize,
    pub name: String,
    pub graph: Arc<Graph>,
    pub span: Span,
}

impl Session {
    /// `trace` must have been made with `explain`.
    pub fn new(title: String, graph: &Arc<Graph>, trace: Trace, remarks: Vec<String>) -> Self {
        Self { title, remarks, moments: moments::of(graph, &trace), trace, now: 0 }
    }

    pub fn ending(&self) -> &Ending {
        &self.trace.ending
    }

    /// Whether the run passes any of these.
    pub fn meets(&self, breakpoints: &Breakpoints) -> bool {
        self.moments.iter().any(|moment| breakpoints.hold(moment))
    }

    pub fn go(&mut self, motion: Motion, breakpoints: &Breakpoints) -> Rest {
        let (end, depth) = (self.moments.len() - 1, self.moments[self.now].depth);
        let stops_at = |at: &usize| {
            let moment = &self.moments[*at];
            let is_one_step = match motion {
                Motion::Into => true,
                Motion::Over | Motion::Back => moment.depth <= depth,
                Motion::Out => moment.depth < depth || *at == end,
                Motion::Start | Motion::Continue | Motion::Rewind => false,
            };
            is_one_step || breakpoints.hold(moment)
        };
        let found = match motion {
            Motion::Back | Motion::Rewind => (0..self.now).rfind(stops_at),
            Motion::Start => (0..=end).find(stops_at),
            _ if self.now == end => return Rest::Finished,
            _ => (self.now + 1..=end).find(stops_at),
        };
        let is_troubled = matches!(self.trace.ending, Ending::Failed(_)) || !self.remarks.is_empty();
        let rest;
        (self.now, rest) = match (found, motion) {
            (None, Motion::Back | Motion::Rewind) => (0, Rest::Entry),
            (Some(at), _) if breakpoints.hold(&self.moments[at]) => (at, Rest::Breakpoint),
            (Some(at), _) if at < end || !is_troubled => (at, Rest::Step),
            _ => (end, if is_troubled { Rest::Trouble } else { Rest::Finished }),
        };
        rest
    }

    /// Innermost first.
    pub fn frames(&self) -> Vec<Frame> {
        let ids = std::iter::successors(Some(self.now), |id| self.moments[*id].caller);
        ids.map(|id| self.frame(id)).collect()
    }

    fn frame(&self, id: usize) -> Frame {
        let Moment { graph, node, step, phase, .. } = &self.moments[id];
        let node = node.map_or(&graph.name, |node| &graph.nodes[node].id);
        let (name, span) = match (*phase, step) {
            (Phase::Node, Some(step)) => (format!("{node} (step {step})"), node.span),
            (Phase::Node, None) => (format!("{node} (unfinished)"), node.span),
            (Phase::Rule(rule), _) => {
                (format!("{} (after {node})", graph.rules[rule].id), graph.rules[rule].id.span)
            }
            (Phase::End, _) => (format!("end: {}", self.ending().status()), node.span),
        };
        Frame { id, name, graph: graph.clone(), span }
    }
}

#[cfg(test)]
mod tests;
