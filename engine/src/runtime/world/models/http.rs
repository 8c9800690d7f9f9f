//! One exchange with a provider, whatever its protocol.

use std::sync::OnceLock;
use std::time::Duration;

use eventsource_stream::{EventStreamError, Eventsource};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Client, Response, Url, redirect};
use serde_json::Value as Json;

use super::protocol::{Ask, Draft};
use super::providers::Endpoint;
use super::show;
use crate::limits;
use crate::runtime::world::tools::{root_cause, too_large};
use crate::runtime::world::{Call, Fault};

/// The most characters of a provider's complaint that are shown.
const QUOTED: usize = 500;

pub(super) struct Exchange<'a> {
    pub(super) client: &'a Client,
    pub(super) endpoint: &'a Endpoint,
    /// How long the server may stay silent.
    pub(super) patience: Duration,
}

/// The process's client for addresses that the operator chose, so that all its runs share connections.
pub(super) fn shared_client(url: &Url) -> Result<&'static Client, String> {
    static CLIENTS: [OnceLock<Result<Client, String>>; 2] = [OnceLock::new(), OnceLock::new()];
    let is_plain = url.scheme() == "http";
    let client = CLIENTS[usize::from(is_plain)].get_or_init(|| {
        // A redirect would carry the key along.
        let builder = Client::builder().redirect(redirect::Policy::none());
        let builder = builder.user_agent(concat!("starpath/", env!("CARGO_PKG_VERSION")));
        // Reading the system's certificates takes longer than many calls to a local model.
        let builder = if is_plain { builder.tls_certs_only([]) } else { builder };
        builder.build().map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))
    });
    client.as_ref().map_err(Clone::clone)
}

impl Exchange<'_> {
    /// Fills `draft` with the whole reply. Asks again without what the model turns out not to take.
    pub(super) async fn send(
        &self,
        mut ask: Ask<'_>,
        call: Call<'_>,
        draft: &mut Draft,
    ) -> Result<(), Fault> {
        loop {
            let fault = match self.send_once(&ask, call, draft).await {
                // What goes wrong after the end of a reply is no reason to pay for another.
                _ if draft.is_complete => return Ok(()),
                Ok(()) => self.passing("ended its answer before the reply was complete"),
                Err(fault) => fault,
            };
            if is_about(&fault, &["temperature"]) && ask.temperature.take().is_some() {
                call.notice(&format!("{fault}; asking without `temperature`"));
                continue;
            }
            // The prompt describes the schema too, and the reply is checked.
            if !is_about(&fault, &["schema", "format", "grammar"]) || ask.schema.take().is_none() {
                return Err(fault);
            }
        }
    }

    async fn send_once(&self, ask: &Ask<'_>, call: Call<'_>, draft: &mut Draft) -> Result<(), Fault> {
        let response = self.post(ask).await?;
        self.read_events(response, |data| {
            match data.trim_ascii() {
                b"" => {}
                b"[DONE]" => draft.is_complete = true,
                data => {
                    let shown = draft.reply.content.len();
                    self.endpoint.wire.protocol().read(&self.parse(data)?, draft);
                    if ask.is_streamed {
                        show(call, &draft.reply.content[shown..]);
                    }
                }
            }
            Ok(())
        })
        .await
    }

    /// Hands over each server-sent event, each line of JSON, or else the whole body.
    async fn read_events(
        &self,
        response: Response,
        mut take: impl FnMut(&[u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
        let is_typed = |name| content_type.is_some_and(|it| it.contains(name));
        let (is_events, is_lines) = (is_typed("event-stream"), is_typed("ndjson"));
        let mut chunks = self.chunks(response).boxed();
        if is_events {
            let mut events = chunks.eventsource();
            while let Some(event) = events.next().await {
                take(event.map_err(|error| self.broken_stream(error))?.data.as_bytes())?;
            }
            return Ok(());
        }
        let mut held = Vec::new();
        while let Some(chunk) = chunks.try_next().await? {
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                held.extend(piece);
                if is_lines && piece.ends_with(b"\n") {
                    take(&std::mem::take(&mut held))?;
                }
            }
        }
        take(&held)
    }

    async fn post(&self, ask: &Ask<'_>) -> Result<Response, Fault> {
        let Endpoint { wire, url, key, key_source, provider, .. } = self.endpoint;
        let mut request = self.client.post(wire.protocol().url(url, ask)).json(&wire.protocol().body(ask)?);
        for (name, value) in wire.protocol().headers(key.as_deref()) {
            let value =
                HeaderValue::try_from(value).map_err(|_| format!("{key_source} holds no usable key"))?;
            request = request.header(name, value);
        }
        let response = self.in_time(request.send()).await?.map_err(|error| {
            let (address, cause) = (self.endpoint.address(), root_cause(&error));
            Fault::passing(format!(
                "cannot reach `{provider}` at {address}: {cause}; check that it is running, or set its address with --base-url"
            ))
        })?;
        if response.status().is_success() { Ok(response) } else { Err(self.refusal(response).await) }
    }

    /// The body in pieces, each within the time, and all within the limit.
    fn chunks(&self, response: Response) -> impl Stream<Item = Result<Vec<u8>, Fault>> + Send {
        stream::try_unfold((response, 0), move |(mut response, size)| async move {
            let broken = |error| self.passing(&format!("broke off its answer: {}", root_cause(&error)));
            let Some(chunk) = self.in_time(response.chunk()).await?.map_err(broken)? else { return Ok(None) };
            match size + chunk.len() {
                size @ ..=limits::STATE_BYTES => Ok(Some((chunk.into(), (response, size)))),
                _ => Err(too_large("the reply", limits::STATE_BYTES).into()),
            }
        })
    }

    fn parse(&self, data: &[u8]) -> Result<Json, Fault> {
        let not_json = |_| self.passing(&format!("sent what is not JSON: {}", complaint(data)));
        let event: Json = serde_json::from_slice(data).map_err(not_json)?;
        if event["error"].is_null() {
            Ok(event)
        } else {
            Err(self.passing(&format!("failed: {}", complaint(data))))
        }
    }

    async fn refusal(&self, response: Response) -> Fault {
        let (status, retry_after) = (response.status(), retry_after(response.headers()));
        let body = self.chunks(response).try_concat().await.unwrap_or_default();
        let Endpoint { provider, model, key_source, .. } = self.endpoint;
        let says = |code| String::from_utf8_lossy(&body).contains(code);
        let advice = match status.as_u16() {
            code if matches!(code, 401 | 403) || says("API_KEY_INVALID") => {
                format!("; check the key in {key_source}")
            }
            404 => format!(
                "; check that {} has the model `{model}`, or name another with --model PROVIDER/NAME",
                self.endpoint.address()
            ),
            _ => String::new(),
        };
        let is_out_of_credit = says("insufficient_quota");
        let is_passing = matches!(status.as_u16(), 408 | 409 | 425 | 429 | 500 | 502..) && !is_out_of_credit;
        let mut fault =
            Fault::new(format!("`{provider}` answered {status}: {}{advice}", complaint(&body)), is_passing);
        (fault.status, fault.retry_after) =
            (Some(status.as_u16()), retry_after.or_else(|| retry_delay(&body)));
        fault
    }

    async fn in_time<T>(&self, future: impl Future<Output = T>) -> Result<T, Fault> {
        let late =
            |_| self.passing(&format!("timed out after {:?} of silence (see --lm-timeout)", self.patience));
        tokio::time::timeout(self.patience, future).await.map_err(late)
    }

    fn broken_stream(&self, error: EventStreamError<Fault>) -> Fault {
        match error {
            EventStreamError::Transport(fault) => fault,
            _ => self.passing("sent a stream that cannot be read"),
        }
    }

    fn passing(&self, what: &str) -> Fault {
        Fault::passing(format!("`{}` {what}", self.endpoint.provider))
    }
}

fn is_about(fault: &Fault, words: &[&str]) -> bool {
    let message = fault.to_string().to_lowercase();
    matches!(fault.status, Some(400 | 422)) && words.iter().any(|it| message.contains(it))
}

/// What a provider says went wrong, on one line.
fn complaint(body: &[u8]) -> String {
    let json: Json = serde_json::from_slice(body).unwrap_or_default();
    let said =
        ["/error/message", "/error", "/message", "/detail"].iter().find_map(|at| json.pointer(at)?.as_str());
    let text = said.map_or_else(|| String::from_utf8_lossy(body), Into::into);
    text.trim()
        .trim_end_matches('.')
        .chars()
        .take(QUOTED)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(headers.get(RETRY_AFTER)?.to_str().ok()?).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    };
    let seconds =
        number("retry-after-ms").map(|it| it / 1000.0).or(number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// Google sends no `Retry-After`, and names the wait among the details of its error.
fn retry_delay(body: &[u8]) -> Option<Duration> {
    let json: Json = serde_json::from_slice(body).ok()?;
    let delay = json["error"]["details"].as_array()?.iter().find_map(|it| it["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn google_names_its_wait_in_the_body() {
        let body = br#"{"error": {"details": [{"violations": []}, {"retryDelay": "41.5s"}]}}"#;
        assert_eq!(retry_delay(body), Some(Duration::from_millis(41_500)));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let read =
            |value| retry_after(&HeaderMap::from_iter([(RETRY_AFTER, HeaderValue::from_static(value))]));
        assert_eq!(read("1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(read("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert_eq!([read("soon"), read("-1"), read("inf")], [None; 3]);
    }
}
