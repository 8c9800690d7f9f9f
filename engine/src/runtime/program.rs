use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Setup;
use crate::formats;
use crate::graph::Graph;
use crate::sources::{Disk, Recorder, Snapshot, Sources};
use crate::store::{self, Run, Store};

/// A graph with a copy of every file that it was loaded from, so that a run can keep them.
#[derive(Clone)]
pub struct Program {
    pub graph: Arc<Graph>,
    pub sources: Snapshot,
}

impl Program {
    pub fn load(sources: &dyn Sources, path: &Path) -> io::Result<Self> {
        let recorder = Recorder::new(sources);
        let graph = formats::load(&recorder, path)?;
        Ok(Self { graph, sources: recorder.finish() })
    }

    /// The same graph under this version of its packs, as they are on the disk now.
    pub(super) fn with_pack_version(self, version: &str) -> Result<Self, String> {
        let disk = Disk::new(self.sources.working_dir.clone());
        let files = formats::packs::switch_version(&self.graph, self.sources, version, &disk)?;
        let program = Self::load(&files, &self.graph.source.path).map_err(|why| why.to_string())?;
        program.graph.packs.fault().cloned().map_or(Ok(program), |fault| Err(fault.into()))
    }

    /// The graph as it was when `run` began.
    pub fn stored(store: &Store, run: &Run) -> store::Result<Self> {
        Ok(Self::load(&store.sources(run)?, &run.path)?)
    }

    /// The same, but secrets in the graph's own files are taken from those files, if they are as they were.
    pub fn restored(store: &Store, run: &Run) -> store::Result<Self> {
        let stored = Self::stored(store, run)?;
        if !Setup::of(run)?.has_masked_sources {
            return Ok(stored);
        }
        let on_disk = Self::load(&Disk::new(stored.sources.working_dir.clone()), &run.path);
        Ok(on_disk.ok().filter(|it| it.graph.hash() == run.graph_hash).unwrap_or(stored))
    }
}
