//! Python's `re.search`, for the patterns that can be matched in linear time.

use std::cell::RefCell;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::value::{Str, Value};

pub(super) const FUNCTION: &str = "fathom-matches";
const CACHED: usize = 256;

pub(super) fn is_found(pattern: &Str, text: &str) -> Result<bool, String> {
    thread_local! {
        static COMPILED: RefCell<FxHashMap<Str, Regex>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            if compiled.len() == CACHED {
                compiled.clear();
            }
            compiled.insert(pattern.clone(), compile(pattern)?);
        }
        let regex = &compiled[pattern];
        // Python's `$` also holds before a last line break, which a model's reply often has.
        let trimmed = text.strip_suffix('\n').filter(|_| pattern.contains('$'));
        Ok(regex.is_match(text) || trimmed.is_some_and(|text| regex.is_match(text)))
    })
}

fn compile(pattern: &Str) -> Result<Regex, String> {
    Regex::new(&from_python(pattern)).map_err(|error| {
        let report = error.to_string();
        let why = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("the regular expression {} cannot be used: {why}", Value::from(pattern.clone()).brief())
    })
}

/// Respells the escapes that mean something else to `regex`.
fn from_python(pattern: &str) -> String {
    let parts =
        pattern.split(r"\\").map(|part| part.replace(r"\Z", r"\z").replace(r"\<", "<").replace(r"\>", ">"));
    parts.collect::<Vec<_>>().join(r"\\")
}
