//! The audit log of `pack` and `model`: JSON lines with the fields of Stargraph's `bosun_audit` event.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};
use starpath_engine::platform;

pub(crate) struct AuditLog(File);

impl AuditLog {
    /// Opens `named`, or else the log beside `subject`. Done before the change, so that none goes unlogged.
    pub(crate) fn open(named: Option<PathBuf>, subject: &Path) -> Result<Self> {
        let path = unsigned(named.unwrap_or_else(|| subject.with_added_extension("audit.jsonl")));
        platform::open_private(&path).map(Self).with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn append(mut self, command: &str, fact: Json) -> Result<()> {
        let now = jiff::Timestamp::now();
        let provenance = json!({
            "origin": "system", "source": format!("starpath.cli.{command}"), "run_id": "", "step": 0,
            "confidence": 1.0, "timestamp": now,
        });
        let event = json!({
            "type": "bosun_audit", "run_id": "", "step": 0, "branch_id": null, "ts": now, "payload": {},
            "pack_id": "starpath.cli", "pack_version": "1.0", "fact": fact, "provenance": provenance,
        });
        let written = self.0.write_all(format!("{event}\n").as_bytes());
        written.context("the change is made, but the audit log cannot be written")
    }
}

/// `path`, or a file beside it if Stargraph has signed that one.
pub(crate) fn unsigned(path: PathBuf) -> PathBuf {
    if !is_signed(&path) {
        return path;
    }
    let beside = path.with_extension("unsigned.jsonl");
    super::warn(format_args!(
        "an unsigned line would break the chain that Stargraph signed in {}; writing to {}",
        path.display(),
        beside.display()
    ));
    beside
}

fn is_signed(log: &Path) -> bool {
    let first = log.is_file().then(|| BufReader::new(File::open(log).ok()?).lines().next()?.ok()).flatten();
    first
        .and_then(|line| serde_json::from_str::<Json>(&line).ok())
        .is_some_and(|it| it.get("prev_sha256").is_some())
}
