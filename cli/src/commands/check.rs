use std::path::PathBuf;

use anyhow::Result;
use starpath_engine::check::check;
use starpath_engine::diagnostic::Diagnostic;

use crate::args;
use crate::exit::Exit;
use crate::output::{self, findings};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The graphs to check
    #[arg(required = true)]
    paths: Vec<PathBuf>,

    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let mut reports = Vec::new();
    for path in &args.paths {
        let graph = args::load(path)?.graph;
        reports.extend(check(&graph, &args::policy(graph.source.folder())?));
    }
    match args.format {
        Format::Human => output::print(findings::human(&reports))?,
        Format::Json => output::print_json(&findings::json(&reports))?,
    }
    let has_errors = reports.iter().flat_map(|report| &report.diagnostics).any(Diagnostic::is_error);
    Ok(if has_errors { Exit::Failed } else { Exit::Done })
}
