use std::fmt::Write;

use super::tested::Tested;
use crate::output::inert;

pub(super) fn xml(all: &[Tested]) -> String {
    let suites: String =
        all.iter().filter(|it| !it.cases.is_empty() || !it.errors.is_empty()).map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{suites}</testsuites>\n",
        counts(all)
    )
}

fn suite(tested: &Tested) -> String {
    let file = escape(&tested.file());
    let mut out = format!("  <testsuite name=\"{file}\" {}>\n", counts(std::slice::from_ref(tested)));
    let mut case = |name: &str, tag: &str, lines: Vec<String>| {
        _ = write!(out, "    <testcase classname=\"{file}\" name=\"{}\"", escape(name));
        _ = match lines.first().map(|first| escape(first)) {
            None => writeln!(out, "/>"),
            Some(first) => {
                let all = escape(&lines.join("\n"));
                writeln!(out, ">\n      <{tag} message=\"{first}\">{all}</{tag}>\n    </testcase>")
            }
        };
    };
    tested.cases.iter().for_each(|it| case(&it.name, "failure", tested.failure(it)));
    if !tested.errors.is_empty() {
        let findings = tested.errors.iter().flat_map(|report| &report.diagnostics);
        case("it has no errors", "error", findings.map(|finding| finding.sentence()).collect());
    }
    out + "  </testsuite>\n"
}

fn counts(all: &[Tested]) -> String {
    let cases = || all.iter().flat_map(|tested| &tested.cases);
    let failures = cases().filter(|case| !case.mismatches.is_empty()).count();
    let errors = all.iter().filter(|tested| !tested.errors.is_empty()).count();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\"", cases().count() + errors)
}

fn escape(text: &str) -> String {
    let text = inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
