use serde_json::{Value as Json, json};
use starpath_engine::check::Report;
use starpath_engine::diagnostic::{Diagnostic, Span};
use starpath_engine::sources::Source;

use super::each;
use crate::output::relative;

pub(crate) fn json(reports: &[Report]) -> Json {
    let all = each(reports).map(|(source, diagnostic)| one(source, diagnostic));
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
