use anyhow::Result;
use starpath_engine::machine::Status;
use starpath_engine::platform;
use starpath_engine::runtime::Report;
use starpath_engine::value::Map;

use super::{block_on, resume};
use crate::args::PlaceArgs;
use crate::args::world::WorldArgs;
use crate::exit::Exit;
use crate::follow::{Home, Remote, ViewArgs, follow, watch};
use crate::place::Place;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it
    run_id: String,

    #[command(flatten)]
    pub(super) place: PlaceArgs,

    #[command(flatten)]
    world: WorldArgs,

    #[command(flatten)]
    view: ViewArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (place, view) = (args.place.resolve()?, args.view.open()?);
    let (store, run) = match &place {
        Place::Local(store) => store.find(&args.run_id)?,
        Place::Server(client) => {
            args.world.refuse_on_server()?;
            let attached = async {
                follow(Remote::new(client, client.transcript(&args.run_id).await?.run), &view).await
            };
            return Ok(block_on(attached)?.run.status.into());
        }
    };
    view.begin(&run);
    let run = block_on(watch(&store, &run, 0, &view, platform::interrupted()))?;
    // A waiting run has no process, so this one takes it up.
    if run.status == Status::Waiting && view.can_ask() {
        return resume::take_up(store, run, &resume::Changes::default(), None, &args.world, &view);
    }
    let report = Report::stored(&store, run)?;
    view.end(&report)?;
    view.conclude(&report, &Map::default(), Home::Journal(store.path()))?;
    Ok(report.run.status.into())
}
