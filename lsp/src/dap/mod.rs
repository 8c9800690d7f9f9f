//! The debug adapter: the Debug Adapter Protocol over the engine's [`debug`](starpath_engine::debug) sessions.

mod adapter;
mod inspect;
mod requests;
mod wire;

use std::io;
use std::path::PathBuf;

use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};

use adapter::Adapter;

/// Serves one client until it disconnects. Relative paths are taken from `working_dir`, unless it names a `cwd`.
pub async fn serve(
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
    working_dir: PathBuf,
) -> io::Result<()> {
    let (mut input, mut adapter, mut sent) = (BufReader::new(input), Adapter::new(working_dir), 0);
    while let Some(request) = wire::read(&mut input).await? {
        let mut response =
            json!({"type": "response", "request_seq": request["seq"], "command": request["command"]});
        match adapter.handle(&request).await {
            Ok(body) => (response["success"], response["body"]) = (true.into(), body),
            Err(why) => {
                (response["success"], response["message"], response["body"]) =
                    (false.into(), why.into(), json!({}))
            }
        }
        for mut message in [response].into_iter().chain(adapter.events.drain(..)) {
            sent += 1;
            message["seq"] = sent.into();
            wire::write(&mut output, &message).await?;
        }
        if request["command"] == "disconnect" {
            break;
        }
    }
    Ok(())
}
