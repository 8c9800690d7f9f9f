//! From a name to where it is declared, and to where it is used.

use std::path::Path;
use std::sync::Arc;

use super::names::{Meaning, Mention, mentions_of};
use super::{File, Location, Usage, Workspace};
use crate::diagnostic::Span;
use crate::formats::python::find_class;
use crate::graph::{Field, Graph};
use crate::sources::Sources;

/// Where the name at `offset` is declared. A field that is never declared is found where it is written.
pub fn definition(workspace: &Workspace, file: &File, offset: u32) -> Vec<Location> {
    let Some(mention) = file.mention_at(offset) else { return Vec::new() };
    let declared = declaration(workspace, mention);
    if declared.is_some() || !matches!(mention.meaning, Meaning::Field | Meaning::Fact | Meaning::Label(_)) {
        return Vec::from_iter(declared);
    }
    let sources = |files: &[&File]| -> Vec<_> {
        let uses = mentions_of(mention, files);
        let best = uses.iter().map(|(_, it)| it.usage).min().filter(|usage| *usage != Usage::Reads);
        uses.iter().filter(|(_, it)| Some(it.usage) == best).map(|(file, it)| file.at(it.span())).collect()
    };
    // Most are in this file, which spares the search of the workspace.
    let near = sources(&[file]);
    if file.is_graph() && !near.is_empty() {
        return near;
    }
    sources(&Vec::from_iter(workspace.files(Some(file)).iter().map(Arc::as_ref)))
}

fn declaration(workspace: &Workspace, Mention { name, meaning, graph, .. }: &Mention) -> Option<Location> {
    let own = |span| Location { source: graph.source.clone(), span };
    match meaning {
        Meaning::Node => Some(own(graph.node(name)?.id.span)),
        Meaning::Field => field_location(workspace, graph, graph.state.fields.get(&name.text)?),
        Meaning::Fact => {
            let field = graph.state.mirrors().fields(name).next()?;
            field_location(workspace, graph, graph.state.fields.get(field)?)
        }
        Meaning::Label(giver) => {
            let labels = &graph.node(giver.as_ref()?)?.ports.verdicts;
            Some(own(labels.iter().find(|label| label.text == name.text)?.span))
        }
        Meaning::Subgraph => Some(own(Span::default())),
        Meaning::Pack => {
            let (rules, _) = graph.packs.mounts.iter().find(|mount| mount.id == *name)?.files.last()?;
            // A pack that is built in has no file to open.
            Some(Location { source: workspace.source(&rules.path)?, span: Span::default() })
        }
        Meaning::Class => {
            let (path, span) = find_class(workspace, graph.source.folder(), name)?;
            in_python(workspace, &path, span)
        }
        Meaning::Rule | Meaning::Kind | Meaning::Tool | Meaning::Argument(_) => None,
    }
}

pub(super) fn field_location(workspace: &Workspace, graph: &Graph, field: &Field) -> Option<Location> {
    match &field.file {
        Some(path) => in_python(workspace, path, field.name.span),
        None => Some(Location { source: graph.source.clone(), span: field.name.span }),
    }
}

fn in_python(workspace: &Workspace, path: &Path, span: Span) -> Option<Location> {
    Some(Location { source: workspace.source(path)?, span })
}

/// Each use in the workspace of the name at `offset`. One that a kind implies is marked on that kind.
pub fn references(workspace: &Workspace, file: &File, offset: u32) -> Vec<(Location, Usage)> {
    let Some(target) = file.mention_at(offset) else { return Vec::new() };
    let files = workspace.files(Some(file));
    let files: Vec<_> = files.iter().map(Arc::as_ref).collect();
    let is_in_python = |location: &Location| {
        target.meaning == Meaning::Field && location.source.path != target.graph.source.path
    };
    let in_class =
        declaration(workspace, target).filter(is_in_python).map(|location| (location, Usage::Declares));
    let found = mentions_of(target, &files).into_iter().map(|(file, it)| (file.at(it.span()), it.usage));
    let mut found: Vec<_> = in_class.into_iter().chain(found).collect();
    found.dedup_by(|(a, _), (b, _)| a.span == b.span && a.source.path == b.source.path);
    found
}

/// Each place in this file where the name at `offset` is written.
pub fn highlights(file: &File, offset: u32) -> Vec<(Span, Usage)> {
    let found = file.mention_at(offset).map(|target| mentions_of(target, &[file])).unwrap_or_default();
    let mut found: Vec<_> =
        found.into_iter().filter(|(_, it)| it.is_written()).map(|(_, it)| (it.span(), it.usage)).collect();
    found.dedup_by_key(|(span, _)| *span);
    found
}

/// The paths of subgraphs and the names of Python classes and packs, with where they lead.
pub fn links(workspace: &Workspace, file: &File) -> Vec<(Span, Location)> {
    let linked = file
        .mentions()
        .iter()
        .filter(|it| matches!(it.meaning, Meaning::Subgraph | Meaning::Class | Meaning::Pack));
    linked.filter_map(|mention| Some((mention.span(), declaration(workspace, mention)?))).collect()
}

#[cfg(test)]
mod tests;
