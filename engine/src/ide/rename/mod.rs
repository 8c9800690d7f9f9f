//! Renames a node, a field, a label or a rule everywhere, or says why that cannot be done.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::names::{Meaning, Mention, mentions_of};
use super::navigation::field_location;
use super::{Change, File, Location, Usage, Workspace};
use crate::catalog::{KindId, Origin};
use crate::diagnostic::{Diagnostic, Edit, Span, apply};
use crate::formats::DONE;
use crate::graph::Dialect;
use crate::template::is_identifier;

/// The name at `offset`, if it can be renamed.
pub fn prepare_rename(workspace: &Workspace, file: &File, offset: u32) -> Result<Span, String> {
    let target = target(file, offset)?;
    let files = workspace.files(Some(file));
    places(workspace, &mentions_of(target, &borrowed(&files))).map(|_| target.span())
}

pub fn rename(workspace: &Workspace, file: &File, offset: u32, new: &str) -> Result<Vec<Change>, String> {
    let target = target(file, offset)?;
    let files = workspace.files(Some(file));
    let mentions = mentions_of(target, &borrowed(&files));
    let places = places(workspace, &mentions)?;
    if target.name.text == new {
        return Ok(Vec::new());
    }
    check_name(target, new)?;
    check_free(target, new, &borrowed(&files))?;
    let mut changes: BTreeMap<PathBuf, Change> = BTreeMap::new();
    for Location { source, span } in places {
        let change = Change { source: source.clone(), is_new: false, edits: Vec::new() };
        let edits = &mut changes.entry(source.path.clone()).or_insert(change).edits;
        edits.push(Edit { span, text: new.to_owned() });
    }
    changes.values_mut().for_each(|change| change.edits.dedup());
    let changes: Vec<_> = changes.into_values().collect();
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

/// The spans to replace.
fn places(workspace: &Workspace, mentions: &[(&File, &Mention)]) -> Result<Vec<Location>, String> {
    let mut places = Vec::new();
    for (file, mention) in mentions {
        if !file.syntax.damaged.is_empty() {
            return Err(format!(
                "mend the YAML in {} first, so that no use is missed",
                file_name(&file.at(mention.span()))
            ));
        }
        if !mention.is_written() {
            return Err(why_fixed(mention));
        }
        places.push(file.at(mention.span()));
    }
    for (_, mention) in mentions.iter().filter(|(_, mention)| mention.meaning == Meaning::Field) {
        let field = mention.graph.state.fields.get(&mention.name.text).filter(|field| field.file.is_some());
        if let Some(place) = field.and_then(|field| field_location(workspace, &mention.graph, field)) {
            check_python(mention, &place)?;
            places.push(place);
        }
    }
    Ok(places)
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
    let key = node.config.members().iter().find(|it| !it.is_written && it.value.as_str() == Some(name));
    match key.filter(|_| mention.origin == Origin::Default) {
        Some(key) => format!(
            "the `{kind}` node `{id}` {verb} `{name}` by default; give it `{}: {name}` first",
            key.key
        ),
        None => format!(
            "`{name}` cannot be renamed: `{id}` is a `{kind}` node, which always {verb} it under that name"
        ),
    }
}

/// Python is not followed, so an attribute is renamed only where no other code can be seen to use it.
fn check_python(mention: &Mention, attribute: &Location) -> Result<(), String> {
    let words = attribute.source.text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_used = words.filter(|word| mention.name.text == *word).count() > 1
        || mention.graph.nodes.iter().any(|node| node.kind.id == KindId::Python)
        || attribute.source.path.iter().any(|folder| folder == "site-packages");
    match is_used {
        true => Err(format!(
            "`{}` is declared in {}, and other Python code may use it",
            mention.name,
            file_name(attribute)
        )),
        false => Ok(()),
    }
}

fn file_name(location: &Location) -> String {
    location.source.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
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
