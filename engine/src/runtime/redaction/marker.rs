//! `<redacted:NAME>`, which stands for a secret. Whoever knows the secret again can put it back.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::nodes::{in_path, in_query};
use crate::value::{Str, Value};

pub(super) const OPENING: &str = "<redacted:";

pub(crate) fn marker(name: &str) -> String {
    format!("{OPENING}{name}>")
}

/// The marker of a result of which nothing is stored, since it goes to this redacted field.
pub(crate) fn whole_result(field: &str) -> Value {
    marker(&format!("all of {field}")).into()
}

pub(crate) fn is_whole_result(value: &Value) -> bool {
    value.as_str().and_then(|text| text.strip_prefix(OPENING)).is_some_and(|it| it.starts_with("all of "))
}

pub(crate) fn has_marker(value: &Value) -> bool {
    value.to_json().contains(OPENING)
}

/// The ways in which starpath itself writes a secret out, each with the suffix of its marker's name.
pub(crate) fn spellings(secret: &Value) -> [(&'static str, Str); 5] {
    // A secret from a file or a command ends in a line break, which is gone where it is repeated.
    let text = Str::from(secret.to_text().trim());
    let unquoted = |quoted: String| Str::from(&quoted[1..quoted.len() - 1]);
    [
        ("", text.clone()),
        (":json", unquoted(Value::from(text.clone()).to_json())),
        (":python", unquoted(Value::from(text.clone()).repr().to_string())),
        (":path", in_path(&text).into()),
        (":query", in_query(&text).into()),
    ]
}

/// `value` with each marker for whose name `secret` gives one replaced by that.
pub(crate) fn unmasked(value: &Value, secret: impl Fn(&str) -> Option<Str>) -> Value {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("<redacted:([^>]*)>").expect("the pattern is valid"));
    let restore = |found: &Captures| secret(&found[1]).unwrap_or_else(|| found[0].into());
    super::rewrite(value, &|_| None, &|text| match text.contains(OPENING) {
        true => MARKER.replace_all(text, &restore).as_ref().into(),
        false => text.clone(),
    })
}

/// `text` with its markers in their plain form. A replay has only markers to put into its requests, and
/// they must come out as the masked secrets did.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    static SPELT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?:<|%3C)redacted(?::|%3A)([^>:%]*)(?::[a-z]+)?(?:>|%3E)").expect("the pattern is valid")
    });
    if text.contains("redacted") { SPELT.replace_all(text, "<redacted:$1>") } else { text.into() }
}
