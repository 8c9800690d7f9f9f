//! What the catalog and the shapes say.

use super::markdown::{paragraphs, sentence};
use crate::catalog::{Kind, Parameter, Tool};
use crate::shape::Key;

pub(super) fn of_key(key: &Key) -> String {
    let default = key.default.iter().filter(|value| value.as_map().is_none());
    let default: String = default.map(|value| format!(", `{value}` by default")).collect();
    let required = if key.must_be_written() { ", required" } else { "" };
    format!("**{}**: {}{required}{default}\n\n{}", key.name, key.shape.describe(), key.doc)
}

pub(super) fn of_kind(kind: &Kind) -> String {
    let key = |key: &Key| {
        format!("- `{}`{}: {}", key.name, if key.is_required { " (required)" } else { "" }, key.doc)
    };
    paragraphs([
        format!("**{}**", kind.name),
        kind.doc.to_owned(),
        sentence("Writes", kind.outputs.iter().map(|(field, _)| field), "and"),
        sentence("Its verdict is", kind.verdicts, "or"),
        kind.config.keys.iter().map(key).collect::<Vec<_>>().join("\n"),
    ])
}

pub(super) fn of_tool(tool: &Tool) -> String {
    paragraphs([
        format!("**{}**", tool.name),
        tool.doc.to_string(),
        tool.parameters.iter().map(|it| format!("- {}", of_parameter(it))).collect::<Vec<_>>().join("\n"),
        sentence("Returns", tool.result.iter().map(|(key, _)| key), "and"),
    ])
}

pub(super) fn of_parameter(Parameter { name, doc, ty, is_required, default, .. }: &Parameter) -> String {
    let default: String = default.iter().map(|value| format!(", `{}` by default", value.brief())).collect();
    format!("`{name}` ({ty}{}{default}): {doc}", if *is_required { ", required" } else { "" })
}
