use anyhow::Result;
use starpath_engine::runtime::{Replay, replay};

use super::block_on;
use crate::args::StoreArgs;
use crate::exit::Exit;
use crate::output::{self, count, summary, trace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it
    run_id: String,

    #[command(flatten)]
    store: StoreArgs,

    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (store, run) = args.store.find(&args.run_id)?;
    let Replay { trace, divergence } = block_on(async { Ok(replay(&store, &run, false).await?) })?;
    let verdict = match &divergence {
        None => format!("same path: {}", count(trace.steps.len(), "step")),
        Some(at) => {
            let [was, is] =
                [&at.original, &at.replayed].map(|step| step.as_ref().map_or("ends".into(), trace::exit));
            format!("diverges at step {}: the run {was}, the replay {is}", at.step)
        }
    };
    match args.json {
        true => output::print_json_line(&summary::result_json(
            &run.run_id,
            &trace.ending,
            &trace.state,
            run.usage,
        ))?,
        false => output::print_line(verdict)?,
    }
    Ok(if divergence.is_some() { Exit::Failed } else { Exit::Done })
}
