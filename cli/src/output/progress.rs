//! A line for each step of a live run.

use std::time::Duration;

use starpath_engine::machine::{Step, Transition};

use super::{duration, inert, note, style, trace};

pub(crate) fn step(number: usize, step: &Step, verbose: bool) {
    let (rail, name) = ("│ ".repeat(step.depth), inert(&step.node));
    let mark = match step.transition {
        Transition::Fail | Transition::Cancel => style::bad("✗").to_string(),
        Transition::Interrupt => style::notable("⏸").to_string(),
        _ => style::good("✓").to_string(),
    };
    let detail = format!("{} {}", duration(Duration::from_millis(step.ms)), trace::exit(step));
    let mut lines = format!(
        "{} {rail}{name} {mark} {}",
        style::faint(format!("[{:02}]", number + 1)),
        style::faint(detail.trim_end())
    );
    for (path, value) in step.writes.iter().filter(|_| verbose) {
        lines += &format!("\n     {rail}{}", style::faint(inert(&format!("{path} = {}", value.to_json()))));
    }
    trace::violations(step).for_each(|line| lines += &format!("\n     {rail}{line}"));
    for skip in &step.skipped {
        lines += &format!(
            "\n     {rail}{}",
            style::faint(inert(&format!("{} skipped: {}", skip.node, skip.reason)))
        );
    }
    note(lines);
}
