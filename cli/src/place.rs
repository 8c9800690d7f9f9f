//! Where runs are kept: in a journal on this machine, or by a server. Commands ask the same of both.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::TryStreamExt;
use serde_json::{Value as Json, json};
use starpath_engine::machine::Status;
use starpath_engine::store::{Filter, Run};

use crate::args::StoreArgs;
use crate::client::{Client, run_in};
use crate::follow::tail::Firehose;
use crate::output::runs::Transcript;
use crate::server::graphs::{self, Description};

/// How often a local journal is read for news.
const POLL: Duration = Duration::from_millis(100);

#[allow(clippy::large_enum_variant, reason = "a process has only one")]
pub(crate) enum Place {
    Local(StoreArgs),
    Server(Client),
}

impl Place {
    /// Here, those under the working directory.
    pub(crate) async fn graphs(&self) -> Result<Vec<Description>> {
        match self {
            Self::Local(_) => {
                Ok(graphs::load(&[".".into()])?.iter().map(|it| Description::of(&it.graph)).collect())
            }
            Self::Server(client) => client.graphs().await,
        }
    }

    pub(crate) async fn inbox(&self, filter: &Filter, limit: usize) -> Result<Vec<Run>> {
        match self {
            Self::Local(store) => {
                Ok(store.open()?.map(|it| it.inbox(filter, limit)).transpose()?.unwrap_or_default())
            }
            Self::Server(client) => client.inbox(filter, limit).await,
        }
    }

    /// Here and below, the start of an id is enough.
    pub(crate) async fn transcript(&self, id: &str) -> Result<Transcript> {
        match self {
            Self::Local(store) => store.find(id).and_then(|(store, run)| Ok(Transcript::read(&store, run)?)),
            Self::Server(client) => client.transcript(id).await,
        }
    }

    /// Cancels a run, or as `Interrupted` pauses it.
    pub(crate) async fn stop(&self, id: &str, status: Status) -> Result<Run> {
        match self {
            Self::Local(store) => store.find(id).and_then(|(store, run)| Ok(store.stop(run, status)?)),
            Self::Server(client) => {
                let (run, action) = (
                    client.transcript(id).await?.run,
                    if status == Status::Cancelled { "cancel" } else { "pause" },
                );
                run_in(client.act(&run.run_id, action, json!({})).await?)
            }
        }
    }

    /// Shows the events of all runs from now on, until that fails. `ready` is called once none can be missed.
    pub(crate) async fn watch(
        &self,
        ready: impl FnOnce(),
        mut show: impl FnMut(Json) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Local(args) => {
                let mut store = args.open()?;
                let mut firehose =
                    store.as_ref().map_or_else(|| Ok(Firehose::from_the_start()), Firehose::open)?;
                ready();
                loop {
                    tokio::time::sleep(POLL).await;
                    let Some(store) = &store else {
                        store = args.open()?;
                        continue;
                    };
                    for entry in firehose.next(store, |_, _| Vec::new())? {
                        show(serde_json::from_str(&entry.json)?)?;
                    }
                }
            }
            Self::Server(client) => {
                let mut events = pin!(client.all_events().await?);
                ready();
                while let Some(event) = events.try_next().await? {
                    show(event)?;
                }
                bail!("the server has closed the stream")
            }
        }
    }
}
