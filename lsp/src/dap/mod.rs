//! The debug adapter. It only translates: sessions are the engine's `debug`.

mod adapter;
mod inspect;
mod requests;

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use crate::transport;
use adapter::Adapter;

/// Serves one editor on stdin and stdout, until it disconnects.
pub async fn serve(working_dir: PathBuf) {
    let (mut bodies, mut adapter, mut sent) = (transport::read_in_background(), Adapter::new(working_dir), 0);
    while let Some(body) = bodies.recv().await {
        // A response names its request's number, so there can be none to what is not JSON.
        let Ok(request) = serde_json::from_slice::<Json>(&body) else { continue };
        let response = response(&request, adapter.handle(&request).await);
        for mut message in [response].into_iter().chain(adapter.events.drain(..)) {
            sent += 1;
            message["seq"] = sent.into();
            transport::write(&message);
        }
        if request["command"] == "disconnect" {
            break;
        }
    }
}

fn response(request: &Json, reply: adapter::Reply) -> Json {
    let mut response = json!({
        "type": "response", "request_seq": request["seq"], "command": request["command"],
        "success": reply.is_ok(), "body": {},
    });
    match reply {
        Ok(body) => response["body"] = body,
        Err(why) => response["message"] = why.into(),
    }
    response
}
