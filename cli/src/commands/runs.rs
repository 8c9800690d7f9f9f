use anyhow::Result;

use crate::args::StoreArgs;
use crate::exit::Exit;
use crate::output::{self, inert, style};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,

    #[command(flatten)]
    store: StoreArgs,

    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let runs = args.store.open()?.map(|store| store.runs(args.limit)).transpose()?.unwrap_or_default();
    if args.json {
        output::print_json(&runs)?;
        return Ok(Exit::Done);
    }
    for run in &runs {
        let status = style::status(run.status, format!("{:11}", run.status.to_string()));
        output::print_line(format_args!(
            "{}  {status}  {:.0}  {}",
            run.run_id,
            run.updated_at,
            inert(&run.graph)
        ))?;
    }
    Ok(Exit::Done)
}
