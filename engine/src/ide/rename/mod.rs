//! Renames a node, a field, a label or a rule everywhere, or says why that cannot be done.

mod refusals;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::names::{Meaning, Mention, mentions_of};
use super::navigation::field_location;
use super::{Change, File, Workspace};
use crate::catalog::Origin;
use crate::diagnostic::{Edit, Span};
use crate::formats::edit;
use crate::sources::Source;
use refusals::{check_free, check_legible, check_name, check_outcome, check_packs, check_python, why_fixed};

/// The name at `offset`, if it can be renamed.
pub fn prepare_rename(workspace: &Workspace, file: &File, offset: u32) -> Result<Span, String> {
    let target = target(file, offset)?;
    changes(workspace, &borrowed(&workspace.files(Some(file))), target, &target.name).map(|_| target.span())
}

pub fn rename(workspace: &Workspace, file: &File, offset: u32, new: &str) -> Result<Vec<Change>, String> {
    let (target, files) = (target(file, offset)?, workspace.files(Some(file)));
    let changes = changes(workspace, &borrowed(&files), target, new)?;
    if target.name.text == new {
        return Ok(Vec::new());
    }
    check_name(target, new)?;
    check_free(target, new, &borrowed(&files))?;
    check_outcome(workspace, &changes, target, new).map(|()| changes)
}

fn borrowed(files: &[Arc<File>]) -> Vec<&File> {
    files.iter().map(Arc::as_ref).collect()
}

fn target(file: &File, offset: u32) -> Result<&Mention, String> {
    let can_be_renamed = |it: &&Mention| {
        matches!(it.meaning, Meaning::Node | Meaning::Field | Meaning::Label(_) | Meaning::Rule)
    };
    let target = file.mention_at(offset).filter(can_be_renamed);
    target.ok_or_else(|| "only nodes, fields, labels and rules can be renamed".to_owned())
}

fn changes(
    workspace: &Workspace,
    files: &[&File],
    target: &Mention,
    new: &str,
) -> Result<Vec<Change>, String> {
    let mut changes: BTreeMap<PathBuf, Change> = BTreeMap::new();
    let mut add = |source: &Arc<Source>, edit: Edit| {
        let change = || Change { source: source.clone(), is_new: false, edits: Vec::new() };
        changes.entry(source.path.clone()).or_insert_with(change).edits.push(edit);
    };
    let replace = |span| Edit { span, text: new.to_owned() };
    for in_file in mentions_of(target, files).chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let (file, Mention { graph, name, .. }) = in_file[0];
        check_legible(file, name)?;
        check_packs(&file.graph, target)?;
        for (_, mention) in in_file {
            let edit = if mention.is_written() {
                Some(replace(mention.span()))
            } else {
                spell_out(file, mention, new)
            };
            add(&file.source, edit.ok_or_else(|| why_fixed(mention))?);
        }
        let field = graph
            .state
            .fields
            .get(&name.text)
            .filter(|it| target.meaning == Meaning::Field && it.file.is_some());
        if let Some(attribute) = field.and_then(|field| field_location(workspace, graph, field)) {
            check_python(in_file[0].1, &attribute)?;
            add(&attribute.source, replace(attribute.span));
        }
    }
    changes.values_mut().for_each(|change| change.edits.dedup());
    Ok(changes.into_values().collect())
}

/// Gives a node the key whose default was the old name.
fn spell_out(file: &File, mention: &Mention, new: &str) -> Option<Edit> {
    let node = file.graph.nodes.iter().position(|node| node.span.contains(mention.span()))?;
    let mut defaults = file.graph.nodes[node].config.members().iter().filter(|member| !member.is_written);
    let default =
        defaults.find(|it| mention.origin == Origin::Default && it.value.as_str() == Some(&mention.name))?;
    edit::configure(&file.graph, &file.syntax.root, node, &default.key, &new.into())
}

#[cfg(test)]
mod tests;
