//! The tools that a project's graphs can name: the built-in ones, and those of its MCP servers.
//!
//! Looking at a graph starts no server, so the latter are known from a listing that `starpath tools` saves.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use serde::de::IgnoredAny;

use super::{Definition, Family, Tool, find_tool, tools};
use crate::sources::{Settings, Sources};

/// A JSON list of [`Definition`]s, beside the settings.
pub const LISTING_FILE: &str = "starpath.tools.json";

#[derive(Clone, Debug, Default)]
pub struct Toolbox {
    listed: Vec<Tool>,
    /// The servers of which no tool is listed.
    unlisted: Vec<String>,
}

impl Toolbox {
    pub fn read(sources: &dyn Sources, settings: &Settings) -> Result<Self, String> {
        let servers: BTreeMap<String, IgnoredAny> = settings.section("mcp")?;
        let Some(file) = settings.source.as_ref().filter(|_| !servers.is_empty()) else {
            return Ok(Self::default());
        };
        let path = file.path.with_file_name(LISTING_FILE);
        let unreadable =
            |why: String| format!("cannot read {}: {why}; `starpath tools` writes it anew", path.display());
        let definitions: Vec<Definition> = match sources.read(&path) {
            Ok(text) => serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|it| unreadable(it.to_string()))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(unreadable(error.to_string())),
        };
        let current = definitions.iter().filter(|it| servers.contains_key(server_of(&it.name)));
        let listed: Vec<Tool> = current.map(Tool::from).collect();
        let unlisted =
            servers.into_keys().filter(|server| listed.iter().all(|it| server_of(&it.name) != server));
        Ok(Self { unlisted: unlisted.collect(), listed })
    }

    pub fn all(&self, family: Family) -> impl Iterator<Item = &Tool> + Clone {
        tools(family).iter().chain(&self.listed)
    }

    /// The tool with this name, which may end in `@1`.
    pub fn find(&self, family: Family, name: &str) -> Option<&Tool> {
        find_tool(family, name).or_else(|| self.listed.iter().find(|tool| tool.answers_to(name)))
    }

    /// Whether `name` is on a server of which nothing is known, so that nothing can be said against it.
    pub fn is_unlisted(&self, name: &str) -> bool {
        self.unlisted.iter().any(|server| server == server_of(name))
    }
}

fn server_of(tool: &str) -> &str {
    tool.split_once('.').map_or("", |(server, _)| server)
}
