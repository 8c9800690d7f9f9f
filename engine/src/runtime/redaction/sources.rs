//! A graph's files as the journal keeps them.

use std::cmp::Reverse;

use super::{Redaction, has_marker, keys};
use crate::graph::Graph;
use crate::sources::Snapshot;

impl Redaction {
    /// The graph's files without the keys in them and the defaults of redacted fields, if they hold any.
    pub(crate) fn sources(&self, graph: &Graph, sources: &Snapshot) -> Option<Snapshot> {
        let mut defaults = Vec::new();
        for graph in graph.with_subgraphs().into_iter().filter(|_| self.has_fields()) {
            for member in graph.document.get("state").members() {
                let (written, span) = (member.value.value(), member.value.span);
                let masked = self.part(&member.key, &written);
                defaults.extend(
                    (masked != written).then(|| (&graph.source.path, span.range(), masked.to_json())),
                );
            }
        }
        defaults.sort_by_key(|(_, range, _)| Reverse(range.start));
        defaults.dedup();
        let mut masked = sources.clone();
        for (path, text) in &mut masked.files {
            let (mut edited, mut limit) = (text.to_string(), text.len());
            for (_, range, marker) in defaults.iter().filter(|(file, ..)| *file == path) {
                // Aliases let two defaults share their text.
                if let Some(written) = edited.get(range.clone()).filter(|_| range.end <= limit) {
                    edited.replace_range(range.start..range.start + written.trim_end().len(), marker);
                    limit = range.start;
                }
            }
            *text = self.secrets.mask(&edited, keys::SHORTEST).as_ref().into();
        }
        (masked.files != sources.files).then_some(masked)
    }
}

/// Whether `graph` has markers where no input can replace them: in a node, or in a subgraph's defaults.
pub(crate) fn has_lost_secrets(graph: &Graph) -> bool {
    let graphs = graph.with_subgraphs();
    let defaults =
        graphs.iter().filter(|it| !std::ptr::eq(**it, graph)).map(|child| child.document.get("state"));
    let configs = graphs.iter().flat_map(|graph| &graph.nodes).map(|node| &node.config);
    defaults.chain(configs).any(|setting| has_marker(&setting.value()))
}
