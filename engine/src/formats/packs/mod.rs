//! The IR's `governance` mounts, and the packs behind them.

mod find;
mod names;
mod pin;
mod switch;

pub use pin::{Repinned, repin};
pub use switch::switch_version;

use super::loader::reject;
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Graph, Mount};
use crate::rules::{Ruleset, clips};
use crate::shape::{Key, Setting, Shape};
use crate::sources::{Source, Sources};
use crate::value::Str;
use find::Manifest;

const RULES_FILE: &str = "rules.clp";
/// What a mount or a manifest can require, and what starpath has.
const PROVIDED: [(&str, &str); 2] = [("stargraph_facts_version", "1.0"), ("api_version", "1")];

pub(super) fn mount_shape() -> Shape {
    let requires = PROVIDED.map(|(name, _)| Key::optional(name, Shape::TEXT, "The version needed."));
    let budget = [
        Key::optional("tokens", Shape::POSITIVE, "Tokens, in and out."),
        Key::optional("cost_usd", Shape::AMOUNT, "US dollars."),
    ];
    Shape::record([
        Key::required("id", Shape::TEXT, "The `id` in the pack's manifest."),
        Key::optional("version", Shape::TEXT, "The version to use. Without it, the highest."),
        Key::optional("requires", Shape::record(requires), "What it needs."),
        Key::optional("budget", Shape::record(budget), "What a run may spend, as `bosun.budget` facts."),
    ])
}

pub(super) fn lower(graph: &mut Graph, mounts: &Setting, sources: &dyn Sources) {
    if let (Some(fault), []) = (mounts.fault(), mounts.items()) {
        return graph.packs.mounts.push(unloaded(Name::new("", mounts.span), mounts, Some(fault)));
    }
    for setting in mounts.items() {
        let id = setting.get("id").name().unwrap_or_else(|| Name::new("", setting.span));
        let mut mount = unloaded(id, setting, setting.fault());
        if mount.fault.is_none() {
            match load(&mut mount, setting, sources, &graph.source) {
                Ok(rules) => graph.packs.rules.merge(rules),
                Err(problem) => reject(graph, &mut mount.fault, *problem),
            }
        }
        graph.packs.mounts.push(mount);
    }
    let slips: Vec<_> = graph.packs.mounts.iter().map(|mount| names::slips(graph, &mount.id)).collect();
    for (mount, slips) in graph.packs.mounts.iter_mut().zip(slips) {
        if let Some((_, problems)) = mount.files.last_mut() {
            problems.extend(slips);
        }
    }
}

fn unloaded(id: Name, setting: &Setting, fault: Option<Str>) -> Mount {
    Mount { id, version: None, budget: setting.get("budget").value(), files: Vec::new(), fault }
}

fn load(
    mount: &mut Mount,
    setting: &Setting,
    sources: &dyn Sources,
    graph: &Source,
) -> Result<Ruleset, Box<Diagnostic>> {
    let id = mount.id.clone();
    let refusal = |why: String| {
        Diagnostic::new(Code::UnknownPack, id.span, format!("the pack `{id}` cannot be loaded: {why}"))
    };
    let Manifest { source, document, version, .. } =
        find::find(sources, graph.folder(), &id, setting.get("version").name())?;
    for (name, provided) in PROVIDED {
        let by_pack = document.root.get("requires").and_then(|requires| requires.get(name)?.scalar());
        let needs = [setting.get("requires").get(name).as_str(), by_pack.map(|scalar| &*scalar.text)];
        if let Some(needed) = needs.into_iter().flatten().find(|needed| *needed != provided) {
            return Err(refusal(format!("it needs `{name}` {needed}, and starpath has {provided}")).into());
        }
    }
    let path = source.folder().join(RULES_FILE);
    let text =
        sources.read(&path).map_err(|why| refusal(format!("cannot read {}: {why}", path.display())))?;
    let (rules, mut problems) = clips::parse_pack(&id.text, &text);
    names::check_slots(&rules, &mut problems);
    problems.sort_by_key(|problem| problem.span);
    (mount.version, mount.files) =
        (version, vec![(source, document.problems), (Source::new(path, text), problems)]);
    match mount.files.iter().find_map(|(file, problems)| Some(located(file, problems.first()?))) {
        Some(why) => Err(refusal(why).into()),
        None => Ok(rules),
    }
}

/// `rules.clp:3:2: MESSAGE`
fn located(file: &Source, problem: &Diagnostic) -> String {
    let (name, at) = (file.path.file_name().unwrap_or_default(), file.position(problem.span.start));
    format!("{}:{}:{}: {}", name.display(), at.line, at.column, problem.message)
}

#[cfg(test)]
mod tests;
