use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::json;
use starpath_engine::diagnostic::trail;
use starpath_engine::graph::{Action, Graph};
use starpath_engine::limits;
use starpath_engine::machine::{Controls, Step};
use starpath_engine::preview::{Fixtures, Trace, simulate};

use crate::args::{self, Inputs};
use crate::exit::Exit;
use crate::output::{self, inert, style, trace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats
    pub(super) graph: PathBuf,

    #[command(flatten)]
    pub(super) fixtures: Option<FixtureArgs>,

    #[command(flatten)]
    pub(super) inputs: Inputs,

    /// Tell for each step which rule won, and why the others did not
    #[arg(long)]
    pub(super) explain: bool,

    /// Print the result as JSON
    #[arg(long)]
    pub(super) json: bool,

    /// Fail when a node is visited more often than this
    #[arg(long, value_name = "N", default_value_t = limits::DEFAULT_MAX_VISITS, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) max_visits: u32,
}

#[derive(clap::Args, Default)]
pub(super) struct FixtureArgs {
    /// A YAML mapping from nodes to their output, or to a list with one output for each visit
    #[arg(long = "fixtures", value_name = "FILE")]
    file: Option<PathBuf>,

    /// Start from the inputs and fixtures of this scenario in the graph's test file
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let graph = args::load(&args.graph)?.graph;
    args::require_loadable(&graph)?;
    let FixtureArgs { file, scenario } = args.fixtures.unwrap_or_default();
    let scenario = scenario.map(|name| args::scenarios::find(&graph, &name)).transpose()?;
    let mut simulation = scenario.map(|scenario| scenario.simulation()).unwrap_or_default();
    simulation.inputs.extend(args.inputs.read(&graph.state)?);
    simulation
        .fixtures
        .extend(file.map(|path| read_fixtures(&graph, &path)).transpose()?.unwrap_or_default());
    simulation.controls = Controls { max_visits: args.max_visits, explain: args.explain };
    let Trace { steps, ending, state, .. } = simulate(&graph, &simulation).map_err(|why| anyhow!(why))?;
    let (status, hash) = (ending.status(), graph.hash());
    if args.json {
        let steps = trace::steps_json(&steps);
        output::print_json(
            &json!({"status": status, "graph_hash": hash, "steps": steps, "state": state, "error": ending.error()}),
        )?;
        return Ok(status.into());
    }
    output::print(format_args!(
        "graph_hash={hash}\nrule_firings={}\n{}",
        graph.rules.len(),
        firings(&graph, &steps)
    ))?;
    if args.explain {
        output::print(format_args!("\n{}", trace::explanation(&steps)))?;
    }
    output::note(format_args!("{}: {}", style::status(status, status), path(&steps)));
    ending.error().into_iter().for_each(|why| output::note(inert(why)));
    Ok(status.into())
}

/// An output that no run would give may be what someone wants to try, so it only gets a warning.
fn read_fixtures(graph: &Graph, path: &Path) -> Result<Fixtures> {
    args::read_yaml(path, |root, problems| {
        Fixtures::impossible_outputs(graph, root).iter().for_each(|doubt| output::warn(doubt.sentence()));
        Fixtures::read(graph, root, problems)
    })
}

/// `a → b* → c`
fn path(steps: &[Step]) -> String {
    let name = |step: &Step| inert(&step.node) + if step.is_assumed { "*" } else { "" };
    let names: Vec<_> = steps.iter().map(name).collect();
    let legend =
        if steps.iter().any(|step| step.is_assumed) { "  (* assumed: it has no fixture)" } else { "" };
    format!("{}{}", trail(names.iter().map(String::as_str), Trace::STEPS_SHOWN), style::faint(legend))
}

/// A row for each rule of the graph itself, with the nodes after which it fired.
fn firings(graph: &Graph, steps: &[Step]) -> String {
    let mut fired_after = vec![std::collections::BTreeSet::new(); graph.rules.len()];
    for step in steps.iter().filter(|step| step.depth == 0) {
        let rules = step.rule.iter().chain(&step.acted).filter_map(|rule| graph.rule_id(rule));
        rules.for_each(|rule| fired_after[rule].extend(graph.node_id(&step.node)));
    }
    let mut out = String::new();
    for (rule, nodes) in graph.rules.iter().zip(fired_after) {
        let fired = if nodes.is_empty() { "False" } else { "True" };
        let matched = trace::joined(nodes.iter().map(|node| graph.nodes[*node].id.as_str()));
        let actions = trace::joined(rule.actions.iter().map(Action::kind));
        _ = writeln!(out, "  rule={} fired={fired} matched=[{matched}] actions=[{actions}]", inert(&rule.id));
    }
    out
}
