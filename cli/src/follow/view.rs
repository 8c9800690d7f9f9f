//! Shows a run as it goes and as it ends, in the format that was asked for.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use starpath_engine::machine::Status;
use starpath_engine::runtime::{Event, Report};
use starpath_engine::store::Run;
use starpath_engine::value::Map;

use super::prompt;
use crate::args::PlaceArgs;
use crate::args::place::variable;
use crate::browser;
use crate::client::environments::LOCAL;
use crate::output::log::{self, Encoder, Log};
use crate::output::progress::Progress;
use crate::output::summary::{self, Tally};
use crate::output::{self, inert, style};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct ViewArgs {
    /// Show no progress
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,

    /// Show what each step writes and each tool gives
    #[arg(short, long)]
    verbose: bool,

    /// `json` prints the result as one line; `stream-json` prints a line for each event before it
    #[arg(long, value_enum, default_value_t = Format::preferred())]
    output_format: Format,

    /// Short for `--output-format json`
    #[arg(long, conflicts_with = "output_format")]
    json: bool,

    /// Leave out the summary
    #[arg(long)]
    no_summary: bool,

    /// Print the summary as JSON
    #[arg(long, conflicts_with = "no_summary")]
    summary_json: bool,

    /// Append each event to this file as a line of JSON
    #[arg(long, value_name = "PATH")]
    log_file: Option<PathBuf>,

    /// Never ask on the terminal: leave the run waiting, and exit with 3
    #[arg(long)]
    non_interactive: bool,

    /// Changes nothing: starpath sends no telemetry
    #[arg(long, hide_short_help = true)]
    lite: bool,

    /// Changes nothing: every run's trace is kept
    #[arg(long, hide_short_help = true)]
    trace: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    StreamJson,
}

impl Format {
    /// Read here and not by clap, for which a variable would conflict with `--json`.
    fn preferred() -> Self {
        let name = variable("STELLA_OUTPUT_FORMAT");
        name.and_then(|name| clap::ValueEnum::from_str(&name, true).ok()).unwrap_or_default()
    }
}

/// Where a run is kept.
#[derive(Clone, Copy)]
pub(crate) enum Home<'a> {
    Journal(&'a Path),
    /// At this address.
    Server(&'a str),
}

pub(crate) struct View {
    /// Whether nobody reads along, so that nothing is lost by waiting for a question to time out.
    pub(crate) is_detached: bool,
    /// The flags that a command must repeat to carry the run on, each with a space before it.
    pub(crate) permissions: String,
    args: ViewArgs,
    log: Option<Log>,
    seen: Mutex<Seen>,
}

struct Seen {
    progress: Progress,
    encoder: Option<Encoder>,
    tally: Tally,
}

impl ViewArgs {
    /// For a command whose only such flag is `--json`.
    pub(crate) fn plain(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub(crate) fn open(mut self) -> Result<View> {
        if self.json {
            self.output_format = Format::Json;
        }
        let seen = Seen { progress: Progress::new(self.verbose), encoder: None, tally: Tally::default() };
        Ok(View {
            log: self.log_file.as_deref().map(Log::open).transpose()?,
            args: self,
            seen: seen.into(),
            is_detached: false,
            permissions: String::new(),
        })
    }
}

impl View {
    pub(crate) fn can_ask(&self) -> bool {
        !self.args.non_interactive && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    pub(crate) fn is_json(&self) -> bool {
        self.args.output_format != Format::Text
    }

    /// Comes before the events of each execution.
    pub(crate) fn begin(&self, run: &Run) {
        let is_encoded = self.log.is_some() || self.args.output_format == Format::StreamJson;
        self.seen().encoder = is_encoded.then(|| Encoder::new(run));
    }

    pub(crate) fn show(&self, event: Event) {
        let mut seen = self.seen();
        seen.tally.add(event);
        if !self.args.quiet {
            seen.progress.show(event);
        }
        if let Some(json) = seen.encoder.as_mut().map(|encoder| encoder.event(event)) {
            // A log that cannot be written is reported at the end, and does not stop the run.
            _ = self.emit(&json, !matches!(event, Event::Text { .. }));
        }
    }

    /// Comes after the events of each execution.
    pub(crate) fn end(&self, report: &Report) -> Result<()> {
        let mut seen = self.seen();
        seen.progress.end_line();
        seen.encoder.take().map_or(Ok(()), |_| self.emit(&log::ending(report), true))
    }

    /// Says how the run stands and how to go on. The summary leaves out the fields that are as in `defaults`.
    pub(crate) fn conclude(&self, report: &Report, defaults: &Map, home: Home) -> Result<()> {
        advise(&report.run, home, &self.permissions);
        let (tally, run) = (&self.seen().tally, &report.run);
        if self.args.summary_json {
            let store = match home {
                Home::Journal(path) => path,
                Home::Server(url) => url.as_ref(),
            };
            output::print_json_line(&summary::json(report, tally, defaults, store))?;
        } else if !self.args.no_summary && !self.is_json() {
            output::print(summary::text(report, tally, defaults))?;
        }
        Ok(match self.is_json() {
            true => output::print_json_line(&summary::result_json(report)),
            false => output::print_line(format_args!("run_id={} status={}", run.run_id, run.status)),
        }?)
    }

    fn emit(&self, json: &serde_json::Value, is_logged: bool) -> Result<()> {
        if self.args.output_format == Format::StreamJson {
            output::print_json_line(json)?;
        }
        self.log
            .iter()
            .filter(|_| is_logged)
            .try_for_each(|log| log.append(json))
            .context("cannot write the log")
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Home<'_> {
    /// What a command needs to find the run, with a space before it.
    pub(crate) fn flag(self) -> String {
        match self {
            Self::Journal(path) => match output::db_flag(path) {
                flag if flag.is_empty() && PlaceArgs::is_server_default() => format!(" --env {LOCAL}"),
                flag => flag,
            },
            Self::Server(url) => format!(" --url {}", shlex::try_quote(url).unwrap_or_default()),
        }
    }

    pub(crate) fn link(self, run: &Run) {
        if let Self::Server(url) = self {
            output::note(style::faint(format!("in the browser: {}", browser::link(url, &run.run_id))));
        }
    }
}

fn advise(run: &Run, home: Home, permissions: &str) {
    let place = home.flag();
    let hint = |what: &str, command: &str, rest: &str| {
        output::note(style::faint(format!("{what}: starpath {command} {}{place}{rest}", run.run_id)));
    };
    if let Some(why) = &run.error {
        let label = if run.status == Status::Failed { "error".to_owned() } else { run.status.to_string() };
        output::note(format_args!("{} {}", style::bad(format!("{label}:")), inert(why)));
    }
    if let Some(pending) = &run.pending {
        output::note_part(prompt::heading(pending, run.deadline));
        hint("to answer", "respond", &format!("{permissions}{}", prompt::flags(&pending.question)));
    } else if matches!(run.status, Status::Failed | Status::Interrupted) {
        hint("to go on from here", "resume", permissions);
    } else if run.status == Status::Running {
        hint("it goes on; to follow it again", "attach", "");
    }
    if matches!(run.status, Status::Waiting | Status::Failed) {
        home.link(run);
    }
}
