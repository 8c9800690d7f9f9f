//! A live run on stderr: a line for each step, with the calls and the text that lead up to it.

use std::time::Duration;

use starpath_engine::machine::{Step, Transition};
use starpath_engine::runtime::Event;

use super::{duration, inert, note_part, style, trace};

/// As wide as a step's number.
const MARGIN: &str = "     ";

pub(crate) struct Progress {
    is_verbose: bool,
    /// The node whose text the last line holds, if that line is not finished.
    speaker: Option<String>,
}

impl Progress {
    pub(crate) fn new(is_verbose: bool) -> Self {
        Self { is_verbose, speaker: None }
    }

    pub(crate) fn show(&mut self, event: Event) {
        let lines = match event {
            Event::Text { path, text } => return self.stream(path, text),
            Event::Step { number, step } => step_lines(number, step, self.is_verbose),
            Event::ToolCall { path, tool, arguments } => {
                aside(path, &format!("calls {tool} {}", arguments.brief()))
            }
            Event::ToolResult { path, tool, result: Err(why) } => {
                aside(path, &format!("{tool} failed: {why}"))
            }
            Event::ToolResult { path, tool, result: Ok(result) } if self.is_verbose => {
                aside(path, &format!("{tool} gave {}", result.to_json()))
            }
            Event::Notice { path, message } => aside(path, message),
            Event::ToolResult { .. } | Event::Reply { .. } => String::new(),
        };
        self.end_line();
        note_part(lines);
    }

    pub(crate) fn end_line(&mut self) {
        if self.speaker.take().is_some() {
            note_part("\n");
        }
    }

    fn stream(&mut self, path: &str, text: &str) {
        let indent = format!("{MARGIN}{}", rail(path));
        if self.speaker.as_deref() != Some(path) {
            self.end_line();
            note_part(format_args!("{indent}{} ", style::faint(format!("{}:", inert(path)))));
            self.speaker = Some(path.to_owned());
        }
        note_part(inert(text).replace('\n', &format!("\n{indent}  ")));
    }
}

pub(crate) fn step_lines(number: usize, step: &Step, is_verbose: bool) -> String {
    let (rail, name) = ("│ ".repeat(step.depth), inert(&step.node));
    let mark = match step.transition {
        Transition::Fail | Transition::Cancel => style::bad("✗").to_string(),
        Transition::Interrupt => style::notable("⏸").to_string(),
        _ => style::good("✓").to_string(),
    };
    let detail = format!("{} {}", duration(Duration::from_millis(step.ms)), trace::exit(step));
    let head = format!(
        "{} {rail}{name} {mark} {}\n",
        style::faint(format!("[{:02}]", number + 1)),
        style::faint(detail.trim_end())
    );
    let writes = trace::own_writes(step)
        .filter(|_| is_verbose)
        .map(|(path, value)| format!("{path} = {}", value.to_json()));
    let skips = step.skipped.iter().map(|skip| format!("{} skipped: {}", skip.node, skip.reason));
    let details =
        writes.chain(skips).map(|line| style::faint(inert(&line)).to_string()).chain(trace::violations(step));
    details.fold(head, |lines, line| lines + MARGIN + &rail + &line + "\n")
}

fn aside(path: &str, text: &str) -> String {
    format!("{MARGIN}{}{}\n", rail(path), style::faint(inert(&format!("{path}: {text}"))))
}

fn rail(path: &str) -> String {
    "│ ".repeat(path.matches('/').count())
}
