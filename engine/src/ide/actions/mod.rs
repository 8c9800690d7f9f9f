//! Edits that the editor offers at the cursor.

use rustc_hash::FxHashSet;

use super::names::{Meaning, Mention, compared};
use super::{Change, File, Workspace};
use crate::catalog::{KindId, Origin, VERDICT};
use crate::check;
use crate::diagnostic::{Code, Diagnostic, Edit, Span, apply, listing};
use crate::formats::edit;
use crate::graph::{self, Node, NodeId};
use crate::preview::scenario::{Draft, append, tests_path};
use crate::sources::{Source, Sources};
use crate::value::Type;

/// Of more findings or targets than this, only the first get actions.
const MOST_ALIKE: usize = 20;

#[derive(Debug)]
pub struct Action {
    pub title: String,
    pub kind: ActionKind,
    pub change: Change,
    /// The finding that it answers.
    pub finding: Option<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// The finding's own fix.
    Fix,
    /// Another way to deal with a finding.
    Remedy,
    Rewrite,
    FixAll,
}

pub fn actions(workspace: &Workspace, file: &File, range: Span) -> Vec<Action> {
    let findings = &file.findings()[0].diagnostics;
    let here: Vec<_> = findings
        .iter()
        .filter(|it| it.span.start <= range.end && range.start <= it.span.end)
        .take(MOST_ALIKE)
        .collect();
    let mut actions = Vec::new();
    for finding in &here {
        let fix = finding.fix.iter().map(|fix| file.action(&fix.title, ActionKind::Fix, fix.edits.clone()));
        let all = fix.chain(declare_field(file, finding)).chain(save_witness(workspace, file, finding));
        actions.extend(all.map(|action| Action { finding: Some((*finding).clone()), ..action }));
    }
    let unhandled = here.iter().find(|finding| finding.code == Code::UnhandledValue);
    let routes = node_at(file, range.start).map(|node| match file.graph.nodes[node].kind.id {
        KindId::Router => add_default(file, node),
        _ => Vec::from_iter(add_routes(file, node)),
    });
    actions.extend(routes.into_iter().flatten().map(|action| match unhandled {
        Some(finding) => Action { kind: ActionKind::Remedy, finding: Some((*finding).clone()), ..action },
        None => action,
    }));
    actions
}

impl File {
    fn action(&self, title: &str, kind: ActionKind, edits: Vec<Edit>) -> Action {
        let change = Change { source: self.source.clone(), is_new: false, edits };
        Action { title: title.to_owned(), kind, change, finding: None }
    }
}

/// What `check --fix` would do. It checks the file several times, so it is for when the user asks.
pub fn fix_all(workspace: &Workspace, file: &File) -> Option<Action> {
    file.findings()[0].diagnostics.iter().find(|finding| finding.fix.is_some())?;
    let Source { path, text, .. } = &*file.source;
    let (fixed, count) = check::fix(text, |text| {
        let mut edited = workspace.clone();
        edited.edit(path, text);
        edited.file(path).map(|file| file.findings()[0].diagnostics.clone()).unwrap_or_default()
    });
    let edits = workspace.change_to(path, &fixed).edits;
    (count > 0).then(|| file.action("Fix all that have a safe fix", ActionKind::FixAll, edits))
}

fn declare_field(file: &File, finding: &Diagnostic) -> Option<Action> {
    let graph = Some(&file.graph).filter(|_| finding.code == Code::UnknownField && file.is_graph())?;
    // A field that is read by default is reported on its node.
    let node = graph.nodes.iter().find(|node| node.id.span == finding.span);
    let is_reported = |it: &Mention| {
        it.span() == finding.span
            || (it.origin == Origin::Default && node.is_some_and(|node| node.span.contains(it.span())))
    };
    let is_missing = |it: &Mention| {
        matches!(it.meaning, Meaning::Field | Meaning::Fact)
            && !graph.state.fields.contains_key(&it.name.text)
    };
    let mention = file.mentions().iter().find(|it| is_reported(it) && is_missing(it))?;
    let name = Some(&mention.name).filter(|name| {
        mention.graph.source.path == file.source.path && crate::template::is_identifier(name)
    })?;
    let writes = graph.nodes.iter().flat_map(|node| &node.ports.writes);
    let ty =
        writes.filter(|port| port.field.text == name.text).map(|port| port.ty).find(|ty| *ty != Type::ANY);
    let is_routed = mention.meaning == Meaning::Fact || name.text == VERDICT;
    let edit = edit::declare_field(graph, &file.syntax.root, name, ty.unwrap_or(Type::TEXT), is_routed)?;
    Some(file.action(&format!("Declare the field `{name}`"), ActionKind::Remedy, vec![edit]))
}

/// The node that is declared at `offset`, or that the route or rule there leaves.
fn node_at(file: &File, offset: u32) -> Option<NodeId> {
    let graph = Some(&file.graph).filter(|_| file.is_graph() && file.syntax.damaged.is_empty())?;
    let from_rule = || {
        let mut anchors =
            graph.rules.iter().filter_map(|rule| Some((rule.span, rule.when.anchors()?.pop()?)));
        graph.node_id(&anchors.find(|(rule, anchor)| rule.cover(anchor.span).touches(offset))?.1)
    };
    graph.nodes.iter().position(|node| node.span.touches(offset)).or_else(from_rule)
}

/// Routes the verdicts that no rule names: to where they fall now, unless that is another verdict's branch.
fn add_routes(file: &File, id: NodeId) -> Option<Action> {
    let (graph, Node { id: name, ports, .. }) = (&file.graph, &file.graph.nodes[id]);
    let rules: Vec<_> =
        graph.rules_at(id).map(|rule| &graph.rules[rule]).filter(|rule| rule.route().is_some()).collect();
    if rules.iter().any(|rule| rule.when.tests_only_the_node()) {
        return None;
    }
    let routed: FxHashSet<_> =
        rules.iter().flat_map(|it| compared::labels(&it.when)).map(|it| it.text).collect();
    let verdicts = ports.verdicts.iter().map(|verdict| verdict.as_str());
    let missing: Vec<_> = verdicts.filter(|verdict| !routed.contains(*verdict)).collect();
    if missing.is_empty() {
        return None;
    }
    let is_a_branch = |next: &str| {
        rules.iter().any(|rule| matches!(rule.route(), Some(graph::Action::Goto(to)) if to.text == next))
    };
    let target = graph.nodes.get(id + 1).map(|next| next.id.as_str()).filter(|next| !is_a_branch(next));
    let edit = edit::add_routes(graph, &file.syntax.root, name, &missing, target)?;
    let title = format!("Add the missing routes of `{name}`: {}", listing(&missing, "and"));
    Some(file.action(&title, ActionKind::Rewrite, vec![edit]))
}

/// Gives a router the `default` that it lacks: each step behind it that no condition chooses is offered.
fn add_default(file: &File, id: NodeId) -> Vec<Action> {
    let (graph, Node { id: name, config, .. }) = (&file.graph, &file.graph.nodes[id]);
    if config.member("default").is_some_and(|default| default.is_written) {
        return Vec::new();
    }
    let targets = config.get("conditions").items().iter().filter_map(|it| it.get("target").as_str());
    let chosen: FxHashSet<_> = targets.collect();
    let behind = graph.nodes.iter().filter(|step| step.depends_on.iter().any(|it| it.text == name.text));
    let action = |step: &Node| {
        let edit = edit::configure(graph, &file.syntax.root, id, "default", &step.id.as_str().into())?;
        let title = format!("Add the missing route of `{name}`: `{}` by default", step.id);
        Some(file.action(&title, ActionKind::Rewrite, vec![edit]))
    };
    behind.filter(|step| !chosen.contains(step.id.as_str())).filter_map(action).take(MOST_ALIKE).collect()
}

fn save_witness(workspace: &Workspace, file: &File, finding: &Diagnostic) -> Option<Action> {
    let name =
        format!("{}: {}", finding.code, file.source.slice(finding.span).lines().next().unwrap_or_default());
    let draft = Draft::from_witness(&file.graph, name, *finding.witness.clone()?).ok()?;
    let path = tests_path(workspace, &file.graph.source.path);
    let text = workspace.read(&path).unwrap_or_default();
    let change = workspace.change_to(&path, &apply(&text, &[append(&text, &[draft]).ok()?]));
    Some(Action {
        title: "Save the run that shows this as a scenario".into(),
        kind: ActionKind::Remedy,
        change,
        finding: None,
    })
}

#[cfg(test)]
mod tests;
