//! A run that a server executes.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use starpath_engine::machine::{Step, Transition};
use starpath_engine::runtime::{self, Event, Reply, Report};
use starpath_engine::store::{Run, Usage};
use starpath_engine::value::{Map, Value};

use super::tail::Position;
use super::{Followed, Home, View};
use crate::client::Client;
use crate::exit::Failure;
use crate::output::{self, style};

/// How long a server may stay away, as for a restart, and how often it is tried meanwhile.
const PATIENCE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(500);

pub(crate) struct Remote<'a> {
    client: &'a Client,
    run: Run,
    /// The id of the last event that was shown.
    seen: Option<String>,
    pub(crate) defaults: Map,
    /// Its redacted inputs, in case the server no longer has them.
    pub(crate) params: Map,
}

/// The events that are shown, as [`Encoder`](crate::output::log::Encoder) and [`Tail`](super::tail::Tail) write them.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Told {
    Transition {
        step: usize,
        detail: Box<Step>,
    },
    ToolCall {
        node: String,
        tool: String,
        args: Value,
    },
    ToolResult {
        node: String,
        tool: String,
        result: Value,
        error: Option<String>,
    },
    Token {
        node: String,
        token: String,
    },
    ModelReply {
        node: String,
        usage: Usage,
    },
    Notice {
        node: String,
        message: String,
    },
    #[serde(alias = "waiting_for_input", alias = "run_paused")]
    Result {
        detail: Box<Report>,
    },
    #[serde(other)]
    Other,
}

impl<'a> Remote<'a> {
    /// Shows the run from its start.
    pub(crate) fn new(client: &'a Client, run: Run) -> Self {
        Self { client, run, seen: None, defaults: Map::default(), params: Map::default() }
    }

    /// Shows only what comes after `steps`, and those of them that are taken again when a run goes on.
    pub(crate) fn after(client: &'a Client, run: Run, steps: &[Step]) -> Self {
        let stands = |step: &&Step| {
            !matches!(step.transition, Transition::Fail | Transition::Cancel | Transition::Interrupt)
        };
        let seen = Position::at(steps.iter().take_while(stands).count(), run.updated_at).id(&run.run_id);
        Self { seen: Some(seen), ..Self::new(client, run) }
    }

    async fn show_until_still(&mut self, view: &View) -> Result<Report> {
        let mut lost_at: Option<Instant> = None;
        loop {
            let error = match self.client.events(&self.run.run_id, self.seen.as_deref()).await {
                Ok(events) => {
                    lost_at = None;
                    let mut events = pin!(events);
                    while let Ok(Some(event)) = events.try_next().await {
                        if let Some(report) = self.show(event, view)? {
                            return Ok(report);
                        }
                    }
                    anyhow!("the server has closed the stream")
                }
                Err(error) if error.is::<Failure>() => return Err(error),
                Err(error) => error,
            };
            match lost_at {
                Some(time) if time.elapsed() > PATIENCE => return Err(error),
                Some(_) => {}
                None => output::note(style::faint("(the connection is lost; trying again)")),
            }
            lost_at.get_or_insert_with(Instant::now);
            tokio::time::sleep(RETRY).await;
        }
    }

    /// Gives the report if the event says that the run stands still.
    fn show(&mut self, event: Json, view: &View) -> Result<Option<Report>> {
        self.seen = event["id"].as_str().map(str::to_owned);
        match serde_json::from_value(event)? {
            Told::Transition { step, detail } => view.show(Event::Step { number: step, step: &detail }),
            Told::ToolCall { node, tool, args } => {
                view.show(Event::ToolCall { path: &node, tool: &tool, arguments: &args })
            }
            Told::ToolResult { node, tool, result, error } => view.show(Event::ToolResult {
                path: &node,
                tool: &tool,
                result: error.as_deref().map_or(Ok(&result), Err),
            }),
            Told::Token { node, token } => view.show(Event::Text { path: &node, text: &token }),
            Told::ModelReply { node, usage } => view.show(Event::Reply { path: &node, usage }),
            Told::Notice { node, message } => view.show(Event::Notice { path: &node, message: &message }),
            Told::Result { detail } => return Ok(Some(*detail)),
            Told::Other => {}
        }
        Ok(None)
    }
}

impl Followed for Remote<'_> {
    fn record(&self) -> &Run {
        &self.run
    }

    fn home(&self) -> Home<'_> {
        Home::Server(self.client.url())
    }

    fn defaults(&self) -> Map {
        self.defaults.clone()
    }

    /// An interrupt only ends the following. The server goes on.
    async fn advance(&mut self, view: &View, interrupt: impl Future<Output = ()>) -> Result<Report> {
        let report = tokio::select! {
            report = self.show_until_still(view) => report?,
            () = interrupt => self.client.transcript(&self.run.run_id).await?.into(),
        };
        self.run = report.run.clone();
        Ok(report)
    }

    async fn answer(&mut self, reply: Reply) -> Result<Option<String>> {
        let body = json!({"reply": reply, "params": self.params, "question": self.run.pending.as_ref().map(|pending| &pending.key)});
        match self.client.act(&self.run.run_id, "respond", body).await {
            Ok(_) => Ok(None),
            Err(error) if error.is::<Failure>() => {
                super::answered_elsewhere();
                Ok(None)
            }
            Err(error) if error.is::<runtime::Error>() => Ok(Some(error.to_string())),
            Err(error) => Err(error),
        }
    }

    /// A server that is away has no news.
    async fn latest(&self) -> Result<Run> {
        Ok(self.client.run(&self.run.run_id).await.unwrap_or_else(|_| self.run.clone()))
    }
}
