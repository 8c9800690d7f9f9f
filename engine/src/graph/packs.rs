//! The governance packs that a graph mounts.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::diagnostic::{Diagnostic, Name};
use crate::rules::Ruleset;
use crate::sources::Source;
use crate::value::{Str, Value};

#[derive(Debug, Default)]
pub struct Packs {
    pub mounts: Vec<Mount>,
    /// Those of all mounts, which share their facts and templates.
    pub rules: Ruleset,
}

#[derive(Debug)]
pub struct Mount {
    pub id: Name,
    /// The version that was found.
    pub version: Option<Str>,
    /// What a run may spend: a mapping with `tokens`, `cost_usd` or both.
    pub budget: Value,
    /// The manifest and the rules, if they were read, each with what is wrong in it.
    pub files: Vec<(Arc<Source>, Vec<Diagnostic>)>,
    pub fault: Option<Str>,
}

impl Packs {
    pub fn is_empty(&self) -> bool {
        self.mounts.is_empty()
    }

    /// Why no run can start, if a mount could not be loaded.
    pub fn fault(&self) -> Option<&Str> {
        self.mounts.iter().find_map(|mount| mount.fault.as_ref())
    }

    /// Their part in `graph_hash`.
    pub(super) fn canonical(&self) -> Json {
        let mounts = self.mounts.iter().map(|it| json!([it.id.text, it.version, it.budget]));
        mounts.chain((!self.is_empty()).then(|| json!(self.rules.to_string()))).collect()
    }
}
