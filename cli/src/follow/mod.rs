//! Stays with a run: shows it, asks its questions on a terminal, and stops cleanly at Ctrl-C.

mod local;
pub(crate) mod prompt;
mod remote;
pub(crate) mod tail;
mod view;

use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use starpath_engine::platform;
use starpath_engine::runtime::{Reply, Report};
use starpath_engine::store::{Run, STOPPED};
use starpath_engine::value::{Map, Str};

pub(crate) use local::{Local, watch};
pub(crate) use remote::Remote;
pub(crate) use view::{Home, View, ViewArgs};

use crate::output::{self, inert, style};

/// How often to look what others do with a run.
const POLL: Duration = Duration::from_millis(100);

/// A run, wherever it executes.
pub(crate) trait Followed {
    /// As it was last seen.
    fn record(&self) -> &Run;

    /// As it now stands.
    async fn latest(&self) -> Result<Run>;

    fn home(&self) -> Home<'_>;

    /// The state that the summary leaves out.
    fn defaults(&self) -> Map;

    /// Shows it until it ends or waits.
    async fn advance(&mut self, view: &View, interrupt: impl Future<Output = ()>) -> Result<Report>;

    /// Gives the complaint if the question must be asked again.
    async fn answer(&mut self, reply: Reply) -> Result<Option<String>>;
}

/// Follows the run until it ends or waits for an answer that cannot be had here, and says how it stands.
pub(crate) async fn follow(mut run: impl Followed, view: &View) -> Result<Report> {
    let (mut terminal, mut interrupted) = (prompt::Terminal::default(), pin!(platform::interrupted().fuse()));
    let report = loop {
        view.begin(run.record());
        let report = run.advance(view, &mut interrupted).await?;
        view.end(&report)?;
        let goes_on = tokio::select! {
            goes_on = wait(&mut run, view, &mut terminal) => goes_on?,
            () = &mut interrupted => false,
        };
        if !goes_on {
            break report;
        }
    };
    view.conclude(&report, &run.defaults(), run.home())?;
    Ok(report)
}

/// The name under which an answer is recorded, unless `--actor` gives another.
pub(crate) fn user() -> Option<Str> {
    ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).map(Str::from)
}

/// Sees the run's question through, and tells whether the run goes on.
async fn wait(run: &mut impl Followed, view: &View, terminal: &mut prompt::Terminal) -> Result<bool> {
    let Run { pending: Some(pending), deadline, .. } = run.record().clone() else { return Ok(false) };
    if !(view.can_ask() || view.is_detached && deadline.is_some()) {
        return Ok(false);
    }
    output::note_part(prompt::heading(&pending, deadline));
    run.home().link(run.record());
    loop {
        let reply = tokio::select! {
            reply = terminal.ask(&pending.question), if view.can_ask() => reply?,
            changed = change(run) => return changed.map(|()| true),
        };
        let Some(reply) = reply else { return Ok(false) };
        match run.answer(reply).await? {
            Some(complaint) => output::note(style::bad(inert(&complaint))),
            None => return Ok(true),
        }
    }
}

/// Waits until a waiting run is taken up elsewhere or is overdue.
async fn change(run: &impl Followed) -> Result<()> {
    loop {
        tokio::time::sleep(POLL).await;
        let (seen, latest) = (run.record(), run.latest().await?);
        if seen.is_overdue() {
            output::note(style::faint("(time is up)"));
            return Ok(());
        } else if (latest.status, latest.updated_at) != (seen.status, seen.updated_at) {
            if latest.error.as_deref() != Some(STOPPED) {
                answered_elsewhere();
            }
            return Ok(());
        }
    }
}

fn answered_elsewhere() {
    output::note(style::faint("(answered elsewhere)"));
}
