//! The checks that one call passes before it touches anything.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use reqwest::Url;

use super::sandbox::Sandbox;
use super::{Grant, Permissions, TrustStore};
use crate::runtime::world::Call;
use crate::sources::SETTINGS_FILE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The run's permissions, narrowed by the sandbox of each graph that the call is inside.
#[derive(Clone)]
pub(crate) struct Guard {
    permissions: Permissions,
    sandboxes: Vec<Sandbox>,
    journal: PathBuf,
}

impl Permissions {
    pub(crate) fn guard(&self, call: Call) -> Guard {
        let sandboxes = call.site.lineage().filter_map(|site| site.graph.options.sandbox.as_ref());
        Guard {
            permissions: self.clone(),
            sandboxes: sandboxes.map(Sandbox::read).collect(),
            journal: call.store.to_owned(),
        }
    }

    /// Those of the addresses behind `url` that may be reached. If none of them is public, the name needs a grant.
    pub(crate) fn reachable(&self, url: &Url, found: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, String> {
        let host = Grant::host(url);
        let is_allowed =
            |address: &SocketAddr| self.grants(&host) || self.covers(&Grant::Host((*address).into()));
        let allowed: Vec<_> = found.iter().copied().filter(is_allowed).collect();
        if allowed.is_empty() && !found.is_empty() {
            self.ask_for(&host).map(|()| found)
        } else {
            Ok(allowed)
        }
    }
}

impl Guard {
    pub(crate) fn permissions(&self) -> &Permissions {
        &self.permissions
    }

    pub(crate) fn allowing(mut self, grant: Grant) -> Self {
        self.permissions.allow(grant);
        self
    }

    /// The same checks, but the operator is not asked for what fails them.
    pub(crate) fn unasking(&self) -> Self {
        let mut guard = self.clone();
        guard.permissions.ask = None;
        guard
    }

    /// Where `path` leads, if it may be used in this way.
    pub(crate) fn path(&self, path: impl AsRef<Path>, access: Access) -> Result<PathBuf, String> {
        let (path, real) = (path.as_ref(), self.permissions.real(path.as_ref()));
        self.sandboxes.iter().try_for_each(|sandbox| sandbox.path(&self.permissions, &real, access))?;
        if access == Access::Write && (is_settings(path) || self.is_starpaths_own(&real)) {
            return Err(format!("{} belongs to starpath, and no tool may write it", path.display()));
        }
        self.permissions.require(&Grant::Path(path.into())).map(|()| real)
    }

    pub(crate) fn file_size(&self, bytes: u64) -> Result<(), String> {
        self.sandboxes.iter().try_for_each(|sandbox| sandbox.file_size(bytes))
    }

    /// What can be said of `url` before DNS is asked.
    pub(crate) fn url(&self, url: &Url) -> Result<(), String> {
        self.sandboxes.iter().try_for_each(|sandbox| sandbox.url(url))
    }

    /// `expand` gives a word of the command with its values filled in.
    pub(crate) fn command(
        &self,
        line: &str,
        folder: &Path,
        expand: impl Fn(&str) -> String,
    ) -> Result<(), String> {
        self.permissions.require(&Grant::Exec)?;
        self.sandboxes
            .iter()
            .try_for_each(|sandbox| sandbox.command(&self.permissions, line, folder, &expand))
    }

    pub(crate) fn python(&self) -> Result<(), String> {
        self.command("python", self.permissions.working_dir(), str::to_owned)
    }

    fn is_starpaths_own(&self, real: &Path) -> bool {
        let journal = self.permissions.real(&self.journal);
        let beside = real.as_os_str().as_encoded_bytes().strip_prefix(journal.as_os_str().as_encoded_bytes());
        is_settings(real)
            || matches!(beside, Some(b"" | b"-wal" | b"-shm" | b"-journal"))
            || TrustStore::of_user()
                .is_ok_and(|store| real.starts_with(self.permissions.real(store.folder())))
    }
}

fn is_settings(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SETTINGS_FILE))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn a_name_is_judged_by_the_addresses_behind_it() {
        let url = Url::parse("http://wiki.example/").unwrap();
        let (public, private) = ("1.1.1.1:80".parse().unwrap(), "10.0.0.5:80".parse().unwrap());
        let with =
            |grants: &[&str]| Permissions::new(Path::new("/"), grants.iter().map(|it| it.parse().unwrap()));
        assert_eq!(with(&[]).reachable(&url, vec![private, public]), Ok(vec![public]));
        assert_eq!(
            with(&[]).reachable(&url, vec![private]).unwrap_err(),
            "wiki.example:80 is not a public host; to allow it, pass `--allow host=wiki.example:80`"
        );
        for grant in ["host=wiki.example", "host=10.0.0.5"] {
            assert_eq!(with(&[grant]).reachable(&url, vec![private]), Ok(vec![private]));
        }
    }

    #[test]
    fn the_operator_is_asked_once_and_a_yes_holds_for_the_run() {
        static ASKED: AtomicUsize = AtomicUsize::new(0);
        let mut permissions = Permissions::new(Path::new("/project"), []);
        permissions.ask = Some(|need| {
            ASKED.fetch_add(1, Ordering::Relaxed);
            need.grant.to_string() == "path=/data"
        });
        let allowed = ["../data", "/data/a.txt", ".env", ".env"]
            .map(|path| permissions.clone().require(&Grant::Path(path.into())).is_ok());
        assert_eq!((allowed, ASKED.load(Ordering::Relaxed)), ([true, true, false, false], 2));
    }
}
