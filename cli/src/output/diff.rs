//! What `diff` found, for a terminal, a pull request or a program.

use std::fmt::Write;

use serde_json::{Value as Json, json};
use starpath_engine::preview::diff::{Diff, Difference, Route, only_in};
use starpath_engine::value::Str;

use super::{count, inert, style};

/// Rounds that are shown on each side of the place where two routes part.
const CONTEXT: usize = 4;
/// Of a longer list of names, only those are shown that the other version lacks.
const NAMES: usize = 6;

pub(crate) struct Report {
    pub(crate) diff: Diff,
    pub(crate) runs: Option<Runs>,
}

#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) checked: usize,
    /// With their ids.
    pub(crate) rerouted: Vec<(String, Difference)>,
}

/// A sentence, and the titled differences that it speaks of.
struct Section<'a> {
    summary: String,
    entries: Vec<(String, &'a Difference)>,
    /// The results of a real run are long, and may be private.
    shows_scenarios: bool,
}

impl Report {
    pub(crate) fn is_same(&self) -> bool {
        let no_run_differs = self.runs.as_ref().is_none_or(|runs| runs.rerouted.is_empty());
        self.diff.is_complete && self.diff.differences.is_empty() && no_run_differs
    }

    pub(crate) fn text(&self) -> String {
        let mut out = String::new();
        for section in self.sections() {
            for (title, difference) in &section.entries {
                _ = writeln!(out, "{}", style::strong(inert(title)));
                for line in section.lines(difference) {
                    _ = match line.as_bytes()[0] {
                        b'-' => writeln!(out, "{}", style::bad(line)),
                        b'+' => writeln!(out, "{}", style::good(line)),
                        _ => writeln!(out, "{}", style::faint(line)),
                    };
                }
                out.push('\n');
            }
            _ = writeln!(out, "{}", section.summary);
        }
        out
    }

    /// Names from the files stand only in code blocks, where they stay text.
    pub(crate) fn markdown(&self) -> String {
        let sections = self.sections().into_iter().map(|section| {
            let mut out = format!("**{}**\n", section.summary);
            for (title, difference) in &section.entries {
                let body = format!("# {}\n{}", one_line(title), section.lines(difference).join("\n"));
                let backticks = body.split(|c| c != '`').map(str::len).max().unwrap_or_default();
                let fence = "`".repeat(3.max(backticks + 1));
                _ = writeln!(out, "\n{fence}diff\n{body}\n{fence}");
            }
            out
        });
        sections.collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn json(&self) -> Json {
        let Diff { differences, is_complete } = &self.diff;
        let scenarios: Json = differences.iter().map(|it| entry(it, "witness", json!(it.witness))).collect();
        let mut json = json!({"same": self.is_same(), "complete": is_complete, "differences": scenarios});
        if let Some(Runs { checked, rerouted }) = &self.runs {
            json["runs_checked"] = json!(checked);
            json["runs"] = rerouted.iter().map(|(id, it)| entry(it, "run_id", json!(id))).collect();
        }
        json
    }

    fn sections(&self) -> Vec<Section<'_>> {
        let Diff { differences, is_complete } = &self.diff;
        let summary = match (differences.len(), is_complete) {
            (0, true) => "No scenario is routed differently.".to_owned(),
            (0, false) => "No difference was found, but not every path could be compared.".to_owned(),
            (found, true) => format!("{} routed differently.", count(found, "scenario")),
            (found, false) => format!("{} routed differently; there may be more.", count(found, "scenario")),
        };
        let entries =
            differences.iter().zip(1..).map(|(it, number)| (format!("{number}. {}", place(it)), it));
        let scenarios = Section { summary, entries: entries.collect(), shows_scenarios: true };
        let runs = self.runs.iter().map(|Runs { checked, rerouted }| Section {
            summary: format!(
                "{} of {} would have been routed differently.",
                rerouted.len(),
                count(*checked, "stored run")
            ),
            entries: rerouted.iter().map(|(id, it)| (format!("run {id}, {}", place(it)), it)).collect(),
            shows_scenarios: false,
        });
        [scenarios].into_iter().chain(runs).collect()
    }
}

impl Section<'_> {
    /// In the manner of a unified diff.
    fn lines(&self, Difference { witness, shared, old, new }: &Difference) -> Vec<String> {
        let scenario =
            witness.lines().into_iter().filter(|_| self.shows_scenarios).map(|line| format!("  {line}"));
        let routes = [format!("- {}", spell(old, new, *shared)), format!("+ {}", spell(new, old, *shared))];
        scenario.chain(routes).map(|line| one_line(&line)).collect()
    }
}

fn one_line(text: &str) -> String {
    inert(text).replace('\n', " ")
}

fn place(Difference { shared, old, .. }: &Difference) -> String {
    old.rounds[..*shared]
        .last()
        .map_or("at the start".to_owned(), |round| format!("after {}", names(round, round)))
}

/// `… → review → draft → … → done (by r-review-1)`
fn spell(route: &Route, other: &Route, shared: usize) -> String {
    let shown = shared.saturating_sub(CONTEXT)..route.rounds.len().min(shared + CONTEXT);
    let mut parts: Vec<_> = (shown.start > 0).then(|| "…".to_owned()).into_iter().collect();
    parts.extend(shown.clone().map(|round| names(route.round(round), other.round(round))));
    parts.extend((shown.end < route.rounds.len()).then(|| "…".to_owned()));
    parts.push(format!("[{}]", route.status));
    let reason = match (&route.error, route.rules_before(shared)) {
        (Some(error), _) if shared == route.rounds.len() => format!("  ({error})"),
        (_, []) => String::new(),
        (_, rules) => format!("  (by {})", names(rules, other.rules_before(shared))),
    };
    parts.join(" → ") + &reason
}

fn names(own: &[Str], others: &[Str]) -> String {
    let shown = if own.len() > NAMES { only_in(own, others) } else { own.to_vec() };
    match own.len() - shown.len() {
        0 => shown.join(", "),
        alike if shown.is_empty() => format!("{alike} steps"),
        alike => format!("{} and {alike} more", shown.join(", ")),
    }
}

fn entry(Difference { shared, old, new, .. }: &Difference, key: &str, value: Json) -> Json {
    let side = |route: &Route| {
        let (path, rules) = (route.rounds.concat(), route.rules_before(*shared));
        json!({"status": route.status, "path": path, "rounds": route.rounds, "rules": rules, "error": route.error})
    };
    json!({key: value, "step": old.rounds[..*shared].concat().len(), "old": side(old), "new": side(new)})
}
