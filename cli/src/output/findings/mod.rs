//! Findings for people, for programs and for code hosts.

mod github;
mod human;
mod json;
mod sarif;

use std::path::Path;

use starpath_engine::check::Report;
use starpath_engine::diagnostic::Diagnostic;
use starpath_engine::sources::Source;

pub(crate) use github::github;
pub(crate) use human::human;
pub(crate) use json::json;
pub(crate) use sarif::sarif;

fn each(reports: &[Report]) -> impl Iterator<Item = (&Source, &Diagnostic)> {
    reports.iter().flat_map(|report| report.diagnostics.iter().map(|it| (&*report.source, it)))
}

/// A path as a code host knows it: from the root of its repository, else from the working directory.
fn in_repository(path: &Path) -> String {
    let root = path.ancestors().skip(1).find(|folder| folder.join(".git").exists());
    let shown = super::relative(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path));
    shown.replace(std::path::MAIN_SEPARATOR, "/")
}
