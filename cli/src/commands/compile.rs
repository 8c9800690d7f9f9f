use std::path::PathBuf;

use anyhow::Result;
use starpath_engine::formats::compile_to_text;
use starpath_engine::graph::Dialect;

use crate::args;
use crate::exit::{Exit, Failure};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats
    graph: PathBuf,

    /// Also print each rule as CLIPS, in comments
    #[arg(long)]
    show_clips: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let graph = args::load(&args.graph)?.graph;
    let prefix = if graph.dialect == Dialect::Authoring { "authoring: " } else { "" };
    let (text, checked) =
        rayon::join(|| compile_to_text(&graph, args.show_clips), || args::require_readable(&graph));
    checked.map_err(|error| Failure(format!("{prefix}{error}")))?;
    output::print_raw(&text)?;
    Ok(Exit::Done)
}
