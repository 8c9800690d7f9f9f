//! Whether an answer says yes or no. What may mean no is never taken for a yes.

use crate::value::{Str, Value};

/// The keys under which other tools send a whole answer.
const ANSWER_KEYS: [&str; 7] = ["answer", "approved", "approve", "decision", "verdict", "choice", "response"];

/// How words start that are not a plain no, but that nobody would send with a yes.
const MISGIVINGS: [&str; 11] =
    ["abort", "block", "cancel", "declin", "disapprov", "never", "nope", "refus", "reject", "stop", "veto"];

/// What `value` holds under [`ANSWER_KEYS`], in their order.
pub(super) fn cores(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    ANSWER_KEYS.iter().filter_map(|key| {
        value
            .as_map()?
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map(|(name, core)| (name.as_str(), core))
    })
}

/// Whether `value` says yes or no, unless that is in doubt.
pub(super) fn consent(value: &Value, is_expected: impl Fn(&str) -> bool) -> Option<bool> {
    let mut said = cores(value).map(|(_, core)| yes_or_no(core));
    match (said.next(), value.as_map()) {
        (Some(first), _) => first.filter(|first| said.all(|other| other != Some(!first))),
        (None, None) => yes_or_no(value),
        // Stargraph's clients approve with any payload at all.
        (None, Some(map)) => {
            let is_meant = map.iter().all(|(key, part)| is_expected(key) || yes_or_no(part) == Some(true));
            (is_meant && !has_misgiving(value)).then_some(true)
        }
    }
}

fn has_misgiving(value: &Value) -> bool {
    match value {
        Value::Map(map) => {
            // A lone letter is a common key.
            let is_against = |key: &Str| key.len() > 1 && has_misgiving(&key.clone().into());
            map.iter().any(|(key, part)| is_against(key) || has_misgiving(part))
        }
        Value::List(items) => items.iter().any(has_misgiving),
        _ => {
            let text = value.to_text().trim().to_lowercase();
            let word = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
            let is_no = yes_or_no(&word.into()) == Some(false);
            is_no || MISGIVINGS.iter().any(|start| word.starts_with(start))
        }
    }
}

pub(super) fn yes_or_no(value: &Value) -> Option<bool> {
    match value.to_text().trim().to_lowercase().as_str() {
        "yes" | "y" | "true" | "ok" | "approve" | "approved" | "accept" | "allow" => Some(true),
        "no" | "n" | "false" | "reject" | "rejected" | "deny" | "denied" | "decline" => Some(false),
        _ => None,
    }
}
