//! The reasons not to rename.

use std::mem::discriminant;

use crate::catalog::KindId;
use crate::diagnostic::{Diagnostic, Name, apply};
use crate::formats::DONE;
use crate::graph::{Dialect, Graph};
use crate::ide::names::{Meaning, Mention, compared, graphs_in_file, mentions_of};
use crate::ide::{Change, File, Location, Usage, Workspace};
use crate::rules::{Condition, NODE_FACT, Reference};
use crate::sources::Source;
use crate::template::is_identifier;

pub(super) fn why_fixed(mention: &Mention) -> String {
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
    format!("`{name}` cannot be renamed: the `{kind}` node `{id}` always {verb} it under that name")
}

/// A part that could not be read may use the name unseen.
pub(super) fn check_legible(file: &File, name: &str) -> Result<(), String> {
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

/// A pack has versions and serves other graphs too, so it is not changed along with one.
pub(super) fn check_packs(graph: &Graph, target: &Mention) -> Result<(), String> {
    let is_user = |when| names_in_pack(when, &target.meaning).iter().any(|it| it.text == target.name.text);
    match graph.packs.rules.rules.iter().find(|rule| is_user(&rule.when)) {
        Some(rule) => Err(format!(
            "`{}` cannot be renamed: the rule `{}` of the pack `{}` uses it",
            target.name, rule.name, rule.pack
        )),
        None => Ok(()),
    }
}

fn names_in_pack(when: &Condition, meaning: &Meaning) -> Vec<Name> {
    match meaning {
        Meaning::Label(_) => compared::labels(when),
        Meaning::Rule => compared::in_slots(when, |_, slot| slot == "rule_id"),
        Meaning::Node => compared::in_slots(when, |fact, slot| {
            fact == NODE_FACT || matches!(slot, "node_id" | "from_node" | "to_node")
        }),
        _ => {
            let mut fields = compared::in_slots(when, |_, slot| slot == "field");
            when.references(&mut |reference| {
                if let Reference::Field(name) | Reference::Fact(name) = reference {
                    fields.push(name);
                }
            });
            fields
        }
    }
}

/// Python is not followed, so an attribute is renamed only where no other code can be seen to use it.
pub(super) fn check_python(mention: &Mention, attribute: &Location) -> Result<(), String> {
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
pub(super) fn check_name(target: &Mention, new: &str) -> Result<(), String> {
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
        _ if new.eq_ignore_ascii_case("null") => Err(format!("YAML reads `{new}` as no value")),
        Meaning::Field if new == "steps" && target.graph.dialect == Dialect::AgentLoom => {
            Err("`steps` holds the record of each step, so no field can have that name".into())
        }
        Meaning::Node if new == DONE && target.graph.dialect == Dialect::Authoring => {
            Err(format!("a route to `{DONE}` ends the run, so no node can have that name"))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_free(target: &Mention, new: &str, files: &[&File]) -> Result<(), String> {
    let mut renamed = target.clone();
    renamed.name.text = new.into();
    let is_taken = mentions_of(&renamed, files).iter().any(|(_, it)| it.usage != Usage::Reads)
        || (target.meaning == Meaning::Field && target.graph.state.fields.contains_key(new));
    if is_taken { Err(format!("the name `{new}` is taken")) } else { Ok(()) }
}

/// Tries the changes out, and refuses them if they bring an error or a use of the name is lost.
pub(super) fn check_outcome(
    workspace: &Workspace,
    changes: &[Change],
    target: &Mention,
    new: &str,
) -> Result<(), String> {
    let is_use = |it: &&Mention| {
        discriminant(&it.meaning) == discriminant(&target.meaning)
            && (it.name.text == target.name.text || it.name.text == new)
    };
    let survey = |workspace: &Workspace| {
        let files: Vec<_> = changes.iter().filter_map(|it| workspace.file(&it.source.path)).collect();
        let findings = files.iter().flat_map(|file| file.quick_findings().swap_remove(0).diagnostics);
        let errors: Vec<_> = findings.filter(Diagnostic::is_error).collect();
        (errors, files.iter().flat_map(|file| file.mentions()).filter(is_use).count())
    };
    let mut renamed = workspace.clone();
    for Change { source, edits, .. } in changes {
        renamed.edit(&source.path, apply(&source.text, edits));
    }
    let ((before, uses), (after, uses_left)) = (survey(workspace), survey(&renamed));
    let is_new = |error: &&Diagnostic| before.iter().all(|old| old.message != error.message);
    match after.iter().find(is_new).filter(|_| after.len() > before.len()) {
        Some(error) => Err(format!("this name would bring an error: {}", error.sentence())),
        None if uses_left < uses => Err(format!("`{new}` would mean something else where this name is used")),
        None => Ok(()),
    }
}
