use super::Subject;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::graph::Dialect;
use crate::syntax::Style;
use crate::value::Value;

/// Finds a first value that YAML 1.1 reads as something else than it looks: `0150`, `1:30`, `no`.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let state = graph.document.get("state").members().iter().filter(|_| graph.dialect == Dialect::AgentLoom);
    for (field, node) in state.filter_map(|member| Some((&member.key, member.value.raw()?))) {
        let Some(text) = node.scalar().filter(|it| it.style == Style::Plain).map(|it| &it.text) else {
            continue;
        };
        let is_read =
            || graph.nodes.iter().flat_map(|it| &it.ports.reads).any(|it| it.field.text == field.text);
        let value = node.value();
        let is_misread = match value {
            Value::Int(_) => {
                text.contains(':') || (text.starts_with('0') && text[1..].starts_with(char::is_numeric))
            }
            // As a flag for a router it does what it says.
            Value::Bool(_) => !text.eq_ignore_ascii_case(&value.to_text()) && is_read(),
            _ => false,
        };
        if is_misread {
            let message = format!("YAML reads `{}` as {value}", text.value);
            let problem =
                Diagnostic::new(Code::InvalidValue, text.span, message).with_severity(Severity::Warning);
            let quoted = format!("\"{}\"", text.value);
            out.push(match value.as_bool() {
                Some(flag) => problem.with_help(format!("write `{quoted}` for text, or `{flag}` for a flag")),
                None => problem.suggest(&quoted),
            });
        }
    }
}

#[test]
fn offers_quotes() {
    crate::check::testing::check(
        r#"
name: w
state: {zip: 0150, country: no, loud: yes, ok: true, n: 0}
#            ^^^^ invalid-value: YAML reads `0150` as 104 (fix: "0150")
#                           ^^ invalid-value: YAML reads `no` as False
steps: [{id: a, type: llm_call, prompt: '{country} {ok}'}]
"#,
    );
}
