//! The servers that this user has logged in to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Error, Result, bail};
use serde::{Deserialize, Serialize};
use starpath_engine::diagnostic::listing;
use starpath_engine::runtime::world::tools::TrustStore;
use tempfile::NamedTempFile;

/// The name that stands for the journal on this machine.
pub(crate) const LOCAL: &str = "local";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Environments {
    /// `None` is the local journal.
    pub(crate) default: Option<String>,
    pub(crate) environments: BTreeMap<String, Environment>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Environment {
    pub(crate) url: String,
    pub(crate) token: Option<String>,
}

impl Environments {
    pub(crate) fn read() -> Result<Self> {
        let Ok(path) = path() else { return Ok(Self::default()) };
        let read = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            text => text.and_then(|text| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)),
        };
        read.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Replaces the file in one step, with one that only its owner can read.
    pub(crate) fn save(&self) -> Result<()> {
        let path = path()?;
        let save = || -> io::Result<()> {
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            let draft = NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(&draft, self)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&path).map(drop)?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }

    /// `None` for the local journal.
    pub(crate) fn get(&self, name: &str) -> Result<Option<&Environment>> {
        let found = self.environments.get(name);
        if found.is_none() && name != LOCAL {
            let names = [LOCAL].into_iter().chain(self.environments.keys().map(String::as_str));
            bail!(
                "there is no environment `{name}`; use {}, or add it with `starpath login`",
                listing(names, "or")
            );
        }
        Ok(found)
    }

    pub(crate) fn token_for(&self, url: &str) -> Option<String> {
        self.environments.values().find(|it| it.url == url.trim_end_matches('/'))?.token.clone()
    }
}

fn path() -> Result<PathBuf> {
    Ok(TrustStore::of_user().map_err(Error::msg)?.folder().join("config.json"))
}
