//! The words by which runs are picked, on the command line and in a query.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use starpath_engine::machine::Status;

/// Also takes the names that other tools have for a status.
pub(crate) fn status(name: &str) -> Result<Status, impl std::error::Error + use<>> {
    match name {
        "completed" | "success" => "done",
        "canceled" => "cancelled",
        "paused" => "waiting",
        "pending" => "running",
        name => name,
    }
    .parse()
}

/// A date or a time, which is local unless it has an offset.
pub(crate) fn moment(text: &str) -> Result<Timestamp, String> {
    let moment = text.parse().or_else(|_| TimeZone::system().to_timestamp(text.parse::<DateTime>()?));
    moment.map_err(|_| format!("`{text}` is not a date or a time, such as 2026-05-31 or 2026-05-31T14:30"))
}
