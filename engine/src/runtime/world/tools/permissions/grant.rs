//! One thing that a run can be allowed, as `--allow` spells it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use reqwest::Url;
use serde::Deserialize;

use super::host::Host;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Grant {
    /// Starting programs, Python included.
    Exec,
    /// Reading and writing a file, or all that is in a folder.
    Path(PathBuf),
    /// Reaching a host that is not public.
    Host(Host),
    /// Handing out an environment variable.
    Env(String),
}

#[derive(Clone, Debug)]
pub struct Need {
    pub grant: Grant,
    /// A clause that names the node, such as "`build` runs `std.shell`".
    pub reason: String,
}

impl Grant {
    /// Reaching the host and port of `url`.
    pub fn host(url: &Url) -> Self {
        Self::Host(Host::of(url))
    }

    /// The flag that gives it, ready for a shell.
    pub fn flag(&self) -> String {
        let word = self.to_string();
        match word.split_once('=') {
            Some((kind, value)) => format!("--allow {kind}={}", shlex::try_quote(value).unwrap_or_default()),
            None => format!("--allow {word}"),
        }
    }
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=').filter(|(_, value)| !value.is_empty()) {
            None if text == "exec" => Ok(Self::Exec),
            Some(("path", path)) => Ok(Self::Path(match (path.strip_prefix("~/"), std::env::home_dir()) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => path.into(),
            })),
            Some(("host", host)) => host.parse().map(Self::Host),
            Some(("env", name)) => Ok(Self::Env(name.to_owned())),
            _ => Err(format!("`{text}` is not `exec`, `path=DIR`, `host=HOST` or `env=NAME`")),
        }
    }
}

impl TryFrom<String> for Grant {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exec => f.write_str("exec"),
            Self::Path(path) => write!(f, "path={}", path.display()),
            Self::Host(host) => write!(f, "host={host}"),
            Self::Env(name) => write!(f, "env={name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_prints_as_the_flag_that_gives_it() {
        for (text, flag) in [
            ("exec", "--allow exec"),
            ("path=my notes", "--allow path='my notes'"),
            ("host=Build.Internal:80", "--allow host=build.internal:80"),
            ("host=::1", "--allow host='[::1]'"),
            ("env=TOKEN", "--allow env=TOKEN"),
        ] {
            assert_eq!(text.parse::<Grant>().unwrap().flag(), flag);
        }
    }

    #[test]
    fn other_words_are_refused() {
        for text in
            ["", "all", "exec=1", "path", "path=", "host=http://a", "host=a/b", "host=a:b", "host=u@a"]
        {
            assert!(text.parse::<Grant>().is_err(), "{text}");
        }
    }
}
