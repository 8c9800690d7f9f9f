//! `std.graph_invoke`: a graph that is chosen while the run is going.
//!
//! Only loading it is an effect. It then runs as a subgraph does, so it shares the run's journal and budget.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::drive::drive_child;
use super::subgraph::require_done;
use super::{Finish, Site};
use crate::machine::Stop;
use crate::sources::Snapshot;
use crate::value::{Map, Value};
use crate::{formats, limits};

#[derive(Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub(crate) path: PathBuf,
    pub(crate) sources: Snapshot,
    pub(crate) run_id: String,
}

pub(super) async fn run(site: &Site<'_>, loaded: &Value, inputs: &Map) -> Result<Value, Stop> {
    if site.lineage().count() > limits::SUBGRAPH_DEPTH {
        return Err(
            format!("graphs invoke each other more than {} levels deep", limits::SUBGRAPH_DEPTH).into()
        );
    }
    let Invocation { path, sources, run_id } =
        loaded.deserialize_into().map_err(|error| error.to_string())?;
    let graph = formats::load(&sources, &path).map_err(|error| error.to_string())?;
    if let Some(problem) = graph.problems.iter().find(|problem| problem.is_error()) {
        return Err(format!("{} cannot be run: {}", path.display(), problem.message).into());
    }
    let Finish { ending, state } = drive_child(site, &graph, graph.state.initial(inputs)?, None).await;
    require_done(ending, None)?;
    Ok(Value::map([
        ("status", "done".into()),
        ("final_state", state.into()),
        ("run_id", run_id.into()),
        ("graph_hash", graph.hash().into()),
    ]))
}
