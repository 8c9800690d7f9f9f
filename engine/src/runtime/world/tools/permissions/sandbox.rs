//! The limits that a workflow sets on its own tools.

use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::Deserialize;

use super::{Access, Permissions};
use crate::value::Value;

/// Programs that run whatever they are given, which makes a list of commands meaningless.
const INTERPRETERS: [&str; 14] = [
    "sh", "bash", "dash", "zsh", "ksh", "fish", "env", "xargs", "python", "node", "perl", "ruby", "php",
    "lua",
];

/// A list that is written always holds. With `enabled`, no list of commands or paths means none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Sandbox {
    enabled: bool,
    allowed_commands: Option<Vec<String>>,
    danger_opt_in: Vec<String>,
    allowed_paths: Option<Vec<PathBuf>>,
    readable_paths: Option<Vec<PathBuf>>,
    writable_paths: Option<Vec<PathBuf>>,
    max_write_bytes: Option<u64>,
    allow_network: Option<bool>,
    allowed_domains: Vec<String>,
    allowed_schemes: Vec<String>,
}

impl Sandbox {
    /// A sandbox that cannot be read allows nothing.
    pub(super) fn read(written: &Value) -> Self {
        let closed = |_| Self { enabled: true, allow_network: Some(false), ..Self::default() };
        written.deserialize_into().unwrap_or_else(closed)
    }

    pub(super) fn path(&self, permissions: &Permissions, real: &Path, access: Access) -> Result<(), String> {
        let (own, key) = match access {
            Access::Read => (&self.readable_paths, "readable_paths"),
            Access::Write => (&self.writable_paths, "writable_paths"),
        };
        let is_limited = self.enabled || self.path_lists().iter().any(|list| list.is_some());
        let mut folders = [&self.allowed_paths, own].into_iter().flatten().flatten();
        refuse_if(is_limited && !folders.any(|folder| real.starts_with(permissions.real(folder))), || {
            format!("{} is not in `allowed_paths` or `{key}`", real.display())
        })
    }

    pub(super) fn file_size(&self, bytes: u64) -> Result<(), String> {
        refuse_if(self.max_write_bytes.is_some_and(|most| bytes > most), || {
            format!("{bytes} bytes are more than `max_write_bytes`")
        })
    }

    pub(super) fn url(&self, url: &Url) -> Result<(), String> {
        refuse_if(self.allow_network == Some(false), || "`allow_network` is false".to_owned())?;
        let lists = [
            (&self.allowed_schemes, url.scheme(), "allowed_schemes"),
            (&self.allowed_domains, url.host_str().unwrap_or_default(), "allowed_domains"),
        ];
        lists.into_iter().try_for_each(|(list, word, key)| {
            let is_listed = list.is_empty() || list.iter().any(|listed| listed.eq_ignore_ascii_case(word));
            refuse_if(!is_listed, || format!("`{word}` is not in `{key}`"))
        })
    }

    pub(super) fn command(
        &self,
        permissions: &Permissions,
        line: &str,
        folder: &Path,
        expand: impl Fn(&str) -> String,
    ) -> Result<(), String> {
        if !self.enabled && self.allowed_commands.is_none() {
            return Ok(());
        }
        let is_compound =
            line.trim_end().contains(['|', ';', '&', '`', '<', '>', '\n', '\r']) || line.contains("$(");
        let words = shlex::split(line).filter(|_| !is_compound).unwrap_or_default();
        let mut words = words.iter().map(|word| expand(word));
        let program =
            words.next().ok_or_else(|| refusal("a command must be one program and its arguments"))?;
        self.program(&program)?;
        let folders: Vec<_> =
            self.path_lists().into_iter().flatten().flatten().map(|it| permissions.real(it)).collect();
        let climbs = |word: &str| word.starts_with(['/', '~']) || word.split('/').any(|part| part == "..");
        let moved = (folder != permissions.working_dir()).then(|| folder.display().to_string());
        let mut paths = words.filter(|word| climbs(word)).chain(moved).filter(|_| !folders.is_empty());
        paths.try_for_each(|word| {
            let real = permissions.real(&folder.join(&word));
            refuse_if(word.starts_with('~') || !folders.iter().any(|folder| real.starts_with(folder)), || {
                format!("{word} is not in `allowed_paths`")
            })
        })
    }

    fn program(&self, program: &str) -> Result<(), String> {
        // Another folder could hold anything under an allowed name.
        let name = ["/bin/", "/usr/bin/"].iter().find_map(|bin| program.strip_prefix(bin)).unwrap_or(program);
        let is_in = |list: &[String]| list.iter().any(|listed| listed == name || listed == program);
        refuse_if(!is_in(self.allowed_commands.as_deref().unwrap_or_default()), || {
            format!("`{program}` is not in `allowed_commands`")
        })?;
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        refuse_if(INTERPRETERS.contains(&unversioned) && !is_in(&self.danger_opt_in), || {
            format!("`{program}` can run anything, so it must be in `danger_opt_in` too")
        })
    }

    fn path_lists(&self) -> [&Option<Vec<PathBuf>>; 3] {
        [&self.allowed_paths, &self.readable_paths, &self.writable_paths]
    }
}

fn refuse_if(is_refused: bool, why: impl FnOnce() -> String) -> Result<(), String> {
    if is_refused { Err(refusal(&why())) } else { Ok(()) }
}

fn refusal(why: &str) -> String {
    format!("the workflow's sandbox refuses this: {why}")
}
