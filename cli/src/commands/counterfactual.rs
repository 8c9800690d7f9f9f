use std::path::PathBuf;

use anyhow::{Context, Error, Result};

use crate::args::{self, mutation};
use crate::exit::Exit;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The graph of the run to be forked
    graph: PathBuf,

    /// The step to fork at. It is printed, and is no part of the hash
    #[arg(long, value_name = "N")]
    step: usize,

    /// A JSON or YAML file with the changes, as for `replay --mutation`
    #[arg(long, alias = "mutation", value_name = "FILE")]
    mutate: PathBuf,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (graph, mutation) = (args::load(&args.graph)?.graph, mutation::read(&args.mutate)?);
    args::require_loadable(&graph)?;
    mutation.check(&graph).map_err(Error::msg).with_context(|| args.mutate.display().to_string())?;
    let hash = graph.hash();
    let derived = mutation.derived_hash(&hash);
    output::print_line(format_args!(
        "original_graph_hash={hash}\ncf_step={}\nderived_graph_hash={derived}",
        args.step
    ))?;
    Ok(Exit::Done)
}
