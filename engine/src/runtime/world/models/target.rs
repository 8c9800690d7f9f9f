//! Which provider and model answer a node: the node's own word, else the flags', else the file's.

use crate::nodes::model::Wanted;
use crate::runtime::world::WorldOptions;
use crate::value::Str;

/// The provider that stands for any OpenAI-compatible server, at an address given with it.
pub const LOCAL: &str = "local";
pub(crate) const MOCK: &str = "mock";
/// As in AgentLoom.
pub(crate) const DEFAULT_MODEL: &str = "gpt-4o-mini";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Target {
    provider: Option<Str>,
    pub(super) model: Option<Str>,
    pub(super) server: Option<Server>,
    pub(super) key: Option<Key>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Server {
    Operators(Str),
    /// Named by a file, so it needs permission and gets no key that was meant for another.
    Graphs(Str),
}

#[derive(Debug, PartialEq)]
pub(super) enum Key {
    Given(String),
    Variable(Str),
}

impl Target {
    pub(super) fn choose(wanted: &Wanted, flags: &WorldOptions, is_provider: impl Fn(&str) -> bool) -> Self {
        let mut target = Self::default();
        let apply = |target: &mut Self, provider: Option<&str>, model: &Option<Str>, server| {
            // With a provider named beside it, `org/model` is all the model's name.
            let is_prefix = |name| {
                provider.map_or_else(|| is_provider(name), |named| canonical(named) == canonical(name))
            };
            let split =
                model.as_deref().and_then(|it| it.split_once('/')).filter(|(name, _)| is_prefix(name));
            target.model = split.map(|(_, rest)| rest.into()).or(model.clone()).or(target.model.take());
            let provider = provider.or(split.map(|(name, _)| name)).map(canonical);
            target.move_to(provider, server);
        };
        let local = wanted.default_server.as_ref().map(|_| LOCAL);
        let server = wanted.default_server.clone().map(Server::Graphs);
        apply(&mut target, wanted.provider.as_deref().or(local), &wanted.default_model, server);
        apply(
            &mut target,
            flags.provider.as_deref(),
            &flags.model,
            flags.base_url.clone().map(Server::Operators),
        );
        target.key = flags.key.clone().map(Key::Given);
        if !target.is_mock() {
            apply(&mut target, None, &wanted.model, wanted.api_base.clone().map(Server::Graphs));
        }
        target.key = wanted.api_key_env.clone().map(Key::Variable).or(target.key);
        target
    }

    /// Where nothing names a provider, the model's name tells.
    pub(super) fn provider(&self) -> &str {
        match (&self.provider, self.model.as_deref().unwrap_or_default()) {
            (Some(provider), _) => provider,
            (None, model) if model.starts_with("claude") => "anthropic",
            (None, model) if model.starts_with("gemini") => "google",
            (None, _) => "openai",
        }
    }

    pub(super) fn is_mock(&self) -> bool {
        self.provider() == MOCK
    }

    fn move_to(&mut self, provider: Option<&str>, server: Option<Server>) {
        let provider = match &server {
            Some(Server::Graphs(_)) => provider.or(Some(LOCAL)),
            Some(Server::Operators(_)) => provider.or(self.provider.is_none().then_some("openai")),
            None => provider,
        };
        let is_elsewhere =
            provider.is_some_and(|named| self.provider.as_deref().is_some_and(|it| it != named));
        if is_elsewhere || server.is_some() {
            (self.server, self.key) = (server, None);
        }
        self.provider = provider.map(Str::from).or(self.provider.take());
    }
}

/// The names that LiteLLM, and so Stargraph, has for providers.
pub(super) fn canonical(provider: &str) -> &str {
    match provider {
        "gemini" => "google",
        "ollama_chat" => "ollama",
        other => other,
    }
}

/// A model's name without a provider or publisher in front.
pub(crate) fn bare_name(model: &str) -> &str {
    model.rsplit('/').next().unwrap_or(model)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `file` and `flags` are JSON. Gives the provider, the model, the server and whether the key goes there.
    fn chosen(file: &str, flags: &str) -> String {
        let flags = WorldOptions { key: Some("k".into()), ..serde_json::from_str(flags).unwrap() };
        let known = |name: &str| ["openai", "anthropic", "google", LOCAL].contains(&canonical(name));
        let target = Target::choose(&serde_json::from_str(file).unwrap(), &flags, known);
        let server = target.server.as_ref().map(|server| format!(" {server:?}")).unwrap_or_default();
        let key = if target.key.is_some() { "" } else { " keyless" };
        format!("{} {}{server}{key}", target.provider(), target.model.as_deref().unwrap_or("-"))
    }

    #[test]
    fn the_nearest_word_wins() {
        let lm = r#"{"default_model": "google/gemma", "default_server": "s"}"#;
        let local = r#"{"provider": "local", "model": "openai/oss", "base_url": "u"}"#;
        for (file, flags, expected) in [
            ("{}", "{}", "openai -"),
            (r#"{"default_model": "claude-x"}"#, "{}", "anthropic claude-x"),
            (r#"{"provider": "ollama", "default_model": "gpt-4o"}"#, "{}", "ollama gpt-4o"),
            (r#"{"provider": "openai", "default_model": "anthropic/c"}"#, "{}", "openai anthropic/c"),
            (r#"{"provider": "openai"}"#, r#"{"model": "gemini/g"}"#, "google g"),
            (r#"{"model": "own"}"#, r#"{"model": "default"}"#, "openai own"),
            (r#"{"model": "anthropic/c"}"#, r#"{"provider": "mock"}"#, "mock -"),
            ("{}", r#"{"model": "claude-x", "base_url": "u"}"#, r#"openai claude-x Operators("u")"#),
            (lm, "{}", r#"local google/gemma Graphs("s")"#),
            (lm, r#"{"model": "openai/g"}"#, "openai g"),
            (lm, local, r#"local openai/oss Operators("u")"#),
            (r#"{"model": "anthropic/c"}"#, local, "anthropic c keyless"),
            (r#"{"model": "m", "api_base": "b"}"#, local, r#"local m Graphs("b") keyless"#),
        ] {
            assert_eq!(chosen(file, flags), expected, "{file} with {flags}");
        }
    }
}
