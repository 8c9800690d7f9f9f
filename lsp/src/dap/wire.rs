//! JSON messages, each after a `Content-Length` header.

use std::io;

use serde_json::Value as Json;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The next message, or `None` when the client has gone.
pub(super) async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Json>> {
    let mut length = None;
    loop {
        let mut header = String::new();
        if input.read_line(&mut header).await? == 0 {
            return Ok(None);
        }
        match header.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None => break,
        }
    }
    let length = length.ok_or_else(|| io::Error::other("a message has no `Content-Length` header"))?;
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).await?;
    serde_json::from_slice(&body)
        .map(Some)
        .map_err(|why| io::Error::other(format!("a message is not JSON: {why}")))
}

pub(super) async fn write(output: &mut (impl AsyncWrite + Unpin), message: &Json) -> io::Result<()> {
    let body = message.to_string();
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
    output.flush().await
}
