//! Renames a node, a field, a label or a rule everywhere, or says why that cannot be done.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::names::{Meaning, Mention, graphs_in_file, mentions_of};
use super::navigation::field_location;
use super::{Change, File, Location, Usage, Workspace};
use crate::catalog::{KindId, Origin};
use crate::diagnostic::{Diagnostic, Edit, Span, apply};
use crate::formats::{DONE, edit};
use crate::graph::Dialect;
use crate::sources::Source;
use crate::template::is_identifier;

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
    check_outcome(workspace, &changes).map(|()| changes)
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

fn why_fixed(mention: &Mention) -> String {
    let name = &mention.name;
    let Some(node) = mention.graph.nodes.iter().find(|node| node.span.contains(name.span)) else {
        return format!("`{name}` cannot be renamed: routes and choices work on the field of that name");
    };
    let (id, kind) = (&node.id, &node.kind_name);
    let verb = match (&mention.meaning, mention.usage) {
        (Meaning::Label(_), _) => "gives",
        (_, Usage::Reads) => "reads",
        _ => "writes",
    };
    format!("`{name}` cannot be renamed: `{id}` is a `{kind}` node, which always {verb} it under that name")
}

/// A part that could not be read may use the name unseen.
fn check_legible(file: &File, name: &str) -> Result<(), String> {
    let graphs = if file.is_graph() { graphs_in_file(&file.graph) } else { Vec::new() };
    let faulty = graphs.iter().flat_map(|(_, graph)| {
        let nodes = graph.nodes.iter().filter(|node| node.fault.is_some()).map(|node| node.span);
        nodes.chain(graph.rules.iter().filter(|rule| rule.fault.is_some()).map(|rule| rule.span))
    });
    let is_known = |at: u32| file.mentions().binary_search_by_key(&at, |it| it.span().start).is_ok();
    let mut parts = faulty.chain(file.syntax.damaged.iter().copied());
    let unseen = parts.find_map(|part| {
        words(file.source.slice(part), name).map(|at| part.start + at).find(|at| !is_known(*at))
    });
    unseen.map_or(Ok(()), |at| {
        let line = file.source.position(at).line;
        Err(format!(
            "`{name}` stands in a broken part of {}, on line {line}; mend that first",
            file_name(&file.source)
        ))
    })
}

/// The offsets at which `word` stands in `text`, but not inside a longer name.
fn words(text: &str, word: &str) -> impl Iterator<Item = u32> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let stands_alone =
        move |at: &usize| !text[..*at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part);
    text.match_indices(word).map(|(at, _)| at).filter(stands_alone).map(|at| at as u32)
}

/// Python is not followed, so an attribute is renamed only where no other code can be seen to use it.
fn check_python(mention: &Mention, attribute: &Location) -> Result<(), String> {
    let is_used = words(&attribute.source.text, &mention.name).count() > 1
        || mention.graph.nodes.iter().any(|node| node.kind.id == KindId::Python)
        || attribute.source.path.iter().any(|folder| folder == "site-packages");
    match is_used {
        true => Err(format!(
            "`{}` is declared in {}, and other Python code may use it",
            mention.name,
            file_name(&attribute.source)
        )),
        false => Ok(()),
    }
}

fn file_name(source: &Source) -> String {
    source.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A name goes into YAML, CLIPS, templates and expressions as it is, so it must need quotes in none.
fn check_name(target: &Mention, new: &str) -> Result<(), String> {
    let is_word = |extra: &str| {
        new.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && !new.ends_with(' ')
            && new.chars().all(|c| c.is_alphanumeric() || extra.contains(c))
    };
    let (fits, allowed) = match target.meaning {
        Meaning::Field => (is_identifier(new), "letters, digits and `_`, and no digit first"),
        Meaning::Label(_) => (is_word("_-. "), "letters, digits, spaces, `_`, `-` and `.`"),
        _ => (is_word("_-."), "letters, digits, `_`, `-` and `.`"),
    };
    match target.meaning {
        _ if !fits => Err(format!("`{new}` is not a valid name here; use {allowed}")),
        Meaning::Node if new == DONE && target.graph.dialect == Dialect::Authoring => {
            Err(format!("a route to `{DONE}` ends the run, so no node can have that name"))
        }
        _ => Ok(()),
    }
}

fn check_free(target: &Mention, new: &str, files: &[&File]) -> Result<(), String> {
    let mut renamed = target.clone();
    renamed.name.text = new.into();
    let is_taken = mentions_of(&renamed, files).iter().any(|(_, it)| it.usage != Usage::Reads)
        || (target.meaning == Meaning::Field && target.graph.state.fields.contains_key(new));
    if is_taken { Err(format!("the name `{new}` is taken")) } else { Ok(()) }
}

/// Tries the changes out, and refuses them if they bring an error.
fn check_outcome(workspace: &Workspace, changes: &[Change]) -> Result<(), String> {
    let errors = |workspace: &Workspace| -> Vec<Diagnostic> {
        let files = changes.iter().filter_map(|change| workspace.file(&change.source.path));
        files
            .flat_map(|file| file.quick_findings().swap_remove(0).diagnostics)
            .filter(Diagnostic::is_error)
            .collect()
    };
    let mut renamed = workspace.clone();
    for Change { source, edits, .. } in changes {
        renamed.edit(&source.path, apply(&source.text, edits));
    }
    let (before, after) = (errors(workspace), errors(&renamed));
    let is_new = |error: &&Diagnostic| before.iter().all(|old| old.message != error.message);
    match after.iter().find(is_new).filter(|_| after.len() > before.len()) {
        Some(error) => Err(format!("this name would bring an error: {}", error.sentence())),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests;
