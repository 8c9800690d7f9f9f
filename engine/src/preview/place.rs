//! A node that is named from outside its graph, by a path such as `parent/child`.

use crate::catalog::Effect;
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Graph, Node};
use crate::value::Type;

pub(crate) struct Place<'g> {
    /// The graphs whose state the node can write, its own first.
    pub(crate) graphs: Vec<&'g Graph>,
    pub(crate) node: &'g Node,
    /// Whether this is the question of a rule that fires after the node.
    pub(crate) is_question: bool,
}

impl<'g> Place<'g> {
    pub(super) fn find(root: &'g Graph, path: &Name) -> Result<Self, Box<Diagnostic>> {
        let (mut graphs, mut rest) = (vec![root], path.as_str());
        loop {
            let graph = graphs[0];
            if let Some(node) = graph.node(rest) {
                return Ok(Self { graphs, node, is_question: false });
            }
            let (name, inner) = rest.split_once('/').unwrap_or((rest, ""));
            let Some((node, child)) = graph.node(name).and_then(|node| Some((node, node.child.as_deref()?)))
            else {
                let mut span = path.span;
                span.start = span.end.saturating_sub(rest.len() as u32).max(span.start);
                let name = if graph.node(name).is_some() { rest } else { name };
                span.end = span.end.min(span.start + name.len() as u32);
                let problem = Diagnostic::new(Code::UnknownNode, span, format!("there is no node `{path}`"));
                return Err(problem.suggest_among(name, graph.node_names()).into());
            };
            graphs.truncate(if node.shares_state() { graphs.len() } else { 0 });
            graphs.insert(0, child);
            rest = inner;
        }
    }

    /// As [`Self::find`], but the path may end in `?`.
    pub(crate) fn of_fixture(root: &'g Graph, path: &Name) -> Result<Self, Box<Diagnostic>> {
        match path.strip_suffix('?') {
            Some(node) => Ok(Self { is_question: true, ..Self::find(root, &prefix(path, node.len()))? }),
            None => Self::find(root, path),
        }
    }

    pub(super) fn asks(&self) -> bool {
        self.is_question || self.node.kind.effect == Effect::Person
    }

    pub(crate) fn type_of(&self, field: &str) -> Type {
        let mut states = self.graphs.iter().map(|graph| &graph.state);
        states.find(|state| state.fields.contains_key(field)).map_or(Type::ANY, |state| state.type_of(field))
    }
}

/// The first `len` bytes of a name.
pub(super) fn prefix(name: &Name, len: usize) -> Name {
    let mut span = name.span;
    span.end = span.end.min(span.start + len as u32);
    Name::new(&name[..len], span)
}
