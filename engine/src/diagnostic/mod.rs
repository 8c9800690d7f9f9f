//! Findings as plain data: where, which code, what to say, and how to mend it.

mod code;
mod span;
mod wording;

use indexmap::IndexSet;
use serde::Serialize;

pub use code::{Code, Severity};
pub use span::{Name, Span};
pub use wording::{closest, listing, suggestion, trail};

use crate::value::Map;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Other places in the same file that take part.
    pub related: Vec<(Span, String)>,
    pub fix: Option<Fix>,
    pub witness: Option<Box<Witness>>,
}

/// Text splices that mend a finding and keep every other byte.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// The inputs and fixtures with which `simulate` shows a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Witness {
    pub inputs: Map,
    pub fixtures: Map,
}

/// `text` with these edits made. They must not overlap.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let (mut edited, mut kept_from) = (String::with_capacity(text.len()), 0);
    for Edit { span, text: new } in edits {
        edited.extend([&text[kept_from..span.start as usize], new]);
        kept_from = span.end as usize;
    }
    edited + &text[kept_from..]
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        let (severity, message) = (code.severity(), message.into());
        Self { code, severity, span, message, help: None, related: Vec::new(), fix: None, witness: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Offers `name` in place of the marked text.
    pub fn suggest(self, name: &str) -> Self {
        let edits = vec![Edit { span: self.span, text: name.to_owned() }];
        let fix = Some(Fix { title: format!("Change to `{name}`"), edits });
        Self { fix, ..self }.with_help(format!("did you mean `{name}`?"))
    }

    /// Offers the name nearest to `written`, or lists the names if none is near.
    pub fn suggest_among<'a>(self, written: &str, names: impl IntoIterator<Item = &'a str> + Clone) -> Self {
        match closest(written, names.clone()) {
            Some(name) => self.suggest(name),
            None if names.clone().into_iter().next().is_none() => self,
            None => self.with_help(format!("expected {}", listing(IndexSet::<_>::from_iter(names), "or"))),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with its help, for where there is room for one line only.
    pub fn sentence(&self) -> String {
        match &self.help {
            Some(help) => format!("{}; {help}", self.message),
            None => self.message.clone(),
        }
    }
}
