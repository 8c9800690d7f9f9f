use std::path::PathBuf;

use anyhow::Result;
use starpath_engine::formats::compile;
use starpath_engine::graph::Dialect;
use starpath_engine::syntax::to_yaml;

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
    args::require_readable(&graph).map_err(|error| Failure(format!("{prefix}{error}")))?;
    let mut out = to_yaml(&compile(&graph));
    if args.show_clips {
        out.push_str("\n# Rules as CLIPS:\n");
        for rule in &graph.rules {
            let line = format!("{}: {}", rule.id, rule.to_clips());
            // A line break in a value would end the comment.
            out += &format!(
                "#   {}\n",
                line.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
            );
        }
    }
    output::print_raw(&out)?;
    Ok(Exit::Done)
}
