//! The results of tests, for people and as JSON.

use std::fmt::Write;

use serde_json::{Value as Json, json};
use starpath_engine::diagnostic::listing;
use starpath_engine::preview::{Coverage, Tally};

use super::tested::{Tested, percentages};
use crate::output::{self, findings, inert, style};

pub(super) fn human(all: &[Tested]) -> String {
    let mut out = String::new();
    for tested in all {
        _ = writeln!(out, "{}", style::strong(inert(&tested.file())));
        out += &findings::human(&tested.errors);
        for case in &tested.cases {
            _ = match case.mismatches.is_empty() {
                true => writeln!(out, "  {} {}", style::good("✓"), inert(&case.name)),
                false => writeln!(out, "  {} {}", style::bad("✗"), inert(&case.name)),
            };
            tested.failure(case).iter().for_each(|line| _ = writeln!(out, "      {}", inert(line)));
        }
        tested.coverage.iter().for_each(|it| _ = writeln!(out, "  {}\n", style::faint(inert(&covered(it)))));
    }
    let [passed, failed] = counts(all);
    let failed =
        if failed == 0 { "0 failed".to_owned() } else { style::bad(format!("{failed} failed")).to_string() };
    let coverage = percentages(all).map(|[(_, nodes), (_, rules)]| {
        format!("; coverage: {}% of nodes, {}% of rules", nodes.floor(), rules.floor())
    });
    out + &format!("{passed} passed, {failed}{}\n", coverage.unwrap_or_default())
}

fn covered(Coverage { nodes, rules }: &Coverage) -> String {
    let part = |noun: &str, tally: &Tally| {
        let missed = if tally.missed.is_empty() {
            String::new()
        } else {
            format!(" (not {})", listing(&tally.missed, "or"))
        };
        format!("{}/{} {noun}{missed}", tally.covered(), tally.total)
    };
    format!("covers {} and {}", part("nodes", nodes), part("rules", rules))
}

/// The passes and the failures. A file that cannot be tested is one failure.
fn counts(all: &[Tested]) -> [usize; 2] {
    let cases = || all.iter().flat_map(|tested| &tested.cases);
    let passed = cases().filter(|case| case.mismatches.is_empty()).count();
    [passed, cases().count() - passed + all.iter().filter(|tested| !tested.errors.is_empty()).count()]
}

pub(super) fn json(all: &[Tested]) -> Json {
    let suites = all.iter().map(|tested| {
        let cases = tested.cases.iter().map(|case| {
            let failures = case.mismatches.iter().map(|it| json!({"message": it.message, "step": it.step, "reasons": it.reasons}));
            json!({"name": case.name, "passed": case.mismatches.is_empty(), "failures": failures.collect::<Json>()})
        });
        json!({
            "graph": output::relative(&tested.graph.source.path),
            "file": tested.source.as_ref().map(|source| output::relative(&source.path)),
            "diagnostics": findings::json(&tested.errors)["diagnostics"],
            "cases": cases.collect::<Json>(),
            "coverage": tested.coverage,
        })
    });
    let ([passed, failed], coverage) = (counts(all), percentages(all).map(Json::from_iter));
    json!({"passed": passed, "failed": failed, "coverage": coverage, "suites": suites.collect::<Json>()})
}
