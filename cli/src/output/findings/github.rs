use starpath_engine::check::Report;
use starpath_engine::diagnostic::Severity;

use super::{each, in_repository};
use crate::output::inert;

/// Workflow commands, which GitHub Actions shows beside the lines of a pull request.
pub(crate) fn github(reports: &[Report]) -> String {
    let lines = each(reports).map(|(source, finding)| {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "notice",
        };
        let file = escape(&in_repository(&source.path)).replace(':', "%3A").replace(',', "%2C");
        let (start, end) = (source.position(finding.span.start), source.position(finding.span.end));
        // GitHub takes columns only within one line.
        let columns = match start.line == end.line {
            true => format!(",col={},endColumn={}", start.column, end.column),
            false => String::new(),
        };
        let place = format!("file={file},line={},endLine={}{columns}", start.line, end.line);
        format!("::{level} {place},title={}::{}\n", finding.code, escape(&finding.sentence()))
    });
    lines.collect()
}

fn escape(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\n', "%0A")
}
