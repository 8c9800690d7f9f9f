//! What the commands print. Data goes to stdout; progress and errors go to stderr.

pub(crate) mod audit;
pub(crate) mod diff;
mod file;
pub(crate) mod findings;
pub(crate) mod log;
pub(crate) mod progress;
pub(crate) mod runs;
pub(crate) mod style;
pub(crate) mod summary;
mod table;
pub(crate) mod trace;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::Serialize;

use crate::args::StoreArgs;

pub(crate) use table::table;

pub(crate) use file::replace_file;

/// Prints to stdout, in colour only where that is wanted. A reader that has gone away is no error.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    ignore_closed_pipe(anstream::stdout().write_all(text.to_string().as_bytes()))
}

pub(crate) fn print_line(text: impl Display) -> io::Result<()> {
    print(format_args!("{text}\n"))
}

/// Prints data to stdout exactly as it is.
pub(crate) fn print_raw(text: &str) -> io::Result<()> {
    ignore_closed_pipe(io::stdout().write_all(text.as_bytes()))
}

pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    print_raw(&(serde_json::to_string_pretty(value)? + "\n"))
}

pub(crate) fn print_json_line(value: &impl Serialize) -> io::Result<()> {
    print_raw(&(serde_json::to_string(value)? + "\n"))
}

pub(crate) fn warn(text: impl Display) {
    note(format_args!("{} {}", style::notable("warning:"), inert(&text.to_string())));
}

/// Prints a line to stderr. If that fails there is nowhere left to say so.
pub(crate) fn note(text: impl Display) {
    note_part(format_args!("{text}\n"));
}

/// As [`note`], without ending the line.
pub(crate) fn note_part(text: impl Display) {
    // The stream would strip the colours with a write for each piece between them.
    static IS_PLAIN: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        anstream::AutoStream::choice(&io::stderr()) == anstream::ColorChoice::Never
    });
    let text = text.to_string();
    _ = match *IS_PLAIN {
        true => io::stderr().write_all(anstream::adapter::strip_str(&text).to_string().as_bytes()),
        false => anstream::stderr().write_all(text.as_bytes()),
    };
}

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Text from a file or a model, with nothing in it that a terminal would obey.
pub(crate) fn inert(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// The folder that the command was given in.
static HERE: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// Changes the working directory, while paths are still shown as seen from where the user is.
pub(crate) fn enter(folder: &Path) -> std::io::Result<()> {
    LazyLock::force(&HERE);
    std::env::set_current_dir(folder)
}

/// A path from the user's folder, where it is under that.
pub(crate) fn relative(path: &Path) -> String {
    path.strip_prefix(&*HERE).unwrap_or(path).display().to_string()
}

/// What a command needs to find this journal, with a space before it.
pub(crate) fn db_flag(journal: &Path) -> String {
    match relative(journal) {
        path if path.is_empty() || Path::new(&path) == StoreArgs::default().path() => String::new(),
        path => format!(" --db {}", shlex::try_quote(&path).unwrap_or_default()),
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn duration(duration: Duration) -> String {
    match duration.as_millis() {
        millis @ ..1000 => format!("{millis}ms"),
        _ => format!("{:.1}s", duration.as_secs_f64()),
    }
}

pub(crate) fn dollars(amount: f64) -> String {
    format!("${amount:.*}", if amount >= 1.0 { 2 } else { 4 })
}
