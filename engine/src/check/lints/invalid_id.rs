use super::Subject;
use crate::catalog::Family;
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Dialect, Rule};
use crate::template::is_identifier;

const LONGEST: usize = 128;

/// Finds an id that Stargraph does not allow, and a field that no placeholder could name.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    if graph.dialect.family() != Family::Stargraph {
        return;
    }
    let own = graph.document.get("id").name().filter(|_| graph.dialect == Dialect::Authoring);
    let rules = graph.rules.iter().filter(|rule| !is_generated(rule)).map(|rule| &rule.id);
    let is_written = |id: &&Name| !id.is_empty() || id.span.is_empty();
    for id in graph
        .nodes
        .iter()
        .map(|node| &node.id)
        .chain(rules)
        .chain(&own)
        .filter(is_written)
        .filter(|id| !is_id(id))
    {
        let problem = Diagnostic::new(Code::InvalidId, id.span, format!("`{id}` is not a valid id"));
        out.push(problem.with_help(
            "use up to 128 small letters, digits, `_`, `.` and `-`, starting with a letter or a digit",
        ));
    }
    for field in
        graph.state.fields.values().filter(|field| field.file.is_none() && !is_identifier(&field.name))
    {
        let problem = Diagnostic::new(
            Code::InvalidId,
            field.name.span,
            format!("`{}` is not a valid name for a field", field.name),
        );
        out.push(problem.with_help("use letters, digits and `_`, and do not start with a digit"));
    }
}

pub(super) fn is_id(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= LONGEST
        && text.starts_with(is_plain)
        && text.chars().all(|c| is_plain(c) || "_.-".contains(c))
}

/// `compile` writes out the ids that it makes from a route's verdicts, which may be any text.
fn is_generated(rule: &Rule) -> bool {
    let is_named_after_its_node =
        || rule.when.anchors().into_iter().flatten().any(|node| rule.id.starts_with(&format!("r-{node}-")));
    rule.is_generated || (!is_id(&rule.id) && is_named_after_its_node())
}

#[test]
fn generated_ids_are_exempt() {
    crate::check::testing::check(
        "
state: {verdict: str, my-field: str}
#                     ^^^^^^^^ invalid-id: `my-field` is not a valid name for a field
nodes:
  a: {kind: echo}
  Review: {kind: echo}
# ^^^^^^ invalid-id: `Review` is not a valid id
routes: {a: {Needs review: Review, yes: done}}
",
    );
}
