//! The models and tools of a run.

use anyhow::Result;
use starpath_engine::graph::Graph;
use starpath_engine::runtime::world::World;

use super::permissions::PermissionArgs;

#[derive(clap::Args, Clone, Default)]
pub(crate) struct WorldArgs {
    #[command(flatten)]
    permissions: PermissionArgs,
}

impl WorldArgs {
    /// Refuses, before its first step, a graph that needs what is not configured or not allowed.
    pub(crate) fn world(&self, graph: &Graph) -> Result<World> {
        Ok(World { tools: self.permissions.tools(graph)?, ..World::default() })
    }
}
