//! `# starpath: ignore[CODE, CODE]`

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::{Code, Diagnostic, Severity, Span};
use crate::sources::Source;

/// Drops the findings that comments silence, and reports the comments that cannot work.
pub(super) fn apply(source: &Source, diagnostics: &mut Vec<Diagnostic>) {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"#[ \t]*starpath:[ \t]*ignore(?:\[([^\]\n]*)\])?").unwrap());
    let text = &*source.text;
    // Most files have none, and a short run should not pay for building the pattern.
    if !text.contains("starpath:") {
        return;
    }
    let mut silenced = Vec::new();
    for comment in COMMENT.captures_iter(text) {
        let whole = comment.get_match();
        let mut complain = |problem: Diagnostic| diagnostics.push(problem.with_severity(Severity::Warning));
        let Some(list) = comment.get(1).filter(|list| !list.as_str().trim().is_empty()) else {
            let span = Span::new(whole.start(), whole.end());
            let problem = Diagnostic::new(Code::InvalidValue, span, "this comment names no finding");
            complain(problem.with_help("write `# starpath: ignore[CODE]`"));
            continue;
        };
        let mut at = list.start();
        for written in list.as_str().split(',') {
            let (name, start) = (written.trim(), at + written.len() - written.trim_start().len());
            at += written.len() + 1;
            match Code::named(name) {
                Some(code) => silenced.push((code, reach(text, whole.start()))),
                None if name.is_empty() => {}
                None => {
                    let (span, message) =
                        (Span::new(start, start + name.len()), format!("there is no finding `{name}`"));
                    complain(
                        Diagnostic::new(Code::InvalidValue, span, message).suggest_among(name, Code::names()),
                    );
                }
            }
        }
    }
    silenced.sort_by_key(|(code, reach)| (*code, reach.start));
    diagnostics.retain(|diagnostic| {
        let (code, start) = (diagnostic.code, diagnostic.span.start as usize);
        let before = &silenced[..silenced.partition_point(|(it, reach)| (*it, reach.start) <= (code, start))];
        !before.last().is_some_and(|(it, reach)| *it == code && reach.contains(&start))
    });
}

/// The line of the comment at `offset`, or the next one if it stands alone. Text that the line
/// opens with `|` or `>` counts as part of it, since no comment can stand in there.
fn reach(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let code = |line: &str| {
        line.split('#')
            .next()
            .unwrap_or_default()
            .trim_matches(['\u{feff}', ' ', '\t', '\r', '\n'])
            .to_owned()
    };
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let (mut lines, mut end) = (text[start..].split_inclusive('\n'), start);
    let Some(line) = lines.by_ref().inspect(|line| end += line.len()).find(|line| !code(line).is_empty())
    else {
        return start..end;
    };
    if code(line).trim_end_matches(['+', '-']).ends_with(['|', '>']) {
        let block = lines.take_while(|next| next.trim().is_empty() || indent(next) > indent(line));
        end += block.map(str::len).sum::<usize>();
    }
    start..end
}

#[test]
fn silences_its_line_the_next_or_a_block() {
    crate::check::testing::check(
        "
state: {text: str}
nodes:
  a: {kind: template, template: '{x}', out: text}  # starpath: ignore[unknown-field]
  # starpath: ignore[dead-rule, unknown-field]
  b: {kind: template, template: '{x}', out: text}
  c:
    kind: template
    template: |  # starpath: ignore[unknown-field]
      {x}
    out: other  # starpath: ignore[unknown-feild]
#        ^^^^^ unknown-field: the state has no field `other`
#                                  ^^^^^^^^^^^^^ invalid-value: there is no finding `unknown-feild` (fix: unknown-field)
",
    );
}
