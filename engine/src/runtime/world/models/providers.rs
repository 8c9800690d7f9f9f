//! Where each provider is and how it is spoken to: built in, from the environment, or from `starpath.toml`.

use std::collections::BTreeMap;

use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::protocol::Wire;
use super::target::{DEFAULT_MODEL, Key, LOCAL, MOCK, Server, Target, canonical};
use crate::diagnostic::listing;
use crate::runtime::world::tools::{Grant, Project};
use crate::value::Str;

struct BuiltIn {
    name: &'static str,
    wire: Wire,
    url: Option<&'static str>,
    url_variables: &'static [&'static str],
    key_variables: &'static [&'static str],
}

#[rustfmt::skip]
const BUILT_IN: [BuiltIn; 5] = [
    BuiltIn { name: "openai", wire: Wire::OpenAi, url: Some("https://api.openai.com"),
        url_variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"], key_variables: &["OPENAI_API_KEY"] },
    BuiltIn { name: "anthropic", wire: Wire::Anthropic, url: Some("https://api.anthropic.com"),
        url_variables: &["ANTHROPIC_BASE_URL"], key_variables: &["ANTHROPIC_API_KEY"] },
    BuiltIn { name: "google", wire: Wire::Gemini, url: Some("https://generativelanguage.googleapis.com"),
        url_variables: &["GOOGLE_BASE_URL", "GEMINI_BASE_URL"], key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"] },
    BuiltIn { name: "ollama", wire: Wire::Ollama, url: Some("http://localhost:11434"),
        url_variables: &["OLLAMA_BASE_URL", "OLLAMA_HOST"], key_variables: &[] },
    BuiltIn { name: LOCAL, wire: Wire::OpenAi, url: None, url_variables: &[], key_variables: &[] },
];

/// A `[providers.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    protocol: Option<Wire>,
    base_url: Option<String>,
    api_key_env: Option<String>,
    /// For nodes that name none.
    model: Option<Str>,
}

#[derive(Default)]
pub struct Providers {
    entries: BTreeMap<String, Entry>,
    project: Project,
}

/// All that a call needs to know.
pub(super) struct Endpoint {
    pub(super) provider: Str,
    pub(super) model: Str,
    pub(super) wire: Wire,
    pub(super) url: Url,
    pub(super) key: Option<String>,
    /// Where the key comes from, or would.
    pub(super) key_source: String,
    /// What must be allowed, because a graph chose the address.
    pub(super) grants: Vec<Grant>,
}

/// What `info` tells of a provider.
#[derive(Serialize)]
pub struct Readiness {
    pub name: String,
    pub configured: bool,
    /// Its address, or what it lacks.
    pub detail: String,
}

impl Providers {
    pub fn of(project: &Project) -> Result<Self, String> {
        Ok(Self { entries: project.settings.section("providers")?, project: project.clone() })
    }

    pub fn readiness(&self) -> Vec<Readiness> {
        let readiness = |name: &str| {
            let found = self.locate(name, None, None).map(|endpoint| endpoint.address());
            Readiness {
                name: name.into(),
                configured: found.is_ok(),
                detail: found.unwrap_or_else(|why| why),
            }
        };
        self.names()
            .filter(|name| *name != LOCAL || self.entries.contains_key(LOCAL))
            .map(readiness)
            .collect()
    }

    /// Those that the settings name.
    pub(super) fn key_variables(&self) -> impl Iterator<Item = String> {
        self.entries.values().filter_map(|entry| entry.api_key_env.clone())
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        name == MOCK || self.names().any(|known| known == canonical(name))
    }

    pub(super) fn endpoint(&self, target: Target) -> Result<Endpoint, String> {
        let name = Str::from(target.provider());
        if !self.knows(&name) {
            let known = listing(self.names().chain([MOCK]), "and");
            return Err(format!(
                "there is no provider `{name}`; there are {known}, and starpath.toml can add more"
            ));
        }
        let is_unnamed = target.model.is_none();
        let endpoint = self.locate(&name, target.server, target.key).map_err(|why| match is_unnamed {
            true => format!("{why}; or pass --model PROVIDER/NAME, or --lm-url URL with --lm-model NAME"),
            false => why,
        })?;
        let usual = || self.entries.get(name.as_str())?.model.clone();
        let model = target.model.or_else(usual).or((name == "openai").then(|| DEFAULT_MODEL.into()));
        Ok(Endpoint {
            model: model.ok_or(format!("`{name}` has no default one; pass --model NAME"))?,
            ..endpoint
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let added = self.entries.keys().map(String::as_str).filter(|name| built_in(name).is_none());
        BUILT_IN.iter().map(|provider| provider.name).chain(added)
    }

    fn locate(&self, name: &str, server: Option<Server>, key: Option<Key>) -> Result<Endpoint, String> {
        let no_entry = Entry::default();
        let provider =
            Provider { name, built_in: built_in(name), entry: self.entries.get(name).unwrap_or(&no_entry) };
        if provider.entry.base_url.is_some() || provider.entry.api_key_env.is_some() {
            self.project.require_trust(&format!("the provider `{name}`"))?;
        }
        let ((wire, url), mut grants) = (provider.address(server.as_ref())?, Vec::new());
        if let Some(Server::Graphs(_)) = server {
            grants.push(Grant::host(&url));
            if let Some(Key::Variable(variable)) = &key {
                grants.push(Grant::Env(variable.to_string()));
            }
        }
        let (key_source, key) = provider.key(server.as_ref(), key.as_ref())?;
        let key_source = key_source.to_owned();
        Ok(Endpoint { provider: name.into(), model: Str::default(), wire, url, key, key_source, grants })
    }
}

/// What starpath and the project know of one provider.
struct Provider<'a> {
    name: &'a str,
    built_in: Option<&'a BuiltIn>,
    entry: &'a Entry,
}

impl<'a> Provider<'a> {
    fn address(&self, server: Option<&Server>) -> Result<(Wire, Url), String> {
        let from_environment = self.built_in.and_then(|it| first_set(it.url_variables)).map(|(_, url)| url);
        let address = server
            .map(|(Server::Operators(url) | Server::Graphs(url))| url.as_str())
            .or(from_environment.as_deref())
            .or(self.entry.base_url.as_deref())
            .or(self.built_in.and_then(|it| it.url))
            .ok_or_else(|| format!("`{}` has no address; pass --base-url URL", self.name))?;
        self.entry.protocol.or(self.built_in.map(|it| it.wire)).unwrap_or(Wire::OpenAi).at(address)
    }

    /// Where the key comes from, or would, and the key.
    fn key(
        &self,
        server: Option<&Server>,
        key: Option<&'a Key>,
    ) -> Result<(&'a str, Option<String>), String> {
        let variables = match (key, server, &self.entry.api_key_env) {
            (Some(Key::Variable(variable)), ..) => vec![variable.as_str()],
            (_, Some(Server::Graphs(_)), _) => return Ok(("the variable that `api_key_env` names", None)),
            (Some(Key::Given(key)), ..) => return Ok(("--lm-key", Some(key.clone()))),
            (None, _, Some(variable)) => vec![variable.as_str()],
            (None, _, None) => self.built_in.map_or(&[][..], |it| it.key_variables).to_vec(),
        };
        match (first_set(&variables), variables.first()) {
            (Some((variable, key)), _) => Ok((variable, Some(key))),
            // A server that a flag names may well want no key.
            (None, Some(variable)) if server.is_none() || key.is_some() => {
                Err(format!("`{}` has no key: set {variable}", self.name))
            }
            (None, variable) => Ok((variable.unwrap_or(&"--lm-key"), None)),
        }
    }
}

impl Endpoint {
    /// The address without a password or query, either of which could be a secret.
    pub(super) fn address(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path().trim_end_matches('/')
    }
}

fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|provider| provider.name == name)
}

fn first_set<'a>(variables: &[&'a str]) -> Option<(&'a str, String)> {
    let read = |name: &&'a str| Some((*name, std::env::var(name).ok()?.trim().to_owned()));
    variables.iter().filter_map(read).find(|(_, value)| !value.is_empty())
}
