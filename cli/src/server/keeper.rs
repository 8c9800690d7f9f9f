//! Carries on the runs that no caller will: those whose server died, and those whose question timed out.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use starpath_engine::runtime::Setup;
use starpath_engine::store::Run;
use starpath_engine::value::Map;
use tokio::task::JoinSet;

use super::{Refusal, Server};
use crate::output;

const PERIOD: Duration = Duration::from_millis(200);

pub(super) struct Keeper {
    server: Arc<Server>,
    /// The runs that could not be carried on, as of their last change.
    stuck: HashSet<(String, Timestamp)>,
}

impl Keeper {
    pub(super) fn new(server: Arc<Server>) -> Self {
        Self { server, stuck: HashSet::new() }
    }

    pub(super) async fn keep(mut self) {
        loop {
            if self.sweep().await == 0 {
                tokio::time::sleep(PERIOD).await;
            }
            self.server.feeds.forget_old();
        }
    }

    /// Takes up as many runs as can execute at once, and tells how many that were.
    pub(super) async fn sweep(&mut self) -> usize {
        let mut runs = self.server.blocking(neglected).await.unwrap_or_default();
        runs.retain(|run| !self.stuck.contains(&(run.run_id.clone(), run.updated_at)));
        runs.truncate(self.server.config.max_runs as usize);
        let (count, mut launches) = (runs.len(), JoinSet::new());
        for run in runs {
            let (server, slot) = (self.server.clone(), self.server.runner.next_slot().await);
            let key = (run.run_id.clone(), run.updated_at);
            let carry_on = |server: &Server| server.reopen(run, Map::default())?.committed();
            launches.spawn(async move { server.launch(slot, carry_on).await.err().map(|why| (key, why)) });
        }
        for (key, Refusal { detail, .. }) in launches.join_all().await.into_iter().flatten() {
            output::warn(format_args!("the run `{}` is left as it is: {detail}", key.0));
            self.stuck.insert(key);
        }
        count
    }
}

/// A run that died on somebody's command line is theirs to resume.
fn neglected(server: &Server) -> Result<Vec<Run>, Refusal> {
    let mut runs = server.reader.orphans()?;
    runs.retain(|run| Setup::of(run).is_ok_and(|setup| setup.is_served));
    runs.extend(server.reader.overdue()?);
    Ok(runs)
}
