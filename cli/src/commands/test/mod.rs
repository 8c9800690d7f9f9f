mod junit;
mod report;
mod tested;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::exit::Exit;
use crate::output;
use tested::Tested;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Graphs, test files or folders
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,

    /// First add scenarios for the nodes and rules that none covers yet
    #[arg(long)]
    generate: bool,

    /// Fail if less than this percentage of the nodes, or of the rules, is covered
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min_coverage: Option<f64>,

    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Human, default_value_if("json", "true", "json"))]
    format: Format,

    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Junit,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    // A graph with no tests counts against coverage.
    let graphs = tested::graphs(&args.paths, args.generate || args.min_coverage.is_some())?;
    let all = Tested::all(&graphs, args.generate)?;
    let names: Vec<_> = args.paths.iter().map(|path| path.display().to_string()).collect();
    ensure!(
        all.iter().any(|it| !it.cases.is_empty() || !it.errors.is_empty()),
        "found no tests in {}; `starpath test --generate` writes some for each graph",
        names.join(", ")
    );
    match args.format {
        Format::Human => output::print(report::human(&all))?,
        Format::Json => output::print_json(&report::json(&all))?,
        Format::Junit => output::print_raw(&junit::xml(&all))?,
    }
    if let Some(path) = &args.junit {
        let write = || {
            std::fs::create_dir_all(path.parent().unwrap_or(path))
                .and_then(|()| std::fs::write(path, junit::xml(&all)))
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    let mut passes = all.iter().all(Tested::passes);
    for (noun, percent) in tested::percentages(&all).into_iter().flatten() {
        if let Some(least) = args.min_coverage.filter(|least| percent < *least) {
            output::note(format_args!(
                "{}% of the {noun} are covered, and {least}% must be",
                percent.floor()
            ));
            passes = false;
        }
    }
    Ok(if passes { Exit::Done } else { Exit::Failed })
}
