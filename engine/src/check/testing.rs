//! The one function that lint tests call.

use super::{Level, Policy, Report};
use crate::diagnostic::{Code, Diagnostic};
use crate::sources::Source;
use crate::testing::load_files;

/// Checks a graph, and compares its findings with the comment lines that mark them:
///
/// ```text
/// routes: {a: reveiw}
/// #           ^^^^^^ unknown-node: there is no node `reveiw` (fix: review)
/// ```
///
/// Further files follow a line `--- NAME`. `not-portable` is left out.
#[track_caller]
pub(super) fn check(annotated: &str) {
    let is_mark = |line: &&str| line.strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with('^'));
    let annotated = annotated.trim_start_matches('\n');
    let text: String = annotated.split_inclusive('\n').filter(|line| !is_mark(line)).collect();
    let policy = Policy { levels: [(Code::NotPortable, Level::Off)].into(), ..Policy::default() };
    let reports = super::check(&load_files(&text), &policy);
    let (mut actual, mut file, mut number) = (String::new(), "graph.yaml", 0);
    for line in text.split_inclusive('\n') {
        actual.push_str(line);
        (file, number) = line.strip_prefix("--- ").map_or((file, number + 1), |name| (name.trim(), 0));
        for Report { source, diagnostics } in reports.iter().filter(|it| it.source.path.ends_with(file)) {
            let on_this_line = diagnostics.iter().filter(|it| source.position(it.span.start).line == number);
            actual.extend(on_this_line.map(|finding| mark(source, finding)));
        }
    }
    assert!(actual == annotated, "the findings differ; they are:\n{actual}");
}

fn mark(source: &Source, finding: &Diagnostic) -> String {
    let column = source.position(finding.span.start).column;
    let width = source.slice(finding.span).lines().next().unwrap_or_default().chars().count();
    // A mark in the first column gives its first caret to the `#`.
    let carets = " ".repeat(column - 1) + &"^".repeat(width.max(if column == 1 { 2 } else { 1 }));
    let fix = finding.fix.as_ref().map(|fix| format!(" (fix: {})", fix.edits[0].text.trim()));
    format!("#{} {}: {}{}\n", &carets[1..], finding.code, finding.message, fix.unwrap_or_default())
}

/// A workflow in which `route` chooses between `long` and `short`, which both write `notes`.
const ROUTER: &str = "name: w
steps:
- {id: ask, type: llm_call, prompt: Hi, output: size}
- {id: route, type: router, depends_on: [ask], conditions: [{expression: state.size == 'big', target: long}], default: short}
- {id: long, type: llm_call, prompt: Hi, depends_on: [route], output: notes}
- {id: short, type: llm_call, prompt: Hi, depends_on: [route], output: notes}";

/// As [`check`], for steps that are added to [`ROUTER`].
#[track_caller]
pub(super) fn check_after_router(steps: &str) {
    check(&format!("{ROUTER}{steps}"));
}
