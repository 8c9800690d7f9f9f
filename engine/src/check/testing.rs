//! The one function that lint tests call.

use super::{Level, Policy};
use crate::diagnostic::Code;
use crate::testing::load_files;

/// Checks a graph, and compares its findings with the comment lines that mark them:
///
/// ```text
/// routes: {a: reveiw}
/// #           ^^^^^^ unknown-node: there is no node `reveiw` (fix: review)
/// ```
///
/// Further files follow a line `--- NAME`. Only the first file's findings are compared, and
/// `not-portable` is left out.
#[track_caller]
pub(super) fn check(annotated: &str) {
    let is_mark = |line: &&str| line.strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with('^'));
    let annotated = annotated.trim_start_matches('\n');
    let text: String = annotated.split_inclusive('\n').filter(|line| !is_mark(line)).collect();
    let policy = Policy { levels: [(Code::NotPortable, Level::Off)].into(), ..Policy::default() };
    let report = super::check(&load_files(&text), &policy).remove(0);
    let mut actual = String::new();
    for (index, line) in text.split_inclusive('\n').enumerate() {
        actual.push_str(line);
        for finding in
            report.diagnostics.iter().filter(|it| report.source.position(it.span.start).line == index + 1)
        {
            let column = report.source.position(finding.span.start).column;
            let width = report.source.slice(finding.span).lines().next().unwrap_or_default().chars().count();
            // A mark in the first column gives its first caret to the `#`.
            let carets = format!(
                "{}{}",
                " ".repeat(column - 1),
                "^".repeat(width.max(if column == 1 { 2 } else { 1 }))
            );
            let fix = finding
                .fix
                .iter()
                .map(|fix| format!(" (fix: {})", fix.edits[0].text.trim()))
                .collect::<String>();
            actual.push_str(&format!("#{} {}: {}{fix}\n", &carets[1..], finding.code, finding.message));
        }
    }
    assert!(actual == annotated, "the findings differ; they are:\n{actual}");
}
