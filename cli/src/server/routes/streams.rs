//! Events, over a WebSocket or as server-sent events.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use serde::Deserialize;
use starpath_engine::machine::Status;

use super::extract::{Id, Query};
use super::{Refusal, Result, Server, State};
use crate::follow::tail::{Entry, Firehose, Position, Tail};

/// How often the journal is read for commits that ring no bell, such as those of other processes.
const POLL: Duration = Duration::from_millis(100);
const IDLE_POLL: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub(super) struct Options {
    last_event_id: Option<String>,
    #[serde(default)]
    detail: bool,
}

/// What is sent to one reader of one run.
struct Subscription {
    server: Arc<Server>,
    run_id: String,
    tail: Tail,
    bell: tokio::sync::watch::Receiver<()>,
}

pub(super) async fn of_run(
    server: State,
    Id(id): Id,
    Query(options): Query<Options>,
    headers: HeaderMap,
    socket: std::result::Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response> {
    // A browser that reconnects keeps its address, and sends the newer id in the header.
    let last = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let opened =
        Subscription::open(&server, id.clone(), last.or(options.last_event_id), options.detail).await;
    match (socket, opened) {
        (Ok(socket), opened) => Ok(socket.on_upgrade(|socket| send(socket, opened))),
        (Err(_), Err(refusal)) => Err(refusal),
        // This is what tells a browser not to reconnect.
        (Err(_), Ok(None)) => Ok(StatusCode::NO_CONTENT.into_response()),
        (Err(_), Ok(Some(entries))) => {
            Ok(server_sent(entries.map(move |entry| data(&entry).id(entry.position.id(&id)))))
        }
    }
}

pub(super) async fn of_all(server: State) -> Result<Response> {
    let firehose = server.blocking(|server| Ok(Firehose::open(&server.reader)?)).await?;
    let batches = stream::unfold((server.0, firehose), async |(server, mut firehose)| {
        tokio::time::sleep(POLL).await;
        let read = |server: &Server| {
            Ok((firehose.next(&server.reader, |id, seen| server.feeds.after(id, seen))?, firehose))
        };
        let (entries, firehose) = server.blocking(read).await.ok()?;
        Some((stream::iter(entries), (server, firehose)))
    });
    Ok(server_sent(batches.flatten().map(|entry| data(&entry))))
}

impl Subscription {
    /// The run's events after `last`, until it is over. `None` if it is, and there are no more.
    async fn open(
        server: &Arc<Server>,
        run_id: String,
        last: Option<String>,
        is_detailed: bool,
    ) -> Result<Option<impl Stream<Item = Entry> + use<>>> {
        let unfit = || Refusal::unfit("the last event's id must be RUN_ID:STEP:SEQ, and of this run");
        let seen = last.map(|id| Position::parse(&id, &run_id).ok_or_else(unfit)).transpose()?;
        let (server, bell) = (server.clone(), server.feeds.listen(&run_id));
        let mut subscription = Self { server, run_id, tail: Tail { seen, is_detailed }, bell };
        let (first, status) = subscription.read().await?;
        if first.is_empty() && status.is_none() {
            return Ok(None);
        }
        let rest = stream::unfold(subscription, async |mut it| Some((stream::iter(it.next().await?), it)));
        Ok(Some(stream::iter(first).chain(rest.flatten())))
    }

    async fn next(&mut self) -> Option<Vec<Entry>> {
        loop {
            let (entries, status) = self.read().await.ok()?;
            if !entries.is_empty() {
                return Some(entries);
            }
            let pause = if status? == Status::Running { POLL } else { IDLE_POLL };
            _ = tokio::time::timeout(pause, self.bell.changed()).await;
        }
    }

    /// The events that are there now, and the run's status unless it is over.
    async fn read(&mut self) -> Result<(Vec<Entry>, Option<Status>)> {
        let (id, mut tail) = (self.run_id.clone(), self.tail);
        let read = move |server: &Server| {
            let run = server.run(&id)?;
            let entries = tail.next(&server.reader, &run, server.feeds.after(&id, tail.seen))?;
            Ok((tail, (entries, (!run.is_over()).then_some(run.status))))
        };
        let (tail, found) = self.server.blocking(read).await?;
        self.tail = tail;
        Ok(found)
    }
}

/// As Stargraph does, it refuses by closing the socket, since a browser cannot see why a handshake fails.
async fn send(mut socket: WebSocket, opened: Result<Option<impl Stream<Item = Entry>>>) {
    let (code, reason) = match &opened {
        Ok(_) => (close_code::NORMAL, "the run is over"),
        Err(refusal) if refusal.status == StatusCode::NOT_FOUND => {
            (close_code::POLICY, "there is no such run")
        }
        Err(refusal) if refusal.status.is_client_error() => {
            (close_code::POLICY, "`last_event_id` does not fit")
        }
        Err(_) => (close_code::ERROR, "the journal cannot be read"),
    };
    let mut entries = pin!(stream::iter(opened.ok().flatten()).flatten());
    loop {
        let is_open = tokio::select! {
            entry = entries.next() => match entry {
                Some(entry) => socket.send(Message::text(&*entry.json)).await.is_ok(),
                None => break,
            },
            message = socket.recv() => matches!(message, Some(Ok(_))),
        };
        if !is_open {
            return;
        }
    }
    _ = socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await;
}

fn data(entry: &Entry) -> sse::Event {
    sse::Event::default().data(&*entry.json)
}

fn server_sent(events: impl Stream<Item = sse::Event> + Send + 'static) -> Response {
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response()
}
