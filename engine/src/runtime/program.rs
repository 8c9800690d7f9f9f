use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::formats;
use crate::graph::Graph;
use crate::sources::{Recorder, Snapshot, Sources};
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

    /// The graph as it was when `run` began.
    pub fn stored(store: &Store, run: &Run) -> store::Result<Self> {
        Ok(Self::load(&store.sources(run)?, &run.path)?)
    }
}
