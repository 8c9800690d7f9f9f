//! Finds known secrets in text, in one pass however many there are.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::marker::{OPENING, marker, spellings};
use crate::value::{Str, Value};

/// Shorter text may turn up anywhere by chance.
const SHORTEST: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Secrets {
    /// The name of each spelling of each secret.
    names: BTreeMap<Str, Str>,
    by_name: FxHashMap<Str, Str>,
    /// The first bytes of each, which rule most places out.
    starts: FxHashSet<[u8; SHORTEST]>,
    /// Those that are known only as keys. A field that holds one lends it its name, which a replay has too.
    keys: FxHashSet<Str>,
    renamed: usize,
}

impl Secrets {
    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub(super) fn named(&self, name: &str) -> Option<Str> {
        self.by_name.get(name).cloned()
    }

    pub(super) fn add_key(&mut self, name: &str, key: &str) {
        if !self.names.contains_key(key) {
            self.add(name, &key.into());
            self.keys.extend(spellings(&key.into()).map(|(_, spelt)| spelt));
        }
    }

    /// Adds each text and number in `value`. One that is known keeps its name.
    pub(super) fn add(&mut self, name: &str, value: &Value) {
        match value {
            Value::Map(map) => map.iter().for_each(|(key, part)| self.add(&format!("{name}.{key}"), part)),
            Value::List(items) => {
                items.iter().zip(0..).for_each(|(part, at)| self.add(&format!("{name}.{at}"), part))
            }
            Value::Null | Value::Bool(_) => {}
            _ if value.to_text().trim().len() < SHORTEST || value.to_text().contains(OPENING) => {}
            _ => {
                let spelt = spellings(value);
                for (at, (suffix, secret)) in spelt.iter().enumerate() {
                    if spelt[..at].iter().all(|(_, plainer)| plainer != secret) {
                        self.add_text(format_smolstr!("{name}{suffix}"), secret.clone());
                    }
                }
            }
        }
    }

    fn add_text(&mut self, name: Str, secret: Str) {
        // A name must stand for one secret, so a later one takes it over.
        let earlier = self.by_name.insert(name.clone(), secret.clone());
        if let Some(earlier) = earlier.filter(|it| *it != secret && self.names[it] == name) {
            self.renamed += 1;
            self.names.remove(&earlier);
            self.add_text(format_smolstr!("earlier {}", self.renamed), earlier);
        }
        self.starts.extend(secret.as_bytes().first_chunk::<SHORTEST>());
        if self.keys.remove(&secret) || !self.names.contains_key(&secret) {
            self.names.insert(secret, name);
        }
    }

    /// `text` with markers for its secrets of at least `shortest` bytes.
    pub(super) fn mask<'t>(&self, text: &'t str, shortest: usize) -> Cow<'t, str> {
        if self.is_empty() {
            return text.into();
        }
        let (mut masked, mut done) = (String::new(), 0);
        for (at, start) in text.as_bytes().array_windows::<SHORTEST>().enumerate() {
            if at >= done
                && self.starts.contains(start)
                && let Some((secret, name)) = self.longest_starting(&text[at..])
                && secret.len() >= shortest
            {
                masked.extend([&text[done..at], &marker(name)]);
                done = at + secret.len();
            }
        }
        if done == 0 { text.into() } else { (masked + &text[done..]).into() }
    }

    /// The longest secret that `text` starts with, and its name.
    fn longest_starting(&self, mut text: &str) -> Option<(&Str, &Str)> {
        loop {
            let (secret, name) = self.names.range::<str, _>((Unbounded, Included(text))).next_back()?;
            let shared = text.bytes().zip(secret.bytes()).take_while(|(a, b)| a == b).count();
            if shared == secret.len() {
                return Some((secret, name));
            }
            text = &text[..text.floor_char_boundary(shared)];
        }
    }

    /// Whether the end of `text` is the start of a secret, which more text may complete.
    pub(super) fn may_be_completed(&self, text: &str) -> bool {
        text.char_indices().map(|(at, _)| &text[at..]).any(|end| {
            let next = self.names.range::<str, _>((Excluded(end), Unbounded)).next();
            next.is_some_and(|(secret, _)| secret.starts_with(end))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::marker::unmasked;
    use super::*;

    /// Also asserts that the secrets can be put back.
    fn masked(known: &[(&str, &str)], text: &str) -> String {
        let mut secrets = Secrets::default();
        known.iter().for_each(|(name, secret)| secrets.add(name, &(*secret).into()));
        let masked = secrets.mask(text, 0).into_owned();
        assert_eq!(unmasked(&masked.as_str().into(), |name| secrets.named(name)), text.into());
        masked
    }

    #[test]
    fn the_longest_secret_wins() {
        let known = [("a", "café"), ("b", "café-noir"), ("c", "café-crème")];
        assert_eq!(masked(&known, "café-noir café-olé caf"), "<redacted:b> <redacted:a>-olé caf");
    }

    #[test]
    fn a_marker_is_not_searched_for_secrets() {
        let known = [("user.password", "hunter2"), ("user.name", "user")];
        assert_eq!(masked(&known, "user:hunter2"), "<redacted:user.name>:<redacted:user.password>");
    }

    #[test]
    fn secrets_of_one_name_stay_apart() {
        let known = [("pin", "1111"), ("pin", "2222"), ("pin", "3333")];
        assert_eq!(
            masked(&known, "1111 2222 3333"),
            "<redacted:earlier 1> <redacted:earlier 2> <redacted:pin>"
        );
    }

    #[test]
    fn a_secret_is_named_after_the_first_field_that_holds_it() {
        let mut secrets = Secrets::default();
        secrets.add_key("MY_TOKEN", "abcd");
        ["token", "copy"].iter().for_each(|field| secrets.add(field, &"abcd".into()));
        assert_eq!(secrets.mask("abcd", 0), "<redacted:token>");
    }

    #[test]
    fn a_secret_is_found_in_an_address_and_without_its_line_break() {
        assert_eq!(
            masked(&[("t", "a+b/c=\n")], "a+b/c=. /a%2Bb/c%3D?t=a%2Bb%2Fc%3D"),
            "<redacted:t>. /<redacted:t:path>?t=<redacted:t:query>"
        );
    }
}
