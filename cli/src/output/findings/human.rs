use std::fmt;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource};
use starpath_engine::check::Report;
use starpath_engine::diagnostic::{Code, Diagnostic, Severity};

use crate::output::{inert, relative};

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
        let file = inert(&relative(&source.path));
        let shown = displayable(&source.text, diagnostics);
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

/// The file's text without its secrets, or anything that a terminal would obey. Spans still fit it.
fn displayable(text: &str, diagnostics: &[Diagnostic]) -> String {
    let secrets = diagnostics.iter().filter(|it| it.code == Code::InlineSecret);
    let mut shown = text.replace(|c: char| c.is_ascii_control() && !"\n\r\t".contains(c), "?");
    for range in secrets.map(|it| it.span.range()) {
        let hide = |byte: u8| if byte.is_ascii_whitespace() { char::from(byte) } else { '*' };
        shown.replace_range(range.clone(), &text[range].bytes().map(hide).collect::<String>());
    }
    shown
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
        Some(Box::new(format!("{}: {}[{}]", self.place, self.diagnostic.severity, self.diagnostic.code)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.diagnostic.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Hint => miette::Severity::Advice,
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let witness = self.diagnostic.witness.iter().flat_map(|witness| witness.lines());
        let lines: Vec<_> = self.diagnostic.help.iter().cloned().chain(witness).collect();
        (!lines.is_empty()).then(|| Box::new(inert(&lines.join("\n"))) as _)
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
