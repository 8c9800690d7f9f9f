//! Stays with a run: shows it, asks its questions on a terminal, and stops it cleanly at Ctrl-C.

pub(crate) mod prompt;
mod view;

use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use starpath_engine::machine::Status;
use starpath_engine::platform;
use starpath_engine::runtime::world::World;
use starpath_engine::runtime::{self, Event, Execution, Report};
use starpath_engine::store::{self, Run, Store};
use starpath_engine::value::{Map, Str};

pub(crate) use view::{View, ViewArgs};

use crate::args::recording;
use crate::output::{self, inert, style};

/// How often the journal is read for what another process does with a run.
const POLL: Duration = Duration::from_millis(100);

/// Executes the run until it ends or waits for an answer that cannot be had here, and says how it stands.
pub(crate) async fn follow(mut execution: Execution, world: &World, view: &View) -> Result<Report> {
    let (store, mut terminal) = (execution.store().clone(), prompt::Terminal::default());
    let mut interrupted = pin!(platform::interrupted().fuse());
    let mut is_ours = true;
    let report = loop {
        view.begin(execution.record());
        let report = if is_ours {
            execution.run(Some(world), &|event| view.show(event), &mut interrupted).await?
        } else {
            let seen = execution.record().clone();
            tokio::select! {
                run = watch(&store, &seen, seen.steps, view) => drop(run?),
                () = &mut interrupted => {}
            }
            execution.refresh()?;
            Report::stored(&store, execution.record().clone())?
        };
        view.end(&report)?;
        recording::save(world.options.record.as_ref(), &store, &report.run)?;
        if report.run.status != Status::Waiting || !view.can_ask() {
            break report;
        }
        is_ours = tokio::select! {
            answered = answer(&mut execution, &mut terminal) => match answered? {
                Some(is_ours) => is_ours,
                None => break report,
            },
            is_overdue = change(&store, &report.run) => is_overdue?,
            () = &mut interrupted => break report,
        };
    };
    let defaults = execution.program.graph.state.initial(&Map::default()).unwrap_or_default();
    view.conclude(&report, &defaults, store.path())?;
    Ok(report)
}

/// Shows the steps of a run that another process drives, from the step `from` until it stands still.
pub(crate) async fn watch(store: &Store, run: &Run, mut from: usize, view: &View) -> Result<Run> {
    loop {
        let run = store.run(&run.run_id)?;
        for (number, step) in (from..).zip(&store.steps(&run, from..run.steps)?) {
            view.show(Event::Step { number, step });
        }
        from = run.steps;
        if run.status != Status::Running {
            return Ok(run);
        }
        tokio::time::sleep(POLL).await;
    }
}

/// The name under which an answer is recorded, unless `--actor` gives another.
pub(crate) fn user() -> Option<Str> {
    ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).map(Str::from)
}

/// Asks until an answer fits, and tells whether it was the one that counted. `None` if the input ends.
async fn answer(execution: &mut Execution, terminal: &mut prompt::Terminal) -> Result<Option<bool>> {
    let Run { pending: Some(pending), deadline, .. } = execution.record().clone() else { return Ok(None) };
    output::note_part(prompt::heading(&pending, deadline));
    while let Some(reply) = terminal.ask(&pending.question).await? {
        match execution.answer(reply, user()) {
            Ok(()) => return Ok(Some(true)),
            Err(runtime::Error::Store(store::Error::Taken(_))) => return Ok(Some(false)),
            Err(runtime::Error::Unfit(why)) => output::note(style::bad(inert(&why))),
            Err(other) => return Err(other.into()),
        }
    }
    Ok(None)
}

/// Waits until a waiting run is taken up elsewhere or is overdue, and tells whether it is the latter.
async fn change(store: &Store, seen: &Run) -> Result<bool> {
    loop {
        tokio::time::sleep(POLL).await;
        let run = store.run(&seen.run_id)?;
        let is_untouched = (run.status, run.updated_at) == (seen.status, seen.updated_at);
        if !is_untouched || run.is_overdue() {
            output::note(style::faint(if is_untouched { "(time is up)" } else { "(answered elsewhere)" }));
            return Ok(is_untouched);
        }
    }
}
