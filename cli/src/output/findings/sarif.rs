use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};
use starpath_engine::check::Report;
use starpath_engine::diagnostic::{Code, Diagnostic, Severity, Span};
use starpath_engine::sources::Source;

use super::{each, in_repository};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A SARIF 2.1.0 log.
pub(crate) fn sarif(reports: &[Report]) -> Json {
    let driver = json!({
        "name": "starpath",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Code::ALL.iter().copied().map(rule).collect::<Json>(),
    });
    let results: Json = each(reports).map(|(source, finding)| result(source, finding)).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}

fn rule(code: Code) -> Json {
    json!({
        "id": code,
        "shortDescription": {"text": code.summary()},
        "fullDescription": {"text": code.summary()},
        "help": {"text": code.doc(), "markdown": code.doc()},
        "defaultConfiguration": {"level": level(code.severity())},
    })
}

fn result(source: &Source, finding: &Diagnostic) -> Json {
    let file = json!({"uri": utf8_percent_encode(&in_repository(&source.path), ESCAPED).to_string()});
    let region = |span: Span| {
        let (start, end) = (source.position(span.start), source.position(span.end));
        json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
    };
    let place = |span: Span| json!({"artifactLocation": file, "region": region(span)});
    let mut result = json!({
        "ruleId": finding.code,
        "ruleIndex": Code::ALL.iter().position(|code| *code == finding.code),
        "level": level(finding.severity),
        "message": {"text": finding.sentence()},
        "locations": [{"physicalLocation": place(finding.span)}],
    });
    if !finding.related.is_empty() {
        let related = finding.related.iter().enumerate().map(|(id, (span, label))| {
            json!({"id": id, "physicalLocation": place(*span), "message": {"text": label}})
        });
        result["relatedLocations"] = related.collect();
    }
    if let Some(fix) = &finding.fix {
        let replacements = fix
            .edits
            .iter()
            .map(|edit| json!({"deletedRegion": region(edit.span), "insertedContent": {"text": edit.text}}));
        let change = json!({"artifactLocation": file, "replacements": replacements.collect::<Json>()});
        result["fixes"] = json!([{"description": {"text": fix.title}, "artifactChanges": [change]}]);
    }
    if let Some(witness) = &finding.witness {
        result["properties"] = json!({"witness": witness});
    }
    result
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "note",
    }
}
