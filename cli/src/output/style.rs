//! The few colours that output uses. The streams strip them where they are not wanted.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use starpath_engine::machine::Status;

pub(crate) fn good(text: impl Display) -> impl Display {
    paint(AnsiColor::Green.on_default(), text)
}

pub(crate) fn bad(text: impl Display) -> impl Display {
    paint(AnsiColor::Red.on_default().bold(), text)
}

pub(crate) fn notable(text: impl Display) -> impl Display {
    paint(AnsiColor::Yellow.on_default(), text)
}

pub(crate) fn strong(text: impl Display) -> impl Display {
    paint(Style::new().bold(), text)
}

pub(crate) fn faint(text: impl Display) -> impl Display {
    paint(Style::new().dimmed(), text)
}

/// `text` in the colour of a status.
pub(crate) fn status(status: Status, text: impl Display) -> impl Display {
    let colour = match status {
        Status::Done => AnsiColor::Green,
        Status::Running | Status::Waiting => AnsiColor::Yellow,
        Status::Failed | Status::Cancelled | Status::Interrupted => AnsiColor::Red,
    };
    paint(colour.on_default(), text)
}

fn paint(style: Style, text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
}
