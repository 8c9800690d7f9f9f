//! From a graph's rules and dependencies to the edges that the machine can take.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::cases::Cases;
use super::{Diagram, Edge, EdgeKind, Level, Role, Vertex, label};
use crate::catalog::KindId;
use crate::diagnostic::Name;
use crate::graph::{Action, Flow, Graph, Layers, NodeId, Parallel, RuleId, Strategy, timeout_target};
use crate::limits;
use crate::value::Str;

const OTHERWISE: &str = "otherwise";

impl<'g> Diagram<'g> {
    /// Subgraphs are drawn inside their nodes, unless `is_folded` holds for a node's path.
    pub fn new(graph: &'g Graph, is_folded: impl Fn(&str) -> bool) -> Self {
        let mut diagram = Self { vertices: Vec::new(), edges: Vec::new(), levels: Vec::new() };
        Builder::add_level(&mut diagram, graph, "");
        let mut next = 0;
        while let Some(vertex) = diagram.vertices.get(next) {
            if let Role::Node(node) = vertex.role
                && let Some(child) = node.child.as_deref().filter(|child| !child.nodes.is_empty())
                && diagram.vertices.len() + child.nodes.len() <= limits::UNFOLDED_NODES
                && !is_folded(&vertex.path)
            {
                let prefix = format!("{}/", vertex.path);
                diagram.vertices[next].inner = Some(diagram.levels.len());
                Builder::add_level(&mut diagram, child, &prefix);
            }
            next += 1;
        }
        diagram
    }
}

struct Builder<'a, 'g> {
    diagram: &'a mut Diagram<'g>,
    graph: &'g Graph,
    start: usize,
    /// The vertices that are not nodes, so that each is made once.
    extras: FxHashMap<Extra, usize>,
    edges: FxHashMap<(usize, usize, EdgeKind), usize>,
    /// By node: whether some edge enters it other than as a parallel branch.
    runs_alone: Vec<bool>,
}

#[derive(PartialEq, Eq, Hash)]
enum Extra {
    EndAfter(usize),
    Fork(*const Parallel),
    Anywhere,
    Missing(Str),
}

impl<'a, 'g> Builder<'a, 'g> {
    fn add_level(diagram: &'a mut Diagram<'g>, graph: &'g Graph, prefix: &str) {
        let (start, first_edge) = (diagram.vertices.len(), diagram.edges.len());
        let runs_alone = vec![false; graph.nodes.len()];
        let (extras, edges) = Default::default();
        let mut builder = Self { diagram, graph, start, extras, edges, runs_alone };
        builder.push("start".into(), Role::Start);
        for node in &graph.nodes {
            let vertex = builder.push(node.id.text.clone(), Role::Node(node));
            builder.diagram.vertices[vertex].path = format!("{prefix}{}", node.id).into();
        }
        match &graph.flow {
            Flow::Rules { .. } => builder.add_routes(),
            Flow::Layers(layers) => builder.add_dependencies(layers),
        }
        let Self { diagram, .. } = builder;
        let (vertices, edges) = (start..diagram.vertices.len(), first_edge..diagram.edges.len());
        diagram.levels.push(Level { graph, vertices, edges });
    }

    fn add_routes(&mut self) {
        let (graph, entry) = (self.graph, self.enter(0, self.start));
        self.connect(Edge { from: self.start, to: entry, ..Edge::default() });
        let mut is_branch = vec![false; graph.nodes.len()];
        let actions = graph.rules.iter().filter_map(|rule| rule.route());
        let parallels = actions.filter_map(|it| if let Action::Parallel(it) = it { Some(it) } else { None });
        for parallel in parallels.chain(graph.blocks()) {
            self.add_branches(parallel);
            parallel.targets.iter().filter_map(|it| graph.node_id(it)).for_each(|it| is_branch[it] = true);
        }
        for (id, rule) in graph.rules.iter().enumerate() {
            if rule.precedence().is_some() && rule.when.anchors().is_none() {
                let from = self.extra(Extra::Anywhere, "any node".into(), Role::Anywhere);
                self.add_rule(from, None, id, label::of(graph, rule), None);
            }
        }
        // A node that is only ever a parallel branch does not route.
        let (branches, others): (Vec<_>, Vec<_>) = (0..graph.nodes.len()).partition(|it| is_branch[*it]);
        others.into_iter().for_each(|node| self.add_exits(node));
        for node in branches {
            if self.runs_alone[node] {
                self.add_exits(node);
            }
        }
    }

    fn add_exits(&mut self, node: NodeId) {
        let (from, cases) = (self.vertex(node), Cases::at(self.graph, node));
        let has_routes = self.add_rules(node, &cases);
        if let Some(target) = self.graph.nodes[node].timeout_target() {
            self.add_timeout(from, &target);
        }
        if let Some(values) = cases.unrouted() {
            let label = match values {
                _ if !has_routes => String::new(),
                [] => OTHERWISE.to_owned(),
                _ => label::of_values(&cases.field, values),
            };
            let case = values.first().map(|value| (cases.field.clone(), value.to_text()));
            let to = self.enter(node + 1, from);
            self.connect(Edge { from, to, kind: EdgeKind::FallThrough, label, case, ..Edge::default() });
        }
    }

    /// Adds the rules that route after this very node, and tells whether there are any.
    fn add_rules(&mut self, node: NodeId, cases: &Cases) -> bool {
        let graph = self.graph;
        let rules = graph.rules_at(node).map(|id| (id, &graph.rules[id]));
        let rules = rules.filter(|(_, rule)| rule.precedence().is_some() && rule.when.anchors().is_some());
        let labels: Vec<_> = rules.map(|(id, rule)| (id, label::of(graph, rule))).collect();
        let has_tests = labels.iter().any(|(_, label)| !label.is_empty());
        for (id, label) in &labels {
            let label = if label.is_empty() && has_tests { OTHERWISE } else { label };
            self.add_rule(self.vertex(node), Some(node), *id, label.to_owned(), cases.example(graph, *id));
        }
        !labels.is_empty()
    }

    fn add_rule(
        &mut self,
        from: usize,
        node: Option<NodeId>,
        id: RuleId,
        label: String,
        case: Option<(Str, Str)>,
    ) {
        let rule = &self.graph.rules[id];
        let to = match (rule.route(), node) {
            (Some(Action::Goto(target) | Action::Retry { target, .. }), _) => self.go_to(target, from),
            (Some(Action::Parallel(parallel)), _) => self.fork(parallel),
            (Some(_), _) => self.end_after(from),
            (None, Some(node)) => self.enter(node + 1, from),
            (None, None) => return,
        };
        self.connect(Edge { from, to, kind: EdgeKind::Route, label, rules: vec![id], case });
        if let Some(target) = rule.interrupt().and_then(timeout_target) {
            self.add_timeout(from, &target);
        }
    }

    fn add_timeout(&mut self, from: usize, target: &Name) {
        let to = self.go_to(target, from);
        self.connect(Edge { from, to, kind: EdgeKind::Timeout, label: "timeout".into(), ..Edge::default() });
    }

    fn add_dependencies(&mut self, layers: &Layers) {
        let nodes = self.graph.nodes.iter().enumerate();
        for (id, _) in nodes.clone().filter(|(_, node)| node.kind.id == KindId::Router) {
            self.add_rules(id, &Cases::default());
        }
        for (id, node) in nodes {
            let to = self.vertex(id);
            if layers.dependencies[id].is_empty() {
                self.connect(Edge { from: self.start, to, ..Edge::default() });
            }
            for name in &node.depends_on {
                let from = self.named(name);
                if !self.edges.contains_key(&(from, to, EdgeKind::Route)) {
                    self.connect(Edge { from, to, ..Edge::default() });
                }
            }
        }
    }

    /// The vertex that a run comes to when it goes from `from` to `node`, which may lie past the last.
    fn enter(&mut self, node: NodeId, from: usize) -> usize {
        match self.graph.block_at(node) {
            Some(block) => self.fork(block),
            None if node < self.graph.nodes.len() => {
                self.runs_alone[node] = true;
                self.vertex(node)
            }
            None => self.end_after(from),
        }
    }

    fn go_to(&mut self, target: &Name, from: usize) -> usize {
        match self.graph.node_id(target) {
            Some(node) => self.enter(node, from),
            None => self.named(target),
        }
    }

    fn fork(&mut self, parallel: &'g Parallel) -> usize {
        let name = match parallel.strategy {
            Strategy::All => "parallel".into(),
            Strategy::First(count) => format!("first {count} of {}", parallel.targets.len()).into(),
        };
        self.extra(Extra::Fork(parallel), name, Role::Fork)
    }

    fn add_branches(&mut self, parallel: &'g Parallel) {
        let fork = self.fork(parallel);

        let join = match &parallel.join {
            Some(join) => self.go_to(join, fork),
            None => self.end_after(fork),
        };
        for target in &parallel.targets {
            let branch = self.named(target);
            for (from, to) in [(fork, branch), (branch, join)] {
                self.connect(Edge { from, to, kind: EdgeKind::Parallel, ..Edge::default() });
            }
        }
    }

    fn end_after(&mut self, from: usize) -> usize {
        self.extra(Extra::EndAfter(from), "done".into(), Role::End)
    }

    fn named(&mut self, name: &Name) -> usize {
        match self.graph.node_id(name) {
            Some(node) => self.vertex(node),
            None => {
                self.extra(Extra::Missing(name.text.clone()), name.text.clone(), Role::Missing(name.span))
            }
        }
    }

    fn vertex(&self, node: NodeId) -> usize {
        self.start + 1 + node
    }

    fn extra(&mut self, key: Extra, name: Str, role: Role<'g>) -> usize {
        let vertex = self.extras.get(&key).copied().unwrap_or_else(|| self.push(name, role));
        self.extras.insert(key, vertex);
        vertex
    }

    fn push(&mut self, name: Str, role: Role<'g>) -> usize {
        let level = self.diagram.levels.len();
        self.diagram.vertices.push(Vertex { name, role, path: Str::default(), level, inner: None });
        self.diagram.vertices.len() - 1
    }

    /// Edges of one kind between the same two vertices are drawn as one.
    fn connect(&mut self, edge: Edge) {
        match self.edges.entry((edge.from, edge.to, edge.kind)) {
            Entry::Vacant(entry) => {
                entry.insert(self.diagram.edges.len());
                self.diagram.edges.push(edge);
            }
            Entry::Occupied(entry) => {
                let known = &mut self.diagram.edges[*entry.get()];
                if known.label != edge.label {
                    known.label.extend([", ", &edge.label]);
                }
                known.rules.extend(edge.rules);
            }
        }
    }
}
