//! Calls a starpath server.

pub(crate) mod environments;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use eventsource_stream::Eventsource;
use futures::{Stream, StreamExt, TryStreamExt};
use reqwest::{RequestBuilder, Response, StatusCode, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use starpath_engine::runtime;
use starpath_engine::store::{Filter, Run};
use starpath_engine::value::Str;

use crate::exit::Failure;
use crate::output::runs::Transcript;
use crate::server::graphs::Description;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the gaps between a quiet stream's signs of life.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const LARGEST_PAGE: usize = 1000;

#[derive(Clone)]
pub(crate) struct Client {
    url: Url,
    token: Option<String>,
    /// The name to go by without a token.
    pub(crate) actor: Option<Str>,
    http: reqwest::Client,
}

impl Client {
    pub(crate) fn new(url: &str, token: Option<String>) -> Result<Self> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            parsed.with_context(|| format!("`{url}` is not an address such as http://localhost:8000"))?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "give the token with --token, not in the address"
        );
        let builder = reqwest::Client::builder().redirect(redirect::Policy::none());
        let builder = builder.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
        // Reading the system's certificates takes longer than the calls of most commands.
        let builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        Ok(Self { url, token, actor: crate::follow::user(), http: builder.build()? })
    }

    pub(crate) fn url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    pub(crate) async fn graphs(&self) -> Result<Vec<Description>> {
        self.read(self.get(&["graphs"])).await
    }

    pub(crate) async fn start(&self, order: Json) -> Result<Run> {
        let accepted: Json = self.read(self.http.post(self.at(&["runs"])).json(&order)).await?;
        self.run(accepted["run_id"].as_str().unwrap_or_default()).await
    }

    pub(crate) async fn run(&self, id: &str) -> Result<Run> {
        run_in(self.read(self.get(&["runs", id])).await?)
    }

    /// The start of an id is enough.
    pub(crate) async fn transcript(&self, id: &str) -> Result<Transcript> {
        self.read(self.get(&["runs", id, "transcript"])).await
    }

    /// Only the filter's `search` and first status count.
    pub(crate) async fn inbox(&self, filter: &Filter, limit: usize) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        while runs.len() < limit {
            let wanted = (limit - runs.len()).min(LARGEST_PAGE);
            let request = self.get(&["runs"]).query(&[("limit", wanted), ("offset", runs.len())]);
            let request = request.query(&[("waiting_first", true)]).query(&[("search", &filter.search)]);
            let mut page: Json = self.read(request.query(&[("phase", filter.statuses.first())])).await?;
            let items: Vec<Json> = serde_json::from_value(page["items"].take())?;
            let is_last = items.len() < wanted;
            runs.extend(items.into_iter().map(run_in).collect::<Result<Vec<_>>>()?);
            if is_last {
                break;
            }
        }
        Ok(runs)
    }

    /// `action` is `respond`, `resume`, `cancel` or `pause`.
    pub(crate) async fn act(&self, id: &str, action: &str, body: Json) -> Result<Json> {
        self.read(self.http.post(self.at(&["runs", id, action])).json(&body)).await
    }

    /// A run's events after the one with the id `last`, each with the journal's record of it.
    pub(crate) async fn events(
        &self,
        id: &str,
        last: Option<&str>,
    ) -> Result<impl Stream<Item = Result<Json>> + use<>> {
        let request =
            self.get(&["runs", id, "events"]).query(&[("last_event_id", last), ("detail", Some("true"))]);
        Ok(events_in(self.send(request).await?))
    }

    pub(crate) async fn all_events(&self) -> Result<impl Stream<Item = Result<Json>> + use<>> {
        Ok(events_in(self.send(self.get(&["events"])).await?))
    }

    fn at(&self, path: &[&str]) -> Url {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an HTTP address has a path").pop_if_empty().push("v1").extend(path);
        url
    }

    fn get(&self, path: &[&str]) -> RequestBuilder {
        self.http.get(self.at(path))
    }

    async fn read<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let reply = self.send(request).await?.json().await.map_err(reqwest::Error::without_url);
        reply.with_context(|| format!("{} does not answer as a starpath server does", self.url()))
    }

    /// A refusal becomes the error that the same mistake is with a local journal.
    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let request = match (&self.token, &self.actor) {
            (Some(token), _) => request.bearer_auth(token),
            (None, Some(actor)) => request.header("authorization", format!("Bypass {actor}")),
            (None, None) => request,
        };
        let cause = |error: reqwest::Error| anyhow!(error).root_cause().to_string();
        let sent = request.send().await;
        let response = sent.map_err(|error| anyhow!("cannot reach {}: {}", self.url(), cause(error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = response.json().await.unwrap_or(json!({}));
        Err(match (status, body["detail"].as_str().map(str::to_owned)) {
            (StatusCode::NOT_FOUND | StatusCode::CONFLICT, Some(detail)) => Failure(detail).into(),
            (StatusCode::UNPROCESSABLE_ENTITY, Some(detail)) => runtime::Error::Unfit(detail).into(),
            (StatusCode::UNAUTHORIZED, _) => {
                let fault = if self.token.is_some() { "does not accept the token" } else { "needs a token" };
                anyhow!("{} {fault}; give one with --token, STARPATH_TOKEN or `starpath login`", self.url())
            }
            (_, Some(detail)) => anyhow!("{} refuses: {detail}", self.url()),
            (_, None) => anyhow!("{} answers {status}", self.url()),
        })
    }
}

/// A summary has a run's own status as its `phase`.
pub(crate) fn run_in(mut summary: Json) -> Result<Run> {
    summary["status"] = summary["phase"].take();
    serde_json::from_value(summary).context("the server does not describe a run as starpath does")
}

fn events_in(response: Response) -> impl Stream<Item = Result<Json>> {
    let events =
        response.bytes_stream().eventsource().map_err(|_| anyhow!("the connection to the server broke"));
    events.map(|event| Ok(serde_json::from_str(&event?.data)?))
}
