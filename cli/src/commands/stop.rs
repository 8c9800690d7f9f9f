use anyhow::{Result, bail};
use starpath_engine::machine::Status;

use super::block_on;
use crate::args::PlaceArgs;
use crate::exit::{Exit, Failure};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it
    run_id: String,

    /// Only halt it, to be resumed later
    #[arg(long)]
    pause: bool,

    /// Print the run as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub(super) place: PlaceArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (place, status) =
        (args.place.resolve()?, if args.pause { Status::Interrupted } else { Status::Cancelled });
    let run = block_on(place.stop(&args.run_id, status))?;
    match args.json {
        true => output::print_json_line(&run)?,
        false => output::print_line(format_args!("run_id={} status={}", run.run_id, run.status))?,
    }
    if run.status == Status::Running {
        bail!(Failure("the run's process has been asked to stop it, but has not done so yet".to_owned()));
    }
    Ok(Exit::Done)
}
