use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;
use starpath_engine::graph::Graph;
use starpath_engine::rules::{Fact, Facts, NODE_FACT};
use starpath_engine::runtime::Program;
use starpath_engine::store::{Memory, Run, Store};
use starpath_engine::value::Value;

use crate::args::StoreArgs;
use crate::exit::{Exit, Failure};
use crate::output::runs::Transcript;
use crate::output::{self, count, inert, log, trace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it
    run_id: String,

    #[command(flatten)]
    store: StoreArgs,

    /// Print the state after this step, counting from 0
    #[arg(long, value_name = "N")]
    step: Option<usize>,

    /// Print the facts that were added and removed between two steps
    #[arg(long, num_args = 2, value_names = ["N", "M"])]
    diff: Option<Vec<usize>>,

    /// Print the run's events from this log. With `--db`, the journal is read instead: it holds all that a log does
    #[arg(long, value_name = "PATH")]
    log_file: Option<PathBuf>,

    /// Print the timeline as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    if let Some(path) =
        args.log_file.filter(|_| !args.store.is_given() && args.step.is_none() && args.diff.is_none())
    {
        return stream(&path, &args.run_id);
    }
    let (store, run) = args.store.find(&args.run_id)?;
    match (args.diff.as_deref(), args.step) {
        (Some(&[from, to]), _) => {
            let program = (!run.is_stargraphs()).then(|| Program::stored(&store, &run)).transpose()?;
            let graph = program.as_ref().map(|program| &*program.graph);
            let (before, after) = (facts(&store, &run, graph, from)?, facts(&store, &run, graph, to)?);
            let (added, removed): (Vec<_>, Vec<_>) =
                (after.difference(&before).collect(), before.difference(&after).collect());
            output::print_json(&json!({"added": added, "removed": removed}))?;
        }
        (_, Some(step)) => output::print_json(&memory_after(&store, &run, step)?.state)?,
        _ => timeline(&store, &run, args.json)?,
    }
    Ok(Exit::Done)
}

fn stream(path: &Path, run_id: &str) -> Result<Exit> {
    let events = log::read(path, run_id)?;
    if events.is_empty() {
        bail!(Failure(format!("{} has no events of the run `{run_id}`", path.display())));
    }
    events.iter().try_for_each(output::print_json_line)?;
    Ok(Exit::Done)
}

fn timeline(store: &Store, run: &Run, as_json: bool) -> Result<()> {
    if as_json {
        return Ok(output::print_json(&Transcript::read(store, run.clone())?.json())?);
    }
    let steps = store.steps(run, 0..run.steps)?;
    let mut out = String::new();
    for (number, step) in steps.iter().enumerate() {
        let (tools, rules) = (trace::joined(&step.tools), trace::joined(step.rule.iter().chain(&step.acted)));
        _ = writeln!(
            out,
            "step={number} transition={} node={} tool_calls=[{tools}] rules=[{rules}]",
            step.transition,
            inert(&step.node)
        );
    }
    output::print(out)?;
    run.error.iter().for_each(|why| output::note(format_args!("{}: {}", run.status, inert(why))));
    Ok(())
}

fn memory_after(store: &Store, run: &Run, step: usize) -> Result<Memory> {
    if step >= run.steps {
        bail!(Failure(format!(
            "there is no step {step}: the run has {}, counted from 0",
            count(run.steps, "step")
        )));
    }
    Ok(store.memory(run, step + 1)?)
}

/// All that rules could see after a step.
fn facts(store: &Store, run: &Run, graph: Option<&Graph>, step: usize) -> Result<Facts> {
    let Memory { state, facts } = memory_after(store, run, step)?;
    let fact =
        |name: &str, slot: &str, value: Value| Fact { name: name.into(), slots: Value::map([(slot, value)]) };
    let node = store.steps(run, step..step + 1)?.pop().map(|step| fact(NODE_FACT, "id", step.node.into()));
    let fields = state.iter().map(|(name, value)| {
        fact(
            graph.and_then(|graph| graph.state.fields.get(name)).map_or(name, |field| field.fact()),
            "value",
            value.to_text().into(),
        )
    });
    Ok(node.into_iter().chain(fields).chain(facts.iter().cloned()).collect())
}
