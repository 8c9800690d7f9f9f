//! `starpath.toml`. Each part of the engine reads its own section.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::{Source, Sources};
use crate::diagnostic::{closest, listing};

pub const SETTINGS_FILE: &str = "starpath.toml";

const SECTIONS: [&str; 6] = ["check", "providers", "prices", "permissions", "tools", "mcp"];

/// A project's settings. Everything works without the file.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub source: Option<Arc<Source>>,
    table: toml::Table,
}

impl Settings {
    /// Reads the nearest file in `folder` or above it.
    pub fn find(sources: &dyn Sources, folder: &Path) -> Result<Self, String> {
        for path in folder.ancestors().map(|parent| parent.join(SETTINGS_FILE)) {
            match sources.read(&path) {
                Ok(text) => return Self::parse(Source::new(path, text)),
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => return Err(format!("cannot read {}: {error}", path.display())),
            }
        }
        Ok(Self::default())
    }

    pub fn parse(source: Arc<Source>) -> Result<Self, String> {
        let path = source.path.display();
        let table: toml::Table = source.text.parse().map_err(|error| format!("{path}: {error}"))?;
        if let Some(unknown) = table.keys().find(|key| !SECTIONS.contains(&key.as_str())) {
            let help = closest(unknown, SECTIONS).map_or_else(
                || format!("expected {}", listing(SECTIONS, "or")),
                |near| format!("did you mean `{near}`?"),
            );
            return Err(format!("{path}: unknown section `{unknown}`; {help}"));
        }
        Ok(Self { source: Some(source), table })
    }

    /// One top-level section, or its default if the file has none.
    pub fn section<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, String> {
        let (Some(source), Some(section)) = (&self.source, self.table.get(name)) else {
            return Ok(T::default());
        };
        section
            .clone()
            .try_into()
            .map_err(|error| format!("{}: in [{name}]: {}", source.path.display(), error.to_string().trim()))
    }
}
