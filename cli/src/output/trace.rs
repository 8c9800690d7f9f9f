//! Steps, whether simulated, stored or replayed.

use std::fmt::Write;

use serde_json::{Value as Json, json};
use starpath_engine::machine::{Ruling, Step, Transition};
use starpath_engine::value::{FieldPath, Value};

use super::{inert, style};

pub(crate) fn steps_json(steps: &[Step]) -> Json {
    steps.iter().enumerate().map(|(number, step)| step_json(number, step)).collect()
}

pub(crate) fn step_json(number: usize, step: &Step) -> Json {
    let writes = Value::map(step.writes.iter().map(|(path, value)| (path.to_string(), value.clone())));
    let mut json = json!({"step": number, "node": step.node, "rule": step.rule, "transition": step.transition, "to": step.to, "writes": writes});
    let extras = [
        ("assumed", step.is_assumed.then(|| json!(true))),
        (
            if step.transition == Transition::Fail { "error" } else { "reason" },
            step.note.as_ref().map(|note| json!(note)),
        ),
        ("duration_ms", (step.ms > 0).then(|| json!(step.ms))),
        ("tool_calls", list(&step.tools)),
        ("acted", list(&step.acted)),
        ("asserted", list(&step.asserted)),
        ("retracted", list(&step.retracted)),
        ("violations", list(&step.violations)),
        ("audit", list(&step.audit)),
        ("skipped", list(&step.skipped)),
        ("explain", list(&step.account)),
    ];
    extras.into_iter().for_each(|(key, value)| value.into_iter().for_each(|value| json[key] = value));
    json
}

fn list(items: &[impl serde::Serialize]) -> Option<Json> {
    (!items.is_empty()).then(|| json!(items))
}

/// Where a step leads, and by which rule.
pub(crate) fn exit(step: &Step) -> String {
    let by = step.rule.as_ref().map(|rule| format!(" by {rule}")).unwrap_or_default();
    let note = step.note.as_deref().map(|note| format!(": {note}")).unwrap_or_default();
    inert(&match step.transition {
        Transition::Continue if step.to.is_empty() => String::new(),
        Transition::Continue | Transition::Goto | Transition::Retry | Transition::Parallel => {
            format!("→ {}{by}{note}", step.to.join(", "))
        }
        Transition::Halt => format!("halts{by}{note}"),
        Transition::Interrupt => format!("waits for an answer{by}"),
        Transition::Cancel => format!("cancels the run{note}"),
        Transition::Fail => format!("fails{note}"),
    })
}

/// Each step with what it wrote and how each of its rules fared.
pub(crate) fn explanation(steps: &[Step]) -> String {
    let mut out = String::new();
    for (number, step) in steps.iter().enumerate() {
        let assumed = if step.is_assumed { " (assumed)" } else { "" };
        let head = format!(
            "step {number}  {}{} {}",
            style::strong(inert(&step.node)),
            style::notable(assumed),
            exit(step)
        );
        _ = writeln!(out, "{}", head.trim_end());
        for (path, value) in own_writes(step) {
            _ = writeln!(out, "  {}", style::faint(inert(&format!("{path} = {}", value.brief()))));
        }
        for judgement in &step.account {
            let line = inert(&format!("{}: {}", judgement.rule, judgement.reason));
            _ = match judgement.ruling {
                Ruling::Won | Ruling::Acted => writeln!(out, "  {} {line}", style::good("✓")),
                Ruling::Lost => writeln!(out, "  {} {line}", style::notable("✗")),
                Ruling::Unmatched | Ruling::Untried => writeln!(out, "  {} {line}", style::faint("·")),
            };
        }
        violations(step).for_each(|line| _ = writeln!(out, "  {line}"));
        for skip in &step.skipped {
            _ = writeln!(out, "  {}", style::faint(inert(&format!("skips {}: {}", skip.node, skip.reason))));
        }
    }
    out
}

/// A line for each violation that let the run go on. One that halts is the step's error.
pub(crate) fn violations(step: &Step) -> impl Iterator<Item = String> {
    let milder = step.violations.iter().filter(|violation| !violation.halts());
    milder.map(|violation| format!("{} {}", style::notable("!"), inert(&violation.to_string())))
}

/// A step's writes, but for its record under AgentLoom's `steps`.
pub(crate) fn own_writes(step: &Step) -> impl Iterator<Item = &(FieldPath, Value)> {
    step.writes.iter().filter(|(path, _)| path.field != "steps" || path.hops.is_empty())
}

/// `a,b`, or `-` for none.
pub(crate) fn joined(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| inert(name.as_ref())).collect();
    if names.is_empty() { "-".to_owned() } else { names.join(",") }
}
