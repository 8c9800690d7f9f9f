//! The audit log: each run's events, and who did what to it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde_json::{Value as Json, json};
use starpath_engine::store::Run;

use super::access::Actor;
use crate::output::audit::unsigned;
use crate::output::log::{self, Log};
use crate::output::{self, style};

#[derive(Default)]
pub(crate) struct Audit {
    log: Option<Log>,
    is_broken: AtomicBool,
}

impl Audit {
    pub(crate) fn open(path: Option<PathBuf>) -> Result<Self> {
        Ok(Self { log: path.map(|path| Log::open(&unsigned(path))).transpose()?, ..Self::default() })
    }

    /// Whether the last line could not be written.
    pub(super) fn is_broken(&self) -> bool {
        self.is_broken.load(Ordering::Relaxed)
    }

    pub(super) fn event(&self, event: impl FnOnce() -> Json) {
        let Some(written) = self.log.as_ref().map(|log| log.append(&event())) else { return };
        let was_broken = self.is_broken.swap(written.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (written, was_broken) {
            output::note(format_args!("{} cannot write the audit log: {error}", style::bad("error:")));
        }
    }

    pub(super) fn deed(&self, kind: &str, Actor(actor): &Actor, run: &Run, mut fact: Json) {
        self.event(|| {
            (fact["kind"], fact["actor"], fact["graph_id"]) = (json!(kind), json!(actor), json!(run.graph));
            let fields = json!({"pack_id": "starpath.serve", "pack_version": "1.0", "fact": fact});
            log::envelope("bosun_audit", &run.run_id, run.steps, fields, json!({}))
        });
    }
}
