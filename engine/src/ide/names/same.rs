//! Which mentions are of the same thing, also across files.

use std::mem::discriminant;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Meaning, Mention, Usage};
use crate::catalog::VERDICT;
use crate::graph::{Graph, Node};
use crate::ide::File;

/// Tells a graph from all others, however often its file is loaded.
type Identity<'a> = (&'a Path, u32);

fn identity(graph: &Graph) -> Identity<'_> {
    (&graph.source.path, graph.document.span.start)
}

/// The mentions in `files` of what `target` names.
pub(in crate::ide) fn mentions_of<'a>(
    target: &'a Mention,
    files: &[&'a File],
) -> Vec<(&'a File, &'a Mention)> {
    let homes = match target.meaning {
        Meaning::Field => sharing(&target.name, &target.graph, files),
        Meaning::Label(_) => sharing(VERDICT, &target.graph, files),
        _ => FxHashSet::from_iter([identity(&target.graph)]),
    };
    let is_same = |mention: &Mention| match &target.meaning {
        Meaning::Subgraph => mention.meaning == target.meaning && homes.contains(&identity(&mention.graph)),
        _ if mention.name.text != target.name.text => false,
        Meaning::Kind | Meaning::Tool | Meaning::Argument(_) | Meaning::Class => {
            mention.meaning == target.meaning
        }
        own => {
            discriminant(own) == discriminant(&mention.meaning) && homes.contains(&identity(&mention.graph))
        }
    };
    let all = files.iter().flat_map(|file| file.mentions().iter().map(move |mention| (*file, mention)));
    let mut found: Vec<_> = all.filter(|(_, mention)| is_same(mention)).collect();
    // Two nodes' labels are apart, until something tests a label without saying whose, or an alias shares it.
    let declared: Vec<_> = found.iter().filter(|(_, it)| it.usage == Usage::Declares).collect();
    let is_shared = declared.windows(2).any(|pair| pair[0].1.span() == pair[1].1.span());
    if matches!(target.meaning, Meaning::Label(_))
        && !is_shared
        && found.iter().all(|(_, it)| it.meaning != Meaning::Label(None))
    {
        found
            .retain(|(_, it)| it.meaning == target.meaning && identity(&it.graph) == identity(&target.graph));
    }
    found
}

/// The graphs in which `field` is one and the same: it passes between them by name, or one class declares it.
fn sharing<'a>(field: &str, home: &'a Graph, files: &[&'a File]) -> FxHashSet<Identity<'a>> {
    let declaration = |graph: &'a Graph| {
        let field = graph.state.fields.get(field)?;
        Some((field.file.as_deref()?, field.name.span.start))
    };
    let mut links = Vec::new();
    for graph in files.iter().flat_map(|file| file.graph.with_subgraphs()) {
        let children = graph
            .nodes
            .iter()
            .filter(|node| passes_by_name(node, field))
            .filter_map(|node| node.child.as_deref());
        let children = children.filter(|child| graph.state.may_hold(field) && child.state.may_hold(field));
        links.extend(children.map(identity).chain(declaration(graph)).map(|other| [identity(graph), other]));
    }
    let mut homes = FxHashSet::from_iter([identity(home)]);
    loop {
        let reached: Vec<_> =
            links.extract_if(.., |link| link.iter().any(|end| homes.contains(end))).collect();
        if reached.is_empty() {
            return homes;
        }
        homes.extend(reached.into_iter().flatten());
    }
}

fn passes_by_name(node: &Node, field: &str) -> bool {
    node.config.get("isolated_state").flag() != Some(true)
        && (node.config.get("inputs").get(field).is_absent()
            || node.config.get("outputs").members().is_empty())
}
