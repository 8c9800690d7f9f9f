mod recorded;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use starpath_engine::machine::Step;
use starpath_engine::platform;
use starpath_engine::runtime::world::WorldOptions;
use starpath_engine::runtime::{Difference, Divergence, Execution, Mutation, Program, Report, stored_trace};
use starpath_engine::store::{Run, Store};
use starpath_engine::value::Value;

use super::block_on;
use crate::args::world::WorldArgs;
use crate::args::{self, Inputs, StoreArgs, mutation, recording};
use crate::exit::Exit;
use crate::output::{self, count, inert, style, summary, trace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it; with --recording, a graph
    target: String,

    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    inputs: Inputs,

    /// A JSON or YAML file with what to change
    #[arg(long, value_name = "FILE")]
    mutation: Option<PathBuf>,

    /// The step, counted from 0, before which the mutation is made
    #[arg(long, value_name = "N", default_value_t = 0)]
    from_step: usize,

    /// Replay against this graph, in place of the one stored with the run
    #[arg(long, value_name = "GRAPH")]
    graph: Option<PathBuf>,

    /// Print how the fork differs from the run, as one line of JSON
    #[arg(long, overrides_with = "no_diff")]
    diff: bool,

    #[arg(long, hide = true)]
    no_diff: bool,

    /// Make the calls that the journal has no result for, in place of failing
    #[arg(long)]
    live: bool,

    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    world: WorldArgs,

    #[command(flatten)]
    recording: recorded::Args,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    if args.recording.is_given() {
        let Args { recording, target, inputs, world, store, json, .. } = args;
        return recorded::execute(recording, target.as_ref(), &inputs, &world, &store, json);
    }
    ensure!(!Path::new(&args.target).is_file(), "to replay a graph, name its recording with -r FILE");
    ensure!(
        args.live || !args.world.has_any()?,
        "flags about models, recordings and permissions need --live"
    );
    let (store, parent) = args.store.find(&args.target)?;
    let mutation = args.mutation.as_deref().map(mutation::read).transpose()?.unwrap_or_default();
    let may_diverge = args.live || args.graph.is_some() || mutation != Mutation::default();
    let mut fork = args.fork(&store, &parent, mutation)?;
    let report = args.run(&mut fork)?;
    let has_diverged = args.compare(&store, &parent, &report)?;
    if let Some(name) = fork.missing_inputs().next().filter(|_| has_diverged) {
        output::note(inert(&format!("`{name}` is redacted; if it matters, give it with `-i {name}=VALUE`")));
    }
    Ok(if has_diverged && !may_diverge { Exit::Failed } else { report.run.status.into() })
}

impl Args {
    fn fork(&self, store: &Arc<Store>, parent: &Run, mutation: Mutation) -> Result<Execution> {
        let program = match &self.graph {
            Some(path) => args::load(path)?,
            None => Program::restored(store, parent)?,
        };
        args::require_loadable(&program.graph)?;
        let inputs = self.inputs.read(&program.graph.state)?;
        let mut fork = Execution::fork(store, parent, store.clone(), program, self.from_step, mutation)?;
        fork.give_again(inputs)?;
        Ok(fork)
    }

    fn run(&self, fork: &mut Execution) -> Result<Report> {
        // The fork must not write over its parent's recording.
        let stored = WorldOptions { record: None, ..WorldOptions::stored(&fork.setup.world) };
        fork.setup.world = Value::from_serialize(&stored);
        let world = self.live.then(|| self.world.resumed(&fork.program.graph, stored)).transpose()?;
        if let Some(world) = &world {
            fork.require_secrets()?;
            world.describe(&fork.program.graph, &mut fork.setup);
        }
        let report =
            block_on(async { Ok(fork.run(world.as_ref(), &|_| {}, platform::interrupted()).await?) })?;
        recording::save(world.and_then(|world| world.options.record).as_ref(), fork.store(), &report.run)?;
        Ok(report)
    }

    /// Prints how the fork went beside its parent, and tells whether it went another way.
    fn compare(&self, store: &Store, parent: &Run, report: &Report) -> Result<bool> {
        let (was, is) = (stored_trace(store, parent)?, stored_trace(store, &report.run)?);
        let compared =
            if parent.was_cut_short() { was.steps.len().min(is.steps.len()) } else { is.steps.len() };
        let divergence = Divergence::first(&was.steps, &is.steps[..compared]);
        output::note(
            divergence.as_ref().map_or_else(|| format!("same path: {}", count(compared, "step")), describe),
        );
        if let Some(why) = &report.run.error {
            output::note(format_args!("{}: {}", style::bad(report.run.status), inert(why)));
        }
        if !self.json {
            output::print_line(format_args!("cf_run_id={}", report.run.run_id))?;
        }
        if self.diff {
            output::print_json_line(&diff_json(parent, &report.run, Difference::between(&was, &is)))?;
        }
        if self.json {
            output::print_json_line(&result_json(parent, report, divergence.as_ref()))?;
        }
        Ok(divergence.is_some())
    }
}

fn describe(Divergence { step, original, replayed }: &Divergence) -> String {
    let side = |step: &Option<Step>, other: &Option<Step>| {
        let Some(step) = step else { return "has ended".to_owned() };
        let differs = |write: &&_| other.as_ref().is_none_or(|other| !other.writes.contains(write));
        let writes = trace::own_writes(step)
            .filter(differs)
            .map(|(path, value)| inert(&format!("{path} = {}", value.brief())));
        let parts: Vec<_> =
            [inert(&step.node)].into_iter().chain(writes).chain([trace::exit(step)]).collect();
        parts.join("  ").trim_end().to_owned()
    };
    format!(
        "diverges at step {step}\n  the run:  {}\n  the fork: {}",
        side(original, replayed),
        side(replayed, original)
    )
}

fn diff_json(parent: &Run, fork: &Run, difference: Difference) -> Json {
    let mut json = json!({"original_run_id": parent.run_id, "counterfactual_run_id": fork.run_id, "derived_hash": fork.graph_hash});
    json!(difference).as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
    json["final_status_diff"] = json!((parent.status != fork.status).then_some([parent.status, fork.status]));
    json
}

fn result_json(parent: &Run, report: &Report, divergence: Option<&Divergence>) -> Json {
    let mut json = summary::result_json(report);
    json["parent_run_id"] = json!(parent.run_id);
    json["divergence"] = json!(divergence.map(|at| {
        let [original, replayed] = [&at.original, &at.replayed]
            .map(|step| step.as_ref().map(|step| trace::step_json(at.step, step)));
        json!({"step": at.step, "original": original, "replayed": replayed})
    }));
    json
}
