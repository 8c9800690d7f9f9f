//! A run that this process executes, for as long as no other takes it up.

use anyhow::Result;
use starpath_engine::machine::Status;
use starpath_engine::runtime::world::World;
use starpath_engine::runtime::{self, Event, Execution, Reply, Report};
use starpath_engine::store::{self, Run, Store};
use starpath_engine::value::Map;

use super::{Followed, Home, POLL, View, user};
use crate::args::recording;

pub(crate) struct Local<'a> {
    execution: Execution,
    world: &'a World,
    has_waited: bool,
}

impl<'a> Local<'a> {
    pub(crate) fn new(execution: Execution, world: &'a World) -> Self {
        Self { execution, world, has_waited: false }
    }
}

impl Followed for Local<'_> {
    fn record(&self) -> &Run {
        self.execution.record()
    }

    fn home(&self) -> Home<'_> {
        Home::Journal(self.execution.store().path())
    }

    fn defaults(&self) -> Map {
        self.execution.program.graph.state.initial(&Map::default()).unwrap_or_default()
    }

    async fn advance(&mut self, view: &View, interrupt: impl Future<Output = ()>) -> Result<Report> {
        let (store, mut interrupt) = (self.execution.store().clone(), std::pin::pin!(interrupt));
        let report =
            match self.execution.run(Some(self.world), &|event| view.show(event), &mut interrupt).await {
                Err(runtime::Error::Store(store::Error::Taken(_))) if self.has_waited => {
                    watch(&store, self.record(), self.record().steps, view, interrupt).await?;
                    self.execution.refresh()?;
                    Report::stored(&store, self.record().clone())?
                }
                report => report?,
            };
        self.has_waited = true;
        recording::save(self.world.options.record.as_ref(), &store, &report.run)?;
        Ok(report)
    }

    async fn answer(&mut self, reply: Reply) -> Result<Option<String>> {
        match self.execution.answer(reply, user()) {
            Ok(()) => Ok(None),
            Err(runtime::Error::Store(store::Error::Taken(_))) => {
                super::answered_elsewhere();
                Ok(None)
            }
            Err(runtime::Error::Unfit(why)) => Ok(Some(why)),
            Err(other) => Err(other.into()),
        }
    }

    async fn latest(&self) -> Result<Run> {
        Ok(self.execution.store().exact_run(&self.record().run_id)?)
    }
}

/// Shows the steps of a run that another process drives, from the step `from` until it stands still.
pub(crate) async fn watch(
    store: &Store,
    run: &Run,
    mut from: usize,
    view: &View,
    interrupt: impl Future<Output = ()>,
) -> Result<Run> {
    let mut interrupt = std::pin::pin!(interrupt);
    loop {
        let run = store.run(&run.run_id)?;
        for (number, step) in (from..).zip(&store.steps(&run, from..run.steps)?) {
            view.show(Event::Step { number, step });
        }
        from = run.steps;
        if run.status != Status::Running || tokio::time::timeout(POLL, &mut interrupt).await.is_ok() {
            return Ok(run);
        }
    }
}
