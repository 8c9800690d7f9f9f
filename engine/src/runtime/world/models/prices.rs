//! What models cost, in dollars per million tokens.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::nodes::model::Tokens;
use crate::sources::Settings;

/// When the table was last compared with LiteLLM's list of the providers' prices.
pub const PRICES_DATE: &str = "2027-01-04";

/// A model's name, and its standard prices for input, output and cached input.
const LISTED: &[(&str, f64, f64, f64)] = &[
    ("gpt-3.5-turbo", 0.5, 1.5, 0.5),
    ("gpt-4", 30.0, 60.0, 30.0),
    ("gpt-4-turbo", 10.0, 30.0, 10.0),
    ("gpt-4o", 2.5, 10.0, 1.25),
    ("gpt-4o-mini", 0.15, 0.6, 0.075),
    ("gpt-4.1", 2.0, 8.0, 0.5),
    ("gpt-4.1-mini", 0.4, 1.6, 0.1),
    ("gpt-4.1-nano", 0.1, 0.4, 0.025),
    ("gpt-5", 1.25, 10.0, 0.125),
    ("gpt-5-mini", 0.25, 2.0, 0.025),
    ("gpt-5-nano", 0.05, 0.4, 0.005),
    ("gpt-5.1", 1.25, 10.0, 0.125),
    ("gpt-5.2", 1.75, 14.0, 0.175),
    ("gpt-5.4", 2.5, 15.0, 0.25),
    ("gpt-5.4-mini", 0.75, 4.5, 0.075),
    ("gpt-5.4-nano", 0.2, 1.25, 0.02),
    ("gpt-5.5", 5.0, 30.0, 0.5),
    ("gpt-5.6", 5.0, 30.0, 0.5),
    ("gpt-5.6-sol", 5.0, 30.0, 0.5),
    ("gpt-5.6-terra", 2.0, 12.0, 0.2),
    ("gpt-5.6-luna", 0.2, 1.2, 0.02),
    ("gpt-6-astra", 10.0, 50.0, 1.0),
    ("gpt-6-sol", 2.0, 10.0, 0.2),
    ("gpt-6-luna", 0.1, 0.5, 0.01),
    ("gpt-6.1-sol", 2.0, 10.0, 0.1),
    ("gpt-6.1-terra", 1.0, 5.0, 0.05),
    ("gpt-6.2-astra", 8.0, 40.0, 0.4),
    ("gpt-6.2-sol", 2.0, 10.0, 0.1),
    ("o1", 15.0, 60.0, 7.5),
    ("o3", 2.0, 8.0, 0.5),
    ("o3-mini", 1.1, 4.4, 0.55),
    ("o4-mini", 1.1, 4.4, 0.275),
    ("claude-haiku-4-5", 1.0, 5.0, 0.1),
    ("claude-haiku-5-5", 0.1, 0.5, 0.01),
    ("claude-sonnet-4", 3.0, 15.0, 0.3),
    ("claude-sonnet-4-5", 3.0, 15.0, 0.3),
    ("claude-sonnet-4-6", 3.0, 15.0, 0.3),
    ("claude-sonnet-5", 2.0, 10.0, 0.2),
    ("claude-sonnet-5-5", 2.0, 10.0, 0.1),
    ("claude-sonnet-5-6", 2.0, 10.0, 0.1),
    ("claude-opus-4", 15.0, 75.0, 1.5),
    ("claude-opus-4-1", 15.0, 75.0, 1.5),
    ("claude-opus-4-5", 5.0, 25.0, 0.5),
    ("claude-opus-4-6", 5.0, 25.0, 0.5),
    ("claude-opus-4-7", 5.0, 25.0, 0.5),
    ("claude-opus-4-8", 5.0, 25.0, 0.5),
    ("claude-opus-5", 5.0, 25.0, 0.5),
    ("claude-opus-5-5", 4.0, 20.0, 0.2),
    ("claude-opus-5-6", 4.0, 20.0, 0.2),
    ("claude-fable-5", 10.0, 50.0, 1.0),
    ("claude-fable-5-1", 10.0, 50.0, 0.25),
    ("claude-fable-5-2", 8.0, 40.0, 0.2),
    ("gemini-2.5-flash", 0.3, 2.5, 0.03),
    ("gemini-2.5-flash-lite", 0.1, 0.4, 0.01),
    ("gemini-2.5-pro", 1.25, 10.0, 0.125),
    ("gemini-3-flash", 0.5, 3.0, 0.05),
    ("gemini-3.1-flash-lite", 0.25, 1.5, 0.025),
    ("gemini-3.1-pro", 2.0, 12.0, 0.2),
    ("gemini-3.5-flash", 1.5, 9.0, 0.15),
    ("gemini-3.5-flash-lite", 0.3, 2.5, 0.03),
    ("gemini-3.6-flash", 0.75, 3.75, 0.075),
    ("gemini-3.7-flash", 0.75, 3.75, 0.075),
    ("gemini-3.8-flash", 0.75, 3.75, 0.075),
];

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Price {
    input: f64,
    output: f64,
    cached_input: Option<f64>,
}

/// The `[prices]` of `starpath.toml`, over the built-in ones.
#[derive(Default)]
pub(super) struct Prices(BTreeMap<String, Price>);

impl Prices {
    pub(super) fn of(settings: &Settings) -> Result<Self, String> {
        let prices: BTreeMap<String, Price> = settings.section("prices")?;
        let is_amount = |amount: &f64| amount.is_finite() && *amount >= 0.0;
        match prices
            .iter()
            .find(|(_, it)| ![it.input, it.output].iter().chain(&it.cached_input).all(is_amount))
        {
            Some((model, _)) => {
                Err(format!("in [prices] of starpath.toml, `{model}` has a price below zero"))
            }
            None => Ok(Self(prices)),
        }
    }

    pub(super) fn find(&self, provider: &str, model: &str) -> Option<Price> {
        let names = [&format!("{provider}/{model}"), model, undated(model), &format!("{provider}/*")];
        let listed = || {
            let &(_, input, output, cached) = LISTED.iter().find(|(name, ..)| *name == undated(model))?;
            Some(Price { input, output, cached_input: Some(cached) })
        };
        let free = (provider == "ollama").then(Price::default);
        names.into_iter().find_map(|name| self.0.get(name).copied()).or(free).or_else(listed)
    }
}

impl Price {
    pub(super) fn cost(self, tokens: Tokens) -> f64 {
        let fresh = tokens.prompt_tokens.saturating_sub(tokens.cached_tokens) as f64 * self.input;
        let cached = tokens.cached_tokens as f64 * self.cached_input.unwrap_or(self.input);
        (fresh + cached + tokens.completion_tokens as f64 * self.output) / 1e6
    }
}

/// A model's name without its release: `-2024-07-18`, `-20250514`, `-preview` or `-latest`.
pub(crate) fn undated(model: &str) -> &str {
    let is_date = |rest: &str| rest.len() >= 8 && rest.chars().all(|c| c.is_ascii_digit() || c == '-');
    let is_release =
        |rest: &str| matches!(rest, "latest" | "preview") || (rest.starts_with("20") && is_date(rest));
    model
        .match_indices('-')
        .find(|(at, _)| is_release(&model[at + 1..]))
        .map_or(model, |(at, _)| &model[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(provider: &str, model: &str) -> Option<f64> {
        let tokens =
            Tokens { prompt_tokens: 3_000_000, cached_tokens: 2_000_000, completion_tokens: 1_000_000 };
        Prices::default().find(provider, model).map(|price| price.cost(tokens))
    }

    #[test]
    fn a_release_has_its_models_price_but_a_relative_has_not() {
        assert_eq!(cost("openai", "gpt-4o-2024-08-06"), Some(2.5 + 2.0 * 1.25 + 10.0));
        assert_eq!(cost("anthropic", "claude-opus-4-1-20250805"), Some(15.0 + 2.0 * 1.5 + 75.0));
        assert_eq!(cost("openai", "o3-pro"), None);
        assert_eq!(cost("ollama", "gpt-4o"), Some(0.0));
    }
}
