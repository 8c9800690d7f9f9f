//! Messages on stdin and stdout.
//!
//! tower-lsp's own loop ends at the first message that is not JSON, outlives `exit` while stdin is
//! open, and lets a panic or a few slow requests stop all others.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Write};
use std::panic::AssertUnwindSafe;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tower::Service;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::{ClientSocket, LspService};

use crate::server::Server;

/// Runs until `exit` or the end of the input, and tells whether `shutdown` came first.
pub(crate) async fn serve(mut service: LspService<Server>, socket: ClientSocket) -> bool {
    let (requests, mut responses) = socket.split();
    tokio::spawn(requests.for_each(async |request| write(&request)));
    let (mut bodies, mut is_shut_down) = (read_in_background(), false);
    while let Some(body) = bodies.recv().await {
        match parse(&body) {
            Ok(Message::Request(request)) if request.method() == "exit" => break,
            Ok(Message::Request(request)) => {
                is_shut_down |= request.method() == "shutdown";
                dispatch(&mut service, request);
            }
            Ok(Message::Response(response)) => _ = responses.send(response).await,
            Err(error) => write(&Response::from_error(Id::Null, error)),
        }
    }
    is_shut_down
}

/// Runs a handler up to its first wait at once, so that edits and snapshots keep the order of their messages.
fn dispatch(service: &mut LspService<Server>, request: Request) {
    let (id, handler) = (request.id().cloned(), AssertUnwindSafe(service.call(request)).catch_unwind());
    let mut handling = Box::pin(RESULT.scope(Cell::default(), async {
        match (handler.await, RESULT.with(Cell::take), id) {
            (_, Some(result), Some(id)) => write(&Reply { jsonrpc: "2.0", id, result }),
            (Ok(Ok(response)), ..) => response.iter().for_each(write),
            (_, _, id) => {
                id.into_iter().for_each(|id| write(&Response::from_error(id, Error::internal_error())))
            }
        }
    }));
    if handling.as_mut().now_or_never().is_none() {
        tokio::spawn(handling);
    }
}

tokio::task_local! {
    static RESULT: Cell<Option<Box<RawValue>>>;
}

/// Sends `result` in place of what the running handler returns.
///
/// tower-lsp would build a tree of JSON on the thread that applies edits, at thirty times the size.
pub(crate) fn reply_with(result: Box<RawValue>) {
    RESULT.with(|slot| slot.set(Some(result)));
}

pub(crate) fn notify<N: Notification>(params: N::Params) {
    write(&Notice { jsonrpc: "2.0", method: N::METHOD, params });
}

#[derive(Serialize)]
struct Reply {
    jsonrpc: &'static str,
    id: Id,
    result: Box<RawValue>,
}

#[derive(Serialize)]
struct Notice<P> {
    jsonrpc: &'static str,
    method: &'static str,
    params: P,
}

enum Message {
    Request(Request),
    Response(Response),
}

fn parse(body: &[u8]) -> Result<Message, Error> {
    let mut json: Json =
        serde_json::from_str(&String::from_utf8_lossy(body)).map_err(|_| Error::parse_error())?;
    // Some editors give `shutdown` parameters, which tower-lsp refuses.
    if let Some(message) =
        json.as_object_mut().filter(|it| it.get("method").is_some_and(|it| it == "shutdown"))
    {
        message.remove("params");
    }
    let message = match json.get("method") {
        Some(_) => serde_json::from_value(json).map(Message::Request),
        None => serde_json::from_value(json).map(Message::Response),
    };
    message.map_err(|_| Error::invalid_request())
}

/// Input is always taken, so an editor that writes before it reads cannot lock both sides.
pub(crate) fn read_in_background() -> mpsc::UnboundedReceiver<Vec<u8>> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| read(&mut input)).try_for_each(|body| sender.send(body))
    });
    receiver
}

fn read(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    for line in input.split(b'\n') {
        match String::from_utf8_lossy(&line.ok()?).split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok()
            }
            None if length.is_some() => break,
            _ => {}
        }
    }
    let mut body = Vec::new();
    input.take(length?).read_to_end(&mut body).ok()?;
    Some(body)
}

pub(crate) fn write(message: &impl Serialize) {
    let body = serde_json::to_vec(message).expect("a message is JSON");
    let frame = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat();
    let mut output = io::stdout().lock();
    // An editor that has gone closes stdin too, which ends the server.
    _ = output.write_all(&frame).and_then(|()| output.flush());
}
