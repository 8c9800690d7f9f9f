//! Every node kind and tool, declared once. Checking, completion, schemas and the docs read this.

mod definition;
mod nodes;
mod ports;
mod signature;
mod steps;
mod toolbox;
mod tools;

use std::sync::LazyLock;

pub use definition::Definition;
pub use nodes::interrupt_keys;
pub use ports::{Origin, Port, Ports};
pub use signature::Signature;
pub use toolbox::{LISTING_FILE, Toolbox};
pub use tools::{Parameter, Reach, Tool, ToolId, builtin_tool, find_tool, is_foreign_tool, tools};

use crate::shape::{Key, Record, Setting, Shape};
use crate::value::Type;

/// The field that classifiers, judges and choices write, and that routes branch on.
pub const VERDICT: &str = "verdict";

#[derive(Debug)]
pub struct Kind {
    pub id: KindId,
    pub name: &'static str,
    pub doc: &'static str,
    pub config: Record,
    /// Fields that it gives whatever its config. The state keeps those that it declares.
    pub outputs: &'static [(&'static str, Type)],
    /// The values of `verdict` that it can give, unless its config lists them.
    pub verdicts: &'static [&'static str],
    pub effect: Effect,
    /// Adds what it reads and writes beyond `outputs` and the roles in `config`.
    refine: fn(&Setting, &mut Ports),
}

/// One for each executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindId {
    Nothing,
    Template,
    Tool,
    Subgraph,
    Interrupt,
    WriteArtifact,
    Reason,
    Summarize,
    Plan,
    Classify,
    Judge,
    Extract,
    React,
    Code,
    Rag,
    Dspy,
    Ml,
    Broker,
    Python,
    LlmCall,
    Router,
    ToolStep,
    Subworkflow,
    ApprovalGate,
    Unknown,
}

/// What a kind needs from outside the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Model,
    /// Whatever its tool needs.
    Tool,
    /// Whatever the nodes of its graph need.
    Subgraph,
    Person,
    Files,
    Python,
}

/// The two vocabularies: Stargraph's nodes and tools, and AgentLoom's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Stargraph,
    AgentLoom,
}

/// A node whose kind is `module:Class`.
pub static PYTHON: LazyLock<Kind> = LazyLock::new(|| {
    let doc = "A Python class of your own. Its config goes to the constructor, and it may write any field.";
    Kind::new(KindId::Python, "module:Class", doc, [])
        .open()
        .needs(Effect::Python)
        .refined(|_, ports| ports.is_opaque = true)
});

/// Stands in for a kind that does not exist, so that the rest of the graph can be looked at.
pub static UNKNOWN: LazyLock<Kind> = LazyLock::new(|| {
    Kind::new(KindId::Unknown, "", "", []).open().refined(|_, ports| ports.is_opaque = true)
});

pub fn kinds(family: Family) -> &'static [Kind] {
    static NODES: LazyLock<Vec<Kind>> = LazyLock::new(nodes::kinds);
    static STEPS: LazyLock<Vec<Kind>> = LazyLock::new(steps::kinds);
    match family {
        Family::Stargraph => &NODES,
        Family::AgentLoom => &STEPS,
    }
}

pub fn find_kind(family: Family, name: &str) -> &'static Kind {
    let is_class = || family == Family::Stargraph && crate::shape::is_python_class(name);
    kinds(family)
        .iter()
        .find(|kind| kind.name == name)
        .unwrap_or_else(|| if is_class() { &PYTHON } else { &UNKNOWN })
}

impl Kind {
    fn new(id: KindId, name: &'static str, doc: &'static str, keys: impl Into<Vec<Key>>) -> Self {
        let config = Record::closed(keys);
        Self { id, name, doc, config, outputs: &[], verdicts: &[], effect: Effect::None, refine: |_, _| {} }
    }

    fn open(self) -> Self {
        Self { config: self.config.with_rest(crate::shape::Role::Plain, Shape::Any), ..self }
    }

    fn needs(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    fn gives(self, outputs: &'static [(&'static str, Type)]) -> Self {
        Self { outputs, ..self }
    }

    fn passes_or_fails(self) -> Self {
        Self { verdicts: &["pass", "fail"], ..self }
    }

    fn refined(self, refine: fn(&Setting, &mut Ports)) -> Self {
        Self { refine, ..self }
    }
}
