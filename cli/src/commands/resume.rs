use anyhow::{Context, Error, Result, bail};
use starpath_engine::machine::Status;
use starpath_engine::runtime::world::WorldOptions;
use starpath_engine::runtime::{self, Execution};
use starpath_engine::store;

use super::block_on;
use crate::args::answer::AnswerArgs;
use crate::args::inputs::pair;
use crate::args::world::WorldArgs;
use crate::args::{Inputs, StoreArgs};
use crate::exit::{Exit, Failure};
use crate::follow::{ViewArgs, follow, prompt};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it
    pub(super) run_id: String,

    #[command(flatten)]
    pub(super) store: StoreArgs,

    /// Give a redacted input again; it was not stored
    #[arg(short = 'i', long = "inputs", short_alias = 's', aliases = ["input", "state"], value_name = "KEY=VALUE", value_parser = pair)]
    inputs: Vec<(String, String)>,

    /// Make a call with side effects again, though it was cut off and may have taken effect
    #[arg(long)]
    repeat: bool,

    /// Raise the limit on how often a node is visited
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_visits: Option<u32>,

    #[command(flatten)]
    answer: AnswerArgs,

    #[command(flatten)]
    world: WorldArgs,

    #[command(flatten)]
    view: ViewArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    carry_on(args, false)
}

pub(super) fn carry_on(args: Args, needs_answer: bool) -> Result<Exit> {
    let ((store, run), reply, view) =
        (args.store.find(&args.run_id)?, args.answer.reply()?, args.view.open()?);
    match (run.status, &run.pending, &args.answer.node) {
        (status, None, _) if needs_answer || reply.is_some() => bail!(runtime::Error::NotWaiting(status)),
        (Status::Done, ..) => {
            bail!(Failure(format!("the run `{}` is done, so there is nothing to resume", run.run_id)))
        }
        (Status::Running, ..) => bail!(store::Error::Taken(run.run_id)),
        (_, Some(pending), Some(node)) if pending.node != node => {
            bail!("the run waits at `{}`, not at `{node}`", pending.node)
        }
        (_, Some(pending), _) if needs_answer && reply.is_none() && !view.can_ask() => {
            bail!("give the answer to `{}` with{}", pending.node, prompt::flags(&pending.question))
        }
        _ => {}
    }
    let reopened = Execution::reopen(store, run)?;
    let (graph, folder) = (reopened.program().graph.clone(), &reopened.program().sources.working_dir);
    // Its relative paths, and what it may touch, stay what they were.
    if folder.is_dir() {
        std::env::set_current_dir(folder).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    let mut inputs = Inputs::literal(args.inputs).read(&graph.state)?;
    for name in &reopened.missing {
        if view.can_ask() && !inputs.contains_key(name) {
            let typed =
                prompt::secret(&format!("`{name}` is redacted, so it was not stored. Give it again"))?;
            inputs.insert(name.clone(), graph.state.parse_input(name, &typed).map_err(Error::msg)?);
        }
    }
    let mut execution = reopened.with(inputs)?;
    let world = args.world.resumed(&graph, WorldOptions::stored(&execution.setup.world))?;
    world.describe(&graph, &mut execution.setup);
    execution.repeats_cut_off = args.repeat;
    execution.setup.max_visits =
        args.max_visits.unwrap_or(execution.setup.max_visits).max(execution.setup.max_visits);
    if let Some(reply) = reply {
        execution.answer(reply, args.answer.actor())?;
    }
    Ok(block_on(follow(execution, &world, &view))?.run.status.into())
}
