use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, bail};
use similar::TextDiff;
use starpath_engine::machine::Status;
use starpath_engine::platform;
use starpath_engine::runtime::world::World;
use starpath_engine::runtime::world::recording::{PlaybackOptions, events};
use starpath_engine::runtime::{Execution, Program, Report, Start};
use starpath_engine::store::Store;
use starpath_engine::value::{Map, Value};

use super::block_on;
use crate::args::permissions::PermissionArgs;
use crate::args::recording::{TOOLS_HELP, Tools, playback};
use crate::args::{self, Inputs, world};
use crate::exit::{Exit, Failure};
use crate::output::{self, count, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats
    graph: PathBuf,

    /// The recording to replay
    #[arg(short, long, value_name = "FILE")]
    recording: PathBuf,

    /// How many replays to compare
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(2..))]
    runs: u32,

    #[command(flatten)]
    inputs: Inputs,

    #[arg(long, value_enum, value_name = "MODE", help = TOOLS_HELP)]
    tools: Option<Tools>,

    /// Write the first replay's steps to this file, as lines of JSON
    #[arg(long, value_name = "FILE")]
    events_out: Option<PathBuf>,

    #[command(flatten)]
    permissions: PermissionArgs,
}

struct Replayed {
    report: Report,
    events: Vec<Value>,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let program = args::load(&args.graph)?;
    args::require_loadable(&program.graph)?;
    let inputs = args.inputs.read(&program.graph.state)?;
    let options = playback(args.recording, args.tools, PlaybackOptions::default());
    let world = || world::build(options.clone(), &program.graph, &args::disk()?, &args.permissions);
    let first_world = world()?;
    let first = replay(&program, &inputs, &first_world)?;
    if let Some(path) = &args.events_out {
        fs::write(path, lines(&first.events)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    first.report.run.error.iter().for_each(|why| output::note(inert(&format!("replay 1: {why}"))));
    match first_world.recording().and_then(|recording| recording.events.as_ref()) {
        Some(recorded) => compare(("the recording", lines(recorded)), ("replay 1", lines(&first.events)))?,
        None if first.report.run.status == Status::Failed => {
            bail!(Failure("the recording does not replay".into()))
        }
        None => {}
    }
    for number in 2..=args.runs {
        let other = replay(&program, &inputs, &world()?)?;
        compare(("replay 1", first.text()?), (&format!("replay {number}"), other.text()?))?;
    }
    let (steps, status) = (count(first.events.len(), "step"), first.report.run.status);
    output::print_line(format_args!("deterministic: {} replays agree ({steps}, {status})", args.runs))?;
    Ok(Exit::Done)
}

/// Leaves no run in the journal.
fn replay(program: &Program, inputs: &Map, world: &World) -> Result<Replayed> {
    block_on(async {
        let state = world.tools.first_state(&program.graph, inputs).await.map_err(Error::msg)?;
        let start =
            Start::new(state, inputs, world.recording().map(|it| it.max_visits()).unwrap_or_default());
        let mut execution = Execution::start(Store::scratch()?.into(), program.clone(), start)?;
        let report = execution.run(Some(world), &|_| {}, platform::interrupted()).await?;
        if report.run.status == Status::Interrupted {
            bail!(Failure("interrupted".into()));
        }
        Ok(Replayed { events: events(&execution.store().steps(&report.run, 0..report.run.steps)?), report })
    })
}

impl Replayed {
    fn text(&self) -> Result<String> {
        let (run, state) = (&self.report.run, serde_json::to_string_pretty(&self.report.state)?);
        Ok(format!(
            "{}{} {}\n{state}\n",
            lines(&self.events),
            run.status,
            run.error.as_deref().unwrap_or_default()
        ))
    }
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| event.to_json() + "\n").collect()
}

fn compare((old_name, old): (&str, String), (new_name, new): (&str, String)) -> Result<()> {
    if old != new {
        let diff = TextDiff::from_lines(&old, &new).unified_diff().header(old_name, new_name).to_string();
        output::note(inert(diff.trim_end()));
        bail!(Failure(format!("{new_name} differs from {old_name}")));
    }
    Ok(())
}
