//! Messages as the language server and the debug adapter frame them.

use std::io::{BufRead, Read, Write};
use std::process::Child;

use serde_json::Value as Json;

pub(crate) fn read(output: &mut impl BufRead) -> Option<Json> {
    let header = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).last()?;
    serde_json::from_reader(output.take(header.strip_prefix("Content-Length: ")?.parse().ok()?)).ok()
}

pub(crate) fn write(server: &Child, body: &str) {
    write!(server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
}
