//! What a run may do: the defaults, what its operator adds, and what its files take away.

mod grant;
mod guard;
mod host;
mod sandbox;
mod trust;

use std::path::{Component, Path, PathBuf};

pub use grant::Grant;
pub(super) use guard::{Access, Guard};
pub use trust::{Project, TrustStore};

/// Links that one path may lead through, as on Linux.
const LINKS: usize = 40;

/// The default has no working directory, and so allows no path.
#[derive(Clone, Debug, Default)]
pub(super) struct Permissions {
    working_dir: PathBuf,
    grants: Vec<Grant>,
}

impl Permissions {
    pub(super) fn new(working_dir: &Path, grants: impl IntoIterator<Item = Grant>) -> Self {
        let mut permissions = Self { working_dir: real_path(working_dir), grants: Vec::new() };
        grants.into_iter().for_each(|grant| permissions.allow(grant));
        permissions
    }

    pub(super) fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    pub(super) fn allow(&mut self, grant: Grant) {
        self.grants.push(self.resolved(grant));
    }

    /// The variables that may be handed out.
    pub(super) fn variables(&self) -> impl Iterator<Item = String> {
        self.grants
            .iter()
            .filter_map(|grant| if let Grant::Env(name) = grant { Some(name.clone()) } else { None })
    }

    /// Whether `wanted` is allowed. A host's name counts as public until DNS says otherwise.
    pub(super) fn covers(&self, wanted: &Grant) -> bool {
        let wanted = self.resolved(wanted.clone());
        let is_default = match &wanted {
            Grant::Path(path) => {
                self.working_dir.is_absolute()
                    && path.strip_prefix(&self.working_dir).is_ok_and(|inside| !is_hidden(inside))
            }
            Grant::Host(host) => !host.is_private(),
            Grant::Exec | Grant::Env(_) => false,
        };
        is_default || self.grants(&wanted)
    }

    pub(super) fn require(&self, wanted: &Grant) -> Result<(), String> {
        if self.covers(wanted) { Ok(()) } else { Err(self.refusal(wanted)) }
    }

    /// Whether the operator has allowed `wanted` in so many words.
    fn grants(&self, wanted: &Grant) -> bool {
        self.grants.iter().any(|given| match (given, wanted) {
            (Grant::Path(given), Grant::Path(wanted)) => wanted.starts_with(given),
            (Grant::Host(given), Grant::Host(wanted)) => given.covers(wanted),
            _ => given == wanted,
        })
    }

    fn refusal(&self, wanted: &Grant) -> String {
        let what = match wanted {
            Grant::Exec => "starting a program is not allowed".to_owned(),
            Grant::Path(path) if self.real(path).starts_with(&self.working_dir) => {
                format!("{} is a hidden path", path.display())
            }
            Grant::Path(path) => format!("{} leads out of the working directory", path.display()),
            Grant::Host(host) => format!("{host} is not a public host"),
            Grant::Env(name) => format!("the variable {name} may not be handed out"),
        };
        format!("{what}; to allow it, pass `{}`", self.plain(wanted).flag())
    }

    /// The grant as a person would give it: a path by where it leads, from the working directory.
    pub(super) fn plain(&self, grant: &Grant) -> Grant {
        match self.resolved(grant.clone()) {
            Grant::Path(path) => Grant::Path(path.strip_prefix(&self.working_dir).unwrap_or(&path).into()),
            other => other,
        }
    }

    fn resolved(&self, grant: Grant) -> Grant {
        if let Grant::Path(path) = grant { Grant::Path(self.real(&path)) } else { grant }
    }

    fn real(&self, path: &Path) -> PathBuf {
        real_path(&self.working_dir.join(path))
    }
}

fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Where an absolute path leads. Unlike `canonicalize`, this follows links to what does not exist yet.
fn real_path(path: &Path) -> PathBuf {
    fn walk(real: &mut PathBuf, path: &Path, links: &mut usize) {
        for component in path.components() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir => _ = real.pop(),
                other => real.push(other),
            }
            if let Ok(target) = real.read_link() {
                *links += 1;
                real.pop();
                if *links <= LINKS {
                    walk(real, &target, links);
                }
            }
        }
    }
    let (mut real, mut links) = (PathBuf::new(), 0);
    walk(&mut real, path, &mut links);
    real
}
