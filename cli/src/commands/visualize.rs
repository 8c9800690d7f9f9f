use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use starpath_engine::diagram::{self, Diagram};
use starpath_engine::graph::Graph;
use starpath_engine::machine::Step;
use starpath_engine::preview::{Fixtures, Simulation, simulate};
use starpath_engine::runtime::Program;

use crate::args::{self, StoreArgs};
use crate::exit::Exit;
use crate::output;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("path").args(["scenario", "fixtures", "run"]))]
pub(crate) struct Args {
    /// A graph in any of the three formats. With `--run`, the default is the graph as that run stored it
    #[arg(required_unless_present = "run")]
    graph: Option<PathBuf>,

    /// How to draw it [default: by the extension of `--output`, else ascii]
    #[arg(short, long)]
    format: Option<Format>,

    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Mark the path of this scenario from the graph's test file
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,

    /// Mark the path that the graph takes with these fixtures
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,

    /// Mark the path of the stored run whose id starts like this
    #[arg(long, value_name = "ID")]
    run: Option<String>,

    #[command(flatten)]
    store: StoreArgs,

    /// Draw each subgraph as one node
    #[arg(long)]
    fold: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Boxes and lines for a terminal
    #[value(alias = "text")]
    Ascii,
    /// A fenced block for Markdown; bare when it is written to a `.mmd` file
    #[value(alias = "md", alias = "mmd")]
    Mermaid,
    /// For Graphviz
    #[value(alias = "gv")]
    Dot,
    /// An image that follows the reader's light or dark scheme
    Svg,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (graph, steps) = subject(&args)?;
    let extension = args.output.as_ref().and_then(|path| path.extension()?.to_str());
    let implied = extension.filter(|it| *it != "txt" && args.format.is_none()).map(|extension| {
        clap::ValueEnum::from_str(extension, true)
            .map_err(|_| anyhow!("no format writes `.{extension}` files; name one with --format"))
    });
    let format = match args.format.or(implied.transpose()?).unwrap_or(Format::Ascii) {
        Format::Ascii => diagram::Format::Text,
        Format::Mermaid => diagram::Format::Mermaid,
        Format::Dot => diagram::Format::Dot,
        Format::Svg => diagram::Format::Svg,
    };
    let diagram = Diagram::new(&graph, |_| args.fold);
    let mut picture = diagram.draw(format, &diagram.follow(&steps))?;
    if format == diagram::Format::Mermaid && extension != Some("mmd") {
        picture = format!("```mermaid\n{picture}```\n");
    }
    match &args.output {
        Some(path) => {
            std::fs::write(path, picture).with_context(|| format!("cannot write {}", path.display()))?
        }
        None => output::print_raw(&picture)?,
    }
    Ok(Exit::Done)
}

/// The graph to draw, and the steps to mark on it.
fn subject(args: &Args) -> Result<(Arc<Graph>, Vec<Step>)> {
    let stored = args.run.as_ref().map(|id| args.store.find(id)).transpose()?;
    let graph = match (&args.graph, &stored) {
        (_, None) if args.store.is_given() => bail!("the journal is read only for --run"),
        (None, Some((store, run))) => Program::load(&store.sources(run)?, &run.path)?.graph,
        (path, _) => args::load(path.as_ref().context("name a graph")?)?.graph,
    };
    args::require_loadable(&graph)?;
    let simulation = match (&stored, &args.scenario, &args.fixtures) {
        (Some((store, run)), ..) => return Ok((graph, store.steps(run, 0..run.steps)?)),
        (_, Some(name), _) => args::scenarios::find(&graph, name)?.simulation(),
        (.., Some(path)) => {
            let fixtures = args::read_yaml(path, |root, problems| Fixtures::read(&graph, root, problems))?;
            Simulation { fixtures, ..Simulation::default() }
        }
        (None, None, None) => return Ok((graph, Vec::new())),
    };
    let steps = simulate(&graph, &simulation).map_err(|why| anyhow!(why))?.steps;
    Ok((graph, steps))
}
