//! How much of a graph its scenarios exercise, and scenarios for the rest.

use serde::Serialize;

use super::explore::{Example, Exploration};
use super::place::Place;
use super::scenario::Draft;
use crate::diagnostic::{Name, Span};
use crate::graph::Graph;
use crate::machine::Step;
use crate::value::Str;

/// What can never run or fire is left out: `check` reports that.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    pub nodes: Tally,
    pub rules: Tally,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub total: usize,
    /// In declared order.
    pub missed: indexmap::IndexSet<Str>,
}

impl Coverage {
    /// Before any scenario has run.
    pub fn new(exploration: &Exploration) -> Self {
        let graph = exploration.graph();
        let nodes = graph.nodes.iter().enumerate().filter(|(id, _)| exploration.can_run(*id));
        let rules = graph.rules.iter().enumerate().filter(|(id, _)| exploration.can_fire(*id));
        Self {
            nodes: Tally::of(nodes.map(|(_, node)| &node.id)),
            rules: Tally::of(rules.map(|(_, rule)| &rule.id)),
        }
    }

    /// Counts the steps that `graph` took in a run of `root`, which is that graph or one around it.
    pub fn add<'s>(&mut self, graph: &Graph, root: &Graph, steps: impl IntoIterator<Item = &'s Step>) {
        let (mut nodes, mut rules) = (rustc_hash::FxHashSet::default(), rustc_hash::FxHashSet::default());
        for step in steps {
            let Ok(place) = Place::find(root, &Name::new(step.node.clone(), Span::default())) else {
                continue;
            };
            let own = place.graphs[0];
            if (&own.source.path, &own.name) == (&graph.source.path, &graph.name) {
                nodes.insert(&place.node.id.text);
                rules.extend(step.rule.iter().chain(&step.acted));
            }
        }
        self.nodes.missed.retain(|node| !nodes.contains(node));
        self.rules.missed.retain(|rule| !rules.contains(rule));
    }
}

impl Tally {
    fn of<'a>(names: impl Iterator<Item = &'a Name>) -> Self {
        let missed: indexmap::IndexSet<_> = names.map(|name| name.text.clone()).collect();
        Self { total: missed.len(), missed }
    }

    pub fn covered(&self) -> usize {
        self.total - self.missed.len()
    }
}

/// A few scenarios that run every node and fire every rule which the `known` steps do not.
pub fn generate<'s>(exploration: &Exploration, known: impl IntoIterator<Item = &'s Step>) -> Vec<Draft> {
    fn shown(step: &Step) -> impl Iterator<Item = String> {
        let within = step.node.rfind('/').filter(|_| step.depth > 0).map_or("", |slash| &step.node[..=slash]);
        let rules = step.rule.iter().chain(&step.acted).map(move |rule| format!("fires {within}{rule}"));
        rules.chain([format!("runs {}", step.node)])
    }
    let mut seen: rustc_hash::FxHashSet<_> = known.into_iter().flat_map(shown).collect();
    let drafts = exploration.cover().into_iter().filter_map(|Example { witness, trace }| {
        let new: Vec<_> = trace.steps.iter().flat_map(shown).filter(|it| seen.insert(it.clone())).collect();
        let name = new.iter().find(|it| it.starts_with("fires")).or(new.last())?;
        Some(Draft::new(name.clone(), witness, &trace))
    });
    drafts.collect()
}
