//! A project's settings can grant things only once its user has vouched for them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Deserialize;

use super::{Grant, real_path};
use crate::graph::sha256_hex;
use crate::sources::{SETTINGS_FILE, Settings, Source, Sources};

#[derive(Clone, Debug, Default)]
pub struct Project {
    /// Where the search for the settings began: as a rule, the graph's folder.
    pub folder: PathBuf,
    pub settings: Settings,
    /// Whether the permissions, addresses and commands in the settings count.
    pub is_trusted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    allow: Vec<Grant>,
}

impl Project {
    /// The project that `folder` is in.
    pub fn find(sources: &dyn Sources, folder: &Path) -> Result<Self, String> {
        let settings = Settings::find(sources, folder)?;
        let is_trusted =
            settings.source.as_ref().is_some_and(|file| TrustStore::of_user().is_ok_and(|it| it.holds(file)));
        Ok(Self { folder: folder.to_owned(), settings, is_trusted })
    }

    /// Fails, saying how to trust the settings, unless they are trusted. `what` is the part that is wanted.
    pub fn require_trust(&self, what: &str) -> Result<(), String> {
        match &self.settings.source {
            Some(file) if !self.is_trusted => Err(format!(
                "{what} comes from {}, which is not trusted as it now reads; \
                 look it over and run `starpath trust`, or pass --trust",
                file.path.display()
            )),
            _ => Ok(()),
        }
    }

    /// What the settings would allow, trusted or not. Their paths start from their own folder.
    pub fn grants(&self) -> Result<Vec<Grant>, String> {
        let Section { mut allow } = self.settings.section("permissions")?;
        for grant in &mut allow {
            if let Grant::Path(path) = grant {
                *path = self.root().join(&path);
            }
        }
        Ok(allow)
    }

    /// Where the settings are.
    pub fn root(&self) -> &Path {
        self.settings.source.as_ref().map_or(&self.folder, |file| file.folder())
    }
}

/// The settings files that this user trusts: for each place, the hash of what was there.
pub struct TrustStore(PathBuf);

impl TrustStore {
    pub fn of_user() -> Result<Self, String> {
        let chosen = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let config = chosen.or_else(|| Some(env::home_dir()?.join(".config")));
        let config = config.ok_or("there is no home folder for your settings; set XDG_CONFIG_HOME")?;
        Ok(Self(config.join("starpath")))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn add(&self, file: &Source) -> io::Result<()> {
        let entry = self.entry(file);
        fs::create_dir_all(entry.parent().unwrap_or(&self.0))?;
        fs::write(entry, record(file))
    }

    pub fn remove(&self, file: &Source) -> io::Result<()> {
        fs::remove_file(self.entry(file))
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }

    fn holds(&self, file: &Source) -> bool {
        fs::read_to_string(self.entry(file)).is_ok_and(|recorded| recorded == record(file))
    }

    fn entry(&self, file: &Source) -> PathBuf {
        self.0.join("trusted").join(sha256_hex(place(file).as_os_str().as_encoded_bytes()))
    }
}

/// The file itself is not followed: a link to a trusted file would lend its trust to another project.
fn place(file: &Source) -> PathBuf {
    real_path(file.folder()).join(SETTINGS_FILE)
}

fn record(file: &Source) -> String {
    format!("{}  {}\n", sha256_hex(file.text.as_bytes()), place(file).display())
}
