//! The findings that depend on the paths which runs can take.

mod ambiguous_rules;
mod branch_fallthrough;
mod dead_rule;
mod edges;
mod endless_loop;
mod halt_continues;
mod ignored_answer;
mod impossible_value;
mod incomplete_analysis;
mod read_before_write;
mod skipped_source;
mod survey;
mod unhandled_value;
mod unreachable_node;
mod write_conflict;

use super::Subject;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::Graph;
use crate::preview::explore::{Effort, explore};
use survey::Survey;

/// Each witness costs a simulation, so one kind of finding is reported only so often in a file.
const MOST: usize = 25;

type Lint = fn(&Survey) -> Vec<Diagnostic>;

const ALL: &[Lint] = &[
    ambiguous_rules::lint,
    branch_fallthrough::lint,
    dead_rule::lint,
    endless_loop::lint,
    halt_continues::lint,
    ignored_answer::lint,
    incomplete_analysis::lint,
    read_before_write::lint,
    skipped_source::lint,
    unhandled_value::lint,
    unreachable_node::lint,
    write_conflict::lint,
];

pub(super) fn all(subject: &Subject, out: &mut Vec<Diagnostic>) {
    run(subject, ALL, out);
}

/// Only the findings that are errors, for which few graphs need to be explored.
pub(super) fn errors(subject: &Subject, out: &mut Vec<Diagnostic>) {
    let graph = subject.graph;
    let has_suspects =
        halt_continues::suspects(graph).next().is_some() || !impossible_value::suspects(graph).is_empty();
    run(subject, if has_suspects { &[halt_continues::lint] } else { &[] }, out);
}

/// `out` holds what is wrong with the text already.
fn run(subject: &Subject, lints: &[Lint], out: &mut Vec<Diagnostic>) {
    let graph = subject.graph;
    let is_in_doubt = out.iter().any(|finding| leaves_routes_in_doubt(graph, finding));
    let mut impossible = impossible_value::at_givers(graph, out);
    if !lints.is_empty() && !is_in_doubt {
        let exploration = explore(graph, Effort::Quick);
        let mut survey = Survey::new(subject, &exploration);
        impossible.extend(impossible_value::further_on(&survey));
        survey.mistaken.extend(impossible.iter().map(|(rule, _)| *rule));
        for lint in lints {
            let mut findings = lint(&survey);
            if let Some(last) = findings.get_mut(MOST - 1) {
                last.message += &format!(" (only the first {MOST} of this kind are shown)");
            }
            out.extend(findings);
        }
    }
    out.extend(impossible.into_iter().map(|(_, finding)| finding));
}

/// Whether the paths of the graph as it stands would only echo this mistake.
fn leaves_routes_in_doubt(graph: &Graph, finding: &Diagnostic) -> bool {
    match finding.code {
        _ if !finding.is_error() => false,
        Code::InvalidId
        | Code::UnknownTool
        | Code::UnknownFile
        | Code::UnknownPack
        | Code::BadArguments
        | Code::NotPortable => false,
        Code::BadTemplate | Code::UnknownField | Code::TypeMismatch => {
            let is_about_verdicts = finding.message.contains("`verdict`");
            is_about_verdicts || graph.rules.iter().any(|rule| rule.span.contains(finding.span))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests;
