//! One file for each command.

mod check;
mod compile;
mod inspect;
mod replay;
mod run;
mod runs;
mod simulate;

use anyhow::Result;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Find mistakes in graphs without running them
    Check(check::Args),
    /// Print a graph as strict IR
    Compile(compile::Args),
    /// Show the path that a graph takes, with fixtures in place of models and tools
    Simulate(simulate::Args),
    /// Run a graph, keeping each step in the journal
    Run(Box<run::Args>),
    /// List stored runs
    Runs(runs::Args),
    /// Show a stored run's steps, its state at a step, or the facts that changed
    Inspect(inspect::Args),
    /// Execute a stored run again from its journal
    Replay(replay::Args),
}

impl Command {
    pub(crate) fn execute(self) -> Result<Exit> {
        match self {
            Self::Check(args) => check::execute(args),
            Self::Compile(args) => compile::execute(args),
            Self::Simulate(args) => simulate::execute(args),
            Self::Run(args) => run::execute(*args),
            Self::Runs(args) => runs::execute(args),
            Self::Inspect(args) => inspect::execute(args),
            Self::Replay(args) => replay::execute(args),
        }
    }
}

/// Runs a future on this thread. A run's nodes wait side by side, and need no more threads for that.
fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(future);
    // A thread that still waits for a line on stdin must not keep the process alive.
    runtime.shutdown_background();
    result
}
