//! Findings for people and as JSON.

use std::fmt;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource};
use serde_json::{Value as Json, json};
use starpath_engine::check::Report;
use starpath_engine::diagnostic::{Diagnostic, Severity, Span};
use starpath_engine::sources::Source;

use super::{inert, relative};

/// Drawing a snippet costs a pass over its file, so only so many findings in a file get one.
const SNIPPETS: usize = 100;
/// Nor does a finding on a line that no terminal could show.
const LONGEST_LINE: usize = 1000;

pub(crate) fn human(reports: &[Report]) -> String {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_wrap_lines(false)
        .with_context_lines(1);
    let mut out = String::new();
    for Report { source, diagnostics } in reports.iter().filter(|report| !report.diagnostics.is_empty()) {
        let file = relative(&source.path);
        // Byte for byte, so that spans still fit.
        let shown = source.text.replace(|c: char| c.is_ascii_control() && !"\n\r\t".contains(c), "?");
        let fits = shown.lines().all(|line| line.len() <= LONGEST_LINE);
        let code = NamedSource::new(&file, shown);
        for (index, diagnostic) in diagnostics.iter().enumerate() {
            let at = source.position(diagnostic.span.start);
            let place = format!("{file}:{}:{}", at.line, at.column);
            let code = (fits && index < SNIPPETS).then_some(&code);
            // Writing to a string cannot fail.
            _ = handler.render_report(&mut out, &Shown { diagnostic, place, code });
            out.push('\n');
        }
    }
    out
}

pub(crate) fn json(reports: &[Report]) -> Json {
    let all = reports
        .iter()
        .flat_map(|report| report.diagnostics.iter().map(|diagnostic| one(&report.source, diagnostic)));
    json!({"diagnostics": all.collect::<Json>()})
}

fn one(source: &Source, diagnostic: &Diagnostic) -> Json {
    let range = |span: Span| json!({"start": source.position(span.start), "end": source.position(span.end)});
    let mut json = json!({
        "file": relative(&source.path),
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.sentence(),
        "range": range(diagnostic.span),
    });
    if !diagnostic.related.is_empty() {
        json["related"] = diagnostic
            .related
            .iter()
            .map(|(span, message)| json!({"message": message, "range": range(*span)}))
            .collect();
    }
    if let Some(fix) = &diagnostic.fix {
        let edits = fix.edits.iter().map(|edit| json!({"range": range(edit.span), "text": edit.text}));
        json["fix"] = json!({"title": fix.title, "edits": edits.collect::<Json>()});
    }
    if let Some(witness) = &diagnostic.witness {
        json["witness"] = json!(witness);
    }
    json
}

#[derive(Debug)]
struct Shown<'a> {
    diagnostic: &'a Diagnostic,
    place: String,
    code: Option<&'a NamedSource<String>>,
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&inert(&self.diagnostic.message))
    }
}

impl std::error::Error for Shown<'_> {}

impl miette::Diagnostic for Shown<'_> {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let severity = json!(self.diagnostic.severity);
        Some(Box::new(format!("{}: {}[{}]", self.place, severity.as_str()?, self.diagnostic.code)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.diagnostic.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Hint => miette::Severity::Advice,
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(inert(self.diagnostic.help.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(self.code?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let primary = LabeledSpan::new_primary_with_span(None, self.diagnostic.span.range());
        let related =
            self.diagnostic.related.iter().map(|(span, label)| LabeledSpan::at(span.range(), inert(label)));
        Some(Box::new([primary].into_iter().chain(related)))
    }
}
