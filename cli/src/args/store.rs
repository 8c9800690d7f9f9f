use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use starpath_engine::store::{self, Run, Store};

use super::place::variable;

#[derive(clap::Args, Clone, Default)]
pub(crate) struct StoreArgs {
    /// The journal's file [default: .stargraph/run.sqlite]
    #[arg(long, value_name = "PATH")]
    pub(crate) db: Option<PathBuf>,

    /// The folder that holds the journal, as `run.sqlite` [default: $AGENTLOOM_RUNS_DIR]
    #[arg(long, alias = "runs-dir", value_name = "DIR", conflicts_with = "db")]
    checkpoint_dir: Option<PathBuf>,
}

impl StoreArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.db.is_some() || self.checkpoint_dir.is_some()
    }

    pub(crate) fn path(&self) -> PathBuf {
        let folder =
            self.checkpoint_dir.clone().or_else(|| variable("AGENTLOOM_RUNS_DIR").map(PathBuf::from));
        self.db
            .clone()
            .or(folder.map(|folder| folder.join("run.sqlite")))
            .unwrap_or_else(|| store::DEFAULT_PATH.into())
    }

    pub(crate) fn create(&self) -> Result<Arc<Store>> {
        at(&self.path(), Store::create).map(Arc::new)
    }

    pub(crate) fn open(&self) -> Result<Option<Store>> {
        at(&self.path(), Store::open)
    }

    /// The run whose id starts with `id`, and its store.
    pub(crate) fn find(&self, id: &str) -> Result<(Arc<Store>, Run)> {
        // It would be the start of every id, and is what an unset shell variable gives.
        ensure!(!id.is_empty(), "the run's id is empty");
        at(&self.path(), |path| {
            let store = Store::open(path)?.ok_or_else(|| store::Error::UnknownRun(id.to_owned()))?;
            let run = store.run(id)?;
            Ok((store.into(), run))
        })
    }
}

fn at<T>(path: &Path, open: impl FnOnce(&Path) -> store::Result<T>) -> Result<T> {
    open(path).with_context(|| path.display().to_string())
}
