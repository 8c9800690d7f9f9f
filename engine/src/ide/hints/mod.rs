//! The chosen scenario's run, written beside the nodes and rules, and how each scenario fares.

use super::file::Content;
use super::names::graphs_in_file;
use super::preview::fired;
use super::{File, Preview, test};
use crate::diagnostic::Span;
use crate::graph::{Node, Rule};
use crate::machine::{Step, Transition};
use crate::preview::scenario::Scenario;

/// A loop's steps are cut short after this many.
const STEPS_SHOWN: usize = 4;

#[derive(Debug)]
pub struct Hint {
    pub offset: u32,
    pub label: String,
    pub tooltip: String,
}

/// The hints within `range`, in the order of the text.
pub fn hints(file: &File, range: Span) -> Vec<Hint> {
    match file.content {
        Content::Graph => file.preview().map(|preview| of_run(file, preview, range)).unwrap_or_default(),
        Content::Tests => of_scenarios(file, range),
        Content::Fixtures => Vec::new(),
    }
}

/// After a name's closing quote, or its colon.
fn offset_after(file: &File, name: Span) -> u32 {
    name.end
        + file.source.text.bytes().skip(name.end as usize).take_while(|c| b"\"':".contains(c)).count() as u32
}

fn of_scenarios(file: &File, range: Span) -> Vec<Hint> {
    let hint = |scenario: &Scenario| {
        let offset = Some(offset_after(file, scenario.name.span)).filter(|offset| range.touches(*offset))?;
        let (label, tooltip) = match test(file, Some(&scenario.name)).ok()?.pop()?.failures.into_iter().next()
        {
            Some((_, why)) => (format!("✗ {}", why.lines().next()?), why),
            None => ("✓ passes".to_owned(), "The run is as expected.".to_owned()),
        };
        Some(Hint { offset, label, tooltip })
    };
    file.scenarios().iter().filter_map(hint).collect()
}

fn of_run(file: &File, preview: &Preview, range: Span) -> Vec<Hint> {
    let skips = preview.trace.steps.iter().flat_map(|step| &step.skipped);
    let skips: rustc_hash::FxHashMap<_, _> = skips.map(|skip| (skip.node.as_str(), &skip.reason)).collect();
    let mut hints = Vec::new();
    for (path, graph) in graphs_in_file(&file.graph) {
        let mut add = |name: Span, hint: &dyn Fn() -> Option<(String, String)>| {
            let offset = offset_after(file, name);
            if range.touches(offset) {
                hints.extend(hint().map(|(label, tooltip)| Hint { offset, label, tooltip }));
            }
        };
        for node in &graph.nodes {
            let skipped =
                || skips.get(&*format!("{path}{}", node.id)).map(|why| ("skipped".into(), (*why).clone()));
            add(node.id.span, &|| of_node(preview, &path, node).or_else(skipped));
        }
        for rule in &graph.rules {
            let name = if rule.is_generated { rule.span } else { rule.id.span };
            add(name, &|| of_rule(preview, &path, rule));
        }
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

fn of_node(preview: &Preview, path: &str, node: &Node) -> Option<(String, String)> {
    let runs = preview.runs(&format!("{path}{}", node.id));
    let last: &Step = &preview.trace.steps[*runs.last()?];
    let (note, detail) = match (last.transition, &last.note) {
        (Transition::Fail, Some(why)) => (", fails", format!(" It fails: {why}")),
        _ if last.is_assumed => {
            (", assumed", " It has no fixture, so its first possible result is assumed.".into())
        }
        _ => ("", String::new()),
    };
    Some((
        format!("{}{note}", steps(runs)),
        format!("When `{}` runs {}.{detail}", node.id, preview.setting()),
    ))
}

fn of_rule(preview: &Preview, path: &str, rule: &Rule) -> Option<(String, String)> {
    let path = format!("{path}{}", rule.id);
    let firings: Vec<_> = preview.judgements(&path).filter(|(_, judgement)| fired(judgement)).collect();
    let (number, judgement) = firings.first().copied().or_else(|| preview.judgements(&path).last())?;
    let label = match &firings.iter().map(|(number, _)| *number).collect::<Vec<_>>()[..] {
        [] => "✗ not taken".to_owned(),
        numbers => format!("✓ fires at {}", steps(numbers)),
    };
    Some((label, format!("At step {number}, {}.", judgement.reason)))
}

/// "step 2", or "steps 0, 3"
pub(super) fn steps(numbers: &[usize]) -> String {
    let shown: Vec<_> = numbers.iter().take(STEPS_SHOWN).map(usize::to_string).collect();
    match numbers.len() {
        1 => format!("step {}", shown[0]),
        ..=STEPS_SHOWN => format!("steps {}", shown.join(", ")),
        all => format!("steps {}, … ({all} times)", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests;
