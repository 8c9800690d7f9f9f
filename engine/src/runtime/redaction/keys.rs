//! Which values count as keys.

/// Shorter keys are stand-ins, which local servers take, and so are these.
pub(super) const SHORTEST: usize = 8;
const STAND_INS: [&str; 3] = ["placeholder", "not-needed", "lm-studio"];

/// How the names of variables end that often hold a credential. A short value may be a common word.
const LIKELY_ENDINGS: [&str; 5] = ["_TOKEN", "_SECRET", "_PASSWORD", "_ACCESS_KEY", "_SECRET_KEY"];
const SHORTEST_LIKELY: usize = 16;

pub(crate) fn is_key_variable(name: &str) -> bool {
    name.ends_with("_API_KEY")
}

pub(super) fn is_stand_in(key: &str) -> bool {
    key.len() < SHORTEST || STAND_INS.contains(&key)
}

/// The variables that look as if they hold a key, with their values.
pub(super) fn in_environment() -> impl Iterator<Item = (String, String)> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, value)| {
        let is_likely = LIKELY_ENDINGS.iter().any(|ending| name.ends_with(ending));
        is_key_variable(name) || (is_likely && value.len() >= SHORTEST_LIKELY)
    })
}
