//! Messages on stdin and stdout.
//!
//! tower-lsp's own loop ends at the first message that is not JSON, outlives `exit` while stdin is
//! open, and lets a panic or a few slow requests stop all others.

use std::io::{self, BufRead, Read, Write};
use std::panic::AssertUnwindSafe;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value as Json;
use tokio::sync::mpsc;
use tower::Service;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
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
    let id = request.id().cloned();
    let mut handling = Box::pin(AssertUnwindSafe(service.call(request)).catch_unwind().map(|outcome| {
        let failure = || id.map(|id| Response::from_error(id, Error::internal_error()));
        outcome.ok().and_then(Result::ok).unwrap_or_else(failure).iter().for_each(write);
    }));
    if handling.as_mut().now_or_never().is_none() {
        tokio::spawn(handling);
    }
}

enum Message {
    Request(Request),
    Response(Response),
}

fn parse(body: &[u8]) -> Result<Message, Error> {
    let mut json: Json = serde_json::from_slice(body).map_err(|_| Error::parse_error())?;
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
