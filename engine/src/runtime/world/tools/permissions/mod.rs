//! What a run may do: the defaults, what its operator adds, and what its files take away.

mod grant;
mod guard;
mod host;
mod sandbox;
mod trust;

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use grant::{Grant, Need};
pub(super) use guard::{Access, Guard};
pub use trust::{Project, TrustStore};

/// Links that one path may lead through, as on Linux.
const LINKS: usize = 40;

/// The default has no working directory, and so allows no path.
#[derive(Clone, Debug, Default)]
pub(super) struct Permissions {
    working_dir: PathBuf,
    grants: Vec<Grant>,
    /// Puts a need that turns up during the run to the operator.
    pub(super) ask: Option<fn(&Need) -> bool>,
    /// What came of that, for all calls of the run.
    answers: Arc<Mutex<Vec<(Grant, bool)>>>,
}

impl Permissions {
    pub(super) fn new(working_dir: &Path, grants: impl IntoIterator<Item = Grant>) -> Self {
        let mut permissions = Self { working_dir: real_path(working_dir), ..Self::default() };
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
        if self.covers(wanted) { Ok(()) } else { self.ask_for(wanted) }
    }

    /// Asks at most once for the same thing, and fails naming the flag unless the answer is yes.
    fn ask_for(&self, wanted: &Grant) -> Result<(), String> {
        let need = Need { grant: self.plain(wanted), reason: self.objection(wanted) };
        let wanted = self.resolved(wanted.clone());
        if let Some(ask) = self.ask.filter(|_| self.answers().iter().all(|(asked, _)| *asked != wanted)) {
            let is_allowed = ask(&need);
            self.answers().push((wanted, is_allowed));
            if is_allowed {
                return Ok(());
            }
        }
        Err(format!("{}; to allow it, pass `{}`", need.reason, need.grant.flag()))
    }

    fn answers(&self) -> MutexGuard<'_, Vec<(Grant, bool)>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the operator has allowed `wanted` in so many words.
    fn grants(&self, wanted: &Grant) -> bool {
        let answers = self.answers();
        let allowed_later = answers.iter().filter_map(|(grant, is_allowed)| is_allowed.then_some(grant));
        self.grants.iter().chain(allowed_later).any(|given| match (given, wanted) {
            (Grant::Path(given), Grant::Path(wanted)) => wanted.starts_with(given),
            (Grant::Host(given), Grant::Host(wanted)) => given.covers(wanted),
            _ => given == wanted,
        })
    }

    fn objection(&self, wanted: &Grant) -> String {
        match wanted {
            Grant::Exec => "starting a program is not allowed".to_owned(),
            Grant::Path(path) if self.real(path).starts_with(&self.working_dir) => {
                format!("{} is a hidden path", path.display())
            }
            Grant::Path(path) => format!("{} leads out of the working directory", path.display()),
            Grant::Host(host) => format!("{host} is not a public host"),
            Grant::Env(name) => format!("the variable {name} may not be handed out"),
        }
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
