//! Pictures of graphs: one model of boxes and arrows, one layout, and the formats that draw them.

mod build;
mod cases;
mod draw;
mod label;
mod layout;
mod trail;
mod view;

use std::ops::Range;

pub use draw::Format;
pub use layout::TooLarge;
pub use trail::Trail;
pub use view::{Choices, View, save_scenario, view};

use crate::diagnostic::Span;
use crate::graph::{Graph, Node, RuleId};
use crate::value::Str;

/// Every way that a run can go through a graph and its subgraphs.
pub struct Diagram<'g> {
    vertices: Vec<Vertex<'g>>,
    edges: Vec<Edge>,
    /// Parents first. No edge leaves its level.
    levels: Vec<Level<'g>>,
}

/// A graph, or one use of a subgraph. Its vertices begin with the start, and then its nodes in order.
struct Level<'g> {
    graph: &'g Graph,
    vertices: Range<usize>,
    edges: Range<usize>,
}

struct Vertex<'g> {
    name: Str,
    role: Role<'g>,
    /// As a step names it: `parent/child`.
    path: Str,
    level: usize,
    /// The level that is drawn inside it.
    inner: Option<usize>,
}

#[derive(Clone, Copy)]
enum Role<'g> {
    Start,
    Node(&'g Node),
    /// Each node that can end the run has its own, which spares the picture long edges.
    End,
    /// Where parallel branches begin.
    Fork,
    /// The source of the rules that can match after any node.
    Anywhere,
    /// A target that no node is named, and where it is first written.
    Missing(Span),
}

#[derive(Clone, Default)]
struct Edge {
    from: usize,
    to: usize,
    kind: EdgeKind,
    label: String,
    rules: Vec<RuleId>,
    /// A value of a field that sends the run this way.
    case: Option<(Str, Str)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum EdgeKind {
    /// From the start, or to a step that depends on this one.
    #[default]
    Order,
    Route,
    /// To the next declared node, because no rule matched.
    FallThrough,
    /// Into or out of a parallel branch.
    Parallel,
    Timeout,
}

impl Vertex<'_> {
    fn node(&self) -> Option<&Node> {
        if let Role::Node(node) = self.role { Some(node) } else { None }
    }

    /// What stands under its name: the kind, or the one tool that it calls.
    fn caption(&self) -> Option<&str> {
        match self.role {
            Role::Node(node) => Some(match &node.ports.tools[..] {
                [tool] if node.kind.effect == crate::catalog::Effect::Tool => tool,
                _ => node.kind_name.rsplit(':').next().unwrap_or_default(),
            }),
            Role::Missing(_) => Some("no such node"),
            Role::Start | Role::End | Role::Fork | Role::Anywhere => None,
        }
    }
}

#[cfg(test)]
mod tests;
