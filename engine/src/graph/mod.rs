//! The one model of a graph, whichever format it was written in, with a span on every name.
//!
//! A graph exists even for a half-typed file: what could not be read is in [`Graph::problems`].

mod hash;
mod layers;
mod node;
mod options;
mod packs;
mod references;
mod rule;
mod state;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use hash::sha256_hex;
pub use layers::Layers;
pub use node::{Node, Retry, Sink};
pub use options::Options;
pub use packs::{Mount, Packs};
pub use references::timeout_target;
pub use rule::{Action, Parallel, Precedence, Rule, Strategy};
pub use state::{Choice, Field, Initial, Openness, StateSchema};

use crate::catalog::Family;
use crate::diagnostic::{Code, Diagnostic, Name, Span};
use crate::shape::Setting;
use crate::sources::Source;
use crate::value::Str;

/// A place in [`Graph::nodes`].
pub type NodeId = usize;
/// A place in [`Graph::rules`].
pub type RuleId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Authoring,
    Ir,
    AgentLoom,
}

#[derive(Debug)]
pub struct Graph {
    pub source: Arc<Source>,
    pub dialect: Dialect,
    pub name: Name,
    /// The whole document as it was read.
    pub document: Setting,
    pub state: StateSchema,
    pub nodes: Vec<Node>,
    pub rules: Vec<Rule>,
    pub flow: Flow,
    pub options: Options,
    pub packs: Packs,
    /// What reading found wrong in this file. `check` finds the rest.
    pub problems: Vec<Diagnostic>,
    /// Parts of the file that are not YAML, where the model is a guess.
    pub damaged: Vec<Span>,
    index: Index,
    hash: OnceLock<String>,
}

/// How the next round is picked.
#[derive(Debug)]
pub enum Flow {
    /// By rules, else the next declared node. A block begins when its first target is entered.
    Rules { blocks: Vec<Parallel> },
    /// By dependencies. Rules only choose among the dependents of a router.
    Layers(Layers),
}

#[derive(Debug, Default)]
struct Index {
    nodes: FxHashMap<Str, NodeId>,
    rules: FxHashMap<Str, RuleId>,
    /// For each node, the rules that can match only after certain nodes, it among them.
    anchored: Vec<Vec<RuleId>>,
    unanchored: Vec<RuleId>,
    blocks: FxHashMap<NodeId, usize>,
}

impl Dialect {
    pub fn family(self) -> Family {
        if self == Self::AgentLoom { Family::AgentLoom } else { Family::Stargraph }
    }
}

impl Graph {
    /// An empty graph, to be filled and then [indexed](Self::indexed).
    pub(crate) fn new(source: Arc<Source>, dialect: Dialect, name: Name, document: Setting) -> Self {
        Self {
            source,
            dialect,
            name,
            document,
            state: StateSchema::default(),
            nodes: Vec::new(),
            rules: Vec::new(),
            flow: Flow::Rules { blocks: Vec::new() },
            options: Options::default(),
            packs: Packs::default(),
            problems: Vec::new(),
            damaged: Vec::new(),
            index: Index::default(),
            hash: OnceLock::new(),
        }
    }

    /// Of two things with one id, the first is the one that the id finds.
    pub(crate) fn indexed(mut self) -> Self {
        let nodes = self.nodes.iter().enumerate().rev().map(|(id, node)| (node.id.text.clone(), id));
        let rules = self.rules.iter().enumerate().rev().map(|(id, rule)| (rule.id.text.clone(), id));
        let anchored = vec![Vec::new(); self.nodes.len()];
        let mut index =
            Index { nodes: nodes.collect(), rules: rules.collect(), anchored, ..Index::default() };
        for (id, rule) in self.rules.iter().enumerate() {
            let Some(anchors) = rule.when.anchors() else {
                index.unanchored.push(id);
                continue;
            };
            for node in anchors.iter().filter_map(|name| index.nodes.get(&name.text)) {
                if index.anchored[*node].last() != Some(&id) {
                    index.anchored[*node].push(id);
                }
            }
        }
        let starts = self.blocks().iter().enumerate().rev();
        index.blocks = starts
            .filter_map(|(at, block)| Some((*index.nodes.get(&block.targets.first()?.text)?, at)))
            .collect();
        self.index = index;
        self.state.index();
        self
    }

    pub fn node_id(&self, name: &str) -> Option<NodeId> {
        self.index.nodes.get(name).copied()
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.node_id(name).map(|id| &self.nodes[id])
    }

    /// The node at a path such as `parent/child`, with the graph that it is in.
    pub fn node_at(&self, path: &str) -> Option<(&Self, &Node)> {
        self.node(path).map(|node| (self, node)).or_else(|| {
            let (parent, rest) = path.split_once('/')?;
            self.node(parent)?.child.as_ref()?.node_at(rest)
        })
    }

    pub fn node_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.nodes.iter().map(|node| node.id.as_str())
    }

    pub fn rule_id(&self, name: &str) -> Option<RuleId> {
        self.index.rules.get(name).copied()
    }

    /// The rules that can match after `node`, in declared order. Their number does not grow with the graph.
    pub fn rules_at(&self, node: NodeId) -> impl Iterator<Item = RuleId> {
        let mut anchored = self.index.anchored[node].iter().copied().peekable();
        let mut unanchored = self.index.unanchored.iter().copied().peekable();
        std::iter::from_fn(move || {
            anchored
                .next_if(|id| unanchored.peek().is_none_or(|other| id < other))
                .or_else(|| unanchored.next())
        })
    }

    /// Whether `rule` names the nodes after which it can match.
    pub fn is_anchored(&self, rule: RuleId) -> bool {
        self.index.unanchored.binary_search(&rule).is_err()
    }

    pub fn blocks(&self) -> &[Parallel] {
        if let Flow::Rules { blocks } = &self.flow { blocks } else { &[] }
    }

    /// The parallel block that begins when `node` is entered.
    pub fn block_at(&self, node: NodeId) -> Option<&Parallel> {
        self.index.blocks.get(&node).map(|at| &self.blocks()[*at])
    }

    /// This graph and all its subgraphs, each once, parents first.
    pub fn with_subgraphs(&self) -> Vec<&Self> {
        let (mut graphs, mut seen, mut next) = (vec![self], rustc_hash::FxHashSet::default(), 0);
        while let Some(graph) = graphs.get(next) {
            let children = graph.nodes.iter().filter_map(|node| node.child.as_ref());
            graphs.extend(children.filter(|child| seen.insert(Arc::as_ptr(child))).map(|child| &**child));
            next += 1;
        }
        graphs
    }

    /// The problem that keeps this graph from being run or simulated at all, if there is one.
    pub fn fatal_problem(&self) -> Option<&Diagnostic> {
        let is_fatal = |problem: &&Diagnostic| {
            let in_a_node = || self.nodes.iter().any(|node| node.span.contains(problem.span));
            match problem.code {
                Code::YamlSyntax | Code::DependencyCycle => true,
                Code::TooLarge => !in_a_node(),
                _ => self.nodes.is_empty(),
            }
        };
        self.problems.iter().find(is_fatal)
    }
}
