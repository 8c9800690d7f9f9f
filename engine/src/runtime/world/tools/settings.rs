//! The `[tools]` section of `starpath.toml`.

use std::path::PathBuf;

use serde::Deserialize;

use super::Project;
use super::search::SearchService;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ToolSettings {
    pub(super) python: Option<PathBuf>,
    pub(super) web_search: Option<SearchService>,
}

impl Project {
    pub(super) fn tool_settings(&self) -> Result<ToolSettings, String> {
        self.settings.section("tools")
    }

    /// A bare name is left to `PATH`; any other path starts from the settings' folder.
    pub(super) fn program(&self, named: PathBuf) -> PathBuf {
        if named.components().count() > 1 { self.root().join(named) } else { named }
    }
}
