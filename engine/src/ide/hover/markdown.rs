use crate::diagnostic::listing;

const LONGEST_QUOTATION: usize = 4000;

/// "Reads `a` and `b`.", or nothing if there are no names.
pub(super) fn sentence(
    start: &str,
    names: impl IntoIterator<Item = impl std::fmt::Display>,
    conjunction: &str,
) -> String {
    let names = listing(names, conjunction);
    if names.is_empty() { names } else { format!("{start} {names}.") }
}

pub(super) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// More backticks than `text` has in a row, so that it cannot end its own quotation.
fn backticks(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(at_least))
}

pub(super) fn code(text: &str) -> String {
    format!("{0}{text}{0}", backticks(text, 1))
}

pub(super) fn fenced(language: &str, text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(LONGEST_QUOTATION)];
    let cut = if shown.len() < text.len() { "…" } else { "" };
    format!("{0}{language}\n{1}{cut}\n{0}", backticks(shown, 3), shown.trim_end())
}
