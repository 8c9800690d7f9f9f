//! The limit on visits, and the message that names the loop which reached it.

use super::{Command, Ending, Machine};
use crate::diagnostic::listing;
use crate::graph::NodeId;
use crate::value::Str;

const LOOP_NODES_SHOWN: usize = 12;

impl Machine<'_> {
    /// Ends the run if its next round would visit a node once too often.
    pub(super) fn enforce_visit_limit(&mut self) {
        let Command::Run(round) = &self.command else { return };
        let Some(&start) = round.nodes.iter().find(|node| self.visits(**node) >= self.controls.max_visits)
        else {
            return;
        };
        let (mut nodes, mut rules) = (indexmap::IndexSet::from([start]), Vec::new());
        while let Some((rule, next)) = nodes.last().and_then(|node| self.visits.get(node)?.exit) {
            rules.extend(rule.map(|rule| &self.graph.rules[rule].id));
            if !nodes.insert(next) {
                break;
            }
        }
        let name = |node: &NodeId| self.graph.nodes[*node].id.text.clone();
        let mut path: Vec<Str> = nodes.iter().take(LOOP_NODES_SHOWN).map(name).collect();
        path.extend((nodes.len() > LOOP_NODES_SHOWN).then(|| "…".into()).into_iter().chain([name(&start)]));
        let kept_by = if rules.is_empty() {
            String::new()
        } else {
            format!(", kept going by {}", listing(rules, "and"))
        };
        self.command = Command::End(Ending::Failed(format!(
            "`{}` has run {} times in the loop {}{kept_by}; if that is meant, raise --max-visits",
            name(&start),
            self.controls.max_visits,
            path.join(" → "),
        )));
    }
}
