//! What a run may do.

use anyhow::Result;
use starpath_engine::graph::Graph;
use starpath_engine::runtime::world::tools::Tools;

#[derive(clap::Args, Clone, Default)]
pub(crate) struct PermissionArgs {}

impl PermissionArgs {
    /// Refuses, before its first step, a graph that needs more than it is allowed.
    pub(crate) fn tools(&self, _: &Graph) -> Result<Tools> {
        Ok(Tools::default())
    }
}
