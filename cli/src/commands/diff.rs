use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use starpath_engine::graph::Graph;
use starpath_engine::preview::diff::{diff, reroute};
use starpath_engine::preview::explore::Effort;
use starpath_engine::runtime::stored_trace;
use starpath_engine::sources::{Sources, resolve};
use starpath_engine::store::Filter;
use starpath_engine::{formats, limits};

use crate::args::{self, Edited, StoreArgs};
use crate::exit::Exit;
use crate::output;
use crate::output::diff::{Report, Runs};

#[derive(clap::Args)]
#[command(mut_arg("db", |arg| arg.requires("runs")), mut_arg("checkpoint_dir", |arg| arg.requires("runs")))]
pub(crate) struct Args {
    /// The graph before the edit. `-` reads it from stdin
    old: PathBuf,

    /// The graph after the edit, in any format
    new: PathBuf,

    /// Also list the stored runs of this graph that the new version would have routed differently
    #[arg(long)]
    runs: bool,

    /// The most runs to look at, newest first
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "runs")]
    limit: usize,

    #[command(flatten)]
    store: StoreArgs,

    #[arg(long, value_enum, default_value_t = Format::Text, default_value_if("json", "true", "json"))]
    format: Format,

    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Exit with 1 unless the two are proved to route alike
    #[arg(long)]
    exit_code: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "human")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (old, new) = (old_version(&args)?, args::load(&args.new)?.graph);
    args::require_loadable(&old)?;
    args::require_loadable(&new)?;
    let runs = args.runs.then(|| rerouted_runs(&args, &old, &new)).transpose()?;
    let report = Report { diff: diff(&old, &new, Effort::Thorough), runs };
    match args.format {
        Format::Text => output::print(report.text())?,
        Format::Markdown => output::print_raw(&report.markdown())?,
        Format::Json => output::print_json(&report.json())?,
    }
    Ok(if args.exit_code && !report.is_same() { Exit::Failed } else { Exit::Done })
}

/// Text from a pipe stands where the new version is, so that it finds the same subgraphs and classes.
fn old_version(Args { old, new, .. }: &Args) -> Result<Arc<Graph>> {
    let text = match fs::metadata(old) {
        _ if old.as_os_str() == "-" => bounded(io::stdin()),
        Ok(it) if !it.is_file() && !it.is_dir() => fs::File::open(old).and_then(bounded),
        _ => return Ok(args::load(old)?.graph),
    };
    let text = text.with_context(|| format!("cannot read {}", old.display()))?;
    let disk = args::disk()?;
    let path = resolve(disk.working_dir(), new);
    Ok(formats::load(&Edited { disk: &disk, texts: [(path.clone(), text.into())].into() }, &path)?)
}

/// Just enough for the parser to see that it is too large, if it is.
fn bounded(pipe: impl Read) -> io::Result<String> {
    io::read_to_string(pipe.take(limits::FILE_BYTES as u64 + 1))
}

/// A graph with no id is named after its file, and either version may be the one that has run.
fn rerouted_runs(args: &Args, old: &Graph, new: &Graph) -> Result<Runs> {
    let Some(store) = args.store.open()? else { return Ok(Runs::default()) };
    let (hash, mut runs) = (old.hash(), store.runs(&Filter::default(), usize::MAX)?);
    runs.retain(|run| run.graph_hash == hash || [old, new].iter().any(|graph| graph.name.text == run.graph));
    runs.truncate(args.limit);
    let mut rerouted = Vec::new();
    for run in &runs {
        rerouted.extend(reroute(old, new, &stored_trace(&store, run)?).map(|it| (run.run_id.clone(), it)));
    }
    Ok(Runs { checked: runs.len(), rerouted })
}
