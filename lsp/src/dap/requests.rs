//! The arguments of requests, as far as the adapter reads them.

use std::path::PathBuf;

use serde::Deserialize;
use starpath_engine::debug;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Initialize {
    pub(super) lines_start_at1: Option<bool>,
    pub(super) columns_start_at1: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Launch {
    #[serde(flatten)]
    pub(super) subject: debug::Launch,
    pub(super) cwd: Option<PathBuf>,
    #[serde(flatten)]
    pub(super) manner: Manner,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Manner {
    /// Unless it is said, only a run that passes no breakpoint stops there.
    pub(super) stop_on_entry: Option<bool>,
    pub(super) no_debug: bool,
}

#[derive(Deserialize)]
pub(super) struct SetBreakpoints {
    pub(super) source: Source,
    #[serde(default)]
    pub(super) breakpoints: Vec<Line>,
}

#[derive(Deserialize)]
pub(super) struct Line {
    pub(super) line: usize,
}

#[derive(Deserialize)]
pub(super) struct SetFunctionBreakpoints {
    pub(super) breakpoints: Vec<Named>,
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub(super) name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Source {
    pub(super) path: Option<PathBuf>,
    /// Not 0 for a text that only the adapter has.
    #[serde(default)]
    pub(super) source_reference: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Scopes {
    pub(super) frame_id: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Variables {
    pub(super) variables_reference: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Evaluate {
    pub(super) expression: String,
    pub(super) frame_id: Option<usize>,
}
