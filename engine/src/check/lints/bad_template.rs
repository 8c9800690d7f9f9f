use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Subject;
use crate::check::subject::fields_of;
use crate::diagnostic::{Code, Diagnostic, Edit, Fix, Severity, Span, closest};
use crate::graph::Graph;
use crate::syntax::Text;
use crate::template::{Access, Placeholder, Syntax, Template};
use crate::value::FieldPath;

/// Finds placeholders that can be read, but are written as in another template language.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let fields = LazyCell::new(|| fields_of(graph).collect::<FxHashSet<_>>());
    for node in &graph.nodes {
        node.config.walk(None, &mut |setting, _| {
            if let Some(template) = setting.template().filter(|it| it.syntax() != Syntax::Prose) {
                out.extend(doubled(graph, template).chain(template.placeholders().filter_map(bare_path)));
                out.extend(cut_short(graph, &template.text));
                out.extend(unbraced(template, |field| fields.contains(field)));
            }
        });
        let fixed = ["rubric", "instructions"]
            .into_iter()
            .filter_map(|key| Some((key, node.config.get(key).text()?)));
        // Braces in a program are its own.
        let arguments =
            node.config.get("static").members().iter().filter(|argument| argument.key.text != "code");
        let fixed = fixed.chain(arguments.filter_map(|it| Some(("static", &it.value.raw()?.scalar()?.text))));
        out.extend(fixed.filter_map(|(key, text)| not_filled_in(graph, key, text)));
    }
}

/// `{{ state.topic }}`
fn doubled(graph: &Graph, template: &Template) -> impl Iterator<Item = Diagnostic> {
    let text = &template.text;
    text.match_indices("{{").filter_map(move |(open, _)| {
        let inside = text[open + 2..].split(['{', '}']).next()?;
        let (close, path) = (open + 2 + inside.len(), inside.trim());
        let is_field = match path.strip_prefix("state.") {
            Some(rest) => FieldPath::parse(rest).is_some() && !rest.contains(' '),
            None => graph.state.fields.contains_key(path),
        };
        // `{{{{ name }}}}` is how one asks for the text `{{ name }}`.
        (is_field && text[close..].starts_with("}}") && !text[..open].ends_with('{')).then(|| {
            let message = format!("doubled braces are text, so `{path}` is not filled in");
            Diagnostic::new(Code::BadTemplate, text.locate(open..close + 2), message)
                .with_severity(Severity::Warning)
                .suggest(&format!("{{{path}}}"))
        })
    })
}

/// `prompt: Summarise state.notes`. Beside `{state.notes}` it is only a label.
fn unbraced(template: &Template, is_field: impl Fn(&str) -> bool) -> impl Iterator<Item = Diagnostic> {
    let text = &template.text;
    let marks = text.match_indices("state.").filter(|_| template.syntax() == Syntax::Paths);
    marks.filter_map(move |(start, mark)| {
        let before = &text[..start];
        let starts_a_word =
            before.chars().next_back().is_none_or(|c| c.is_whitespace() || "$('\"".contains(c));
        let field = text[start + mark.len()..].split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        let is_filled_in = || template.placeholders().flat_map(|it| &it.field).any(|it| it.text == field);
        (starts_a_word && !before.trim_end().ends_with('{') && is_field(field) && !is_filled_in()).then(
            || {
                let span = text.locate(start..start + mark.len() + field.len());
                Diagnostic::new(
                    Code::BadTemplate,
                    span,
                    format!("without braces, `state.{field}` is not filled in"),
                )
                .with_severity(Severity::Warning)
                .with_help(format!("write `{{state.{field}}}`"))
            },
        )
    })
}

/// `prompt: Fix bug #12 in {state.file}`
fn cut_short(graph: &Graph, text: &Text) -> Option<Diagnostic> {
    let (file, end) = (&graph.source.text, text.span.end as usize);
    let comment = file.get(end..)?.strip_prefix(" #")?.lines().next()?;
    (comment.starts_with(char::is_numeric) || comment.contains("{state.")).then(|| {
        let span = Span::new(end + 1, end + " #".len() + comment.len());
        Diagnostic::new(Code::BadTemplate, span, "`#` starts a comment, so the text ends before it")
            .with_severity(Severity::Warning)
            .with_help("put the text in quotes")
    })
}

/// `rubric: Answers {question}`
fn not_filled_in(graph: &Graph, key: &str, text: &Text) -> Option<Diagnostic> {
    let template = Template::parse(text, Syntax::Prose, &mut Vec::new());
    let is_field =
        |it: &&Placeholder| it.field.as_ref().is_some_and(|it| graph.state.fields.contains_key(&it.text));
    let is_shell_variable = |it: &&Placeholder| graph.source.text[..it.span.start as usize].ends_with('$');
    let span = template.placeholders().filter(is_field).find(|it| !is_shell_variable(it))?.span;
    let problem =
        Diagnostic::new(Code::BadTemplate, span, format!("`{key}` is no template, so this is not filled in"));
    Some(problem.with_severity(Severity::Warning).with_help("build the node's input with a `template` node"))
}

/// `{user.name}`
fn bare_path(placeholder: &Placeholder) -> Option<Diagnostic> {
    let field = placeholder.field.as_ref().filter(|_| !placeholder.via_state)?;
    placeholder.accesses.iter().any(|access| matches!(access, Access::Attribute(_))).then(|| {
        let edits = vec![Edit { span: Span { end: field.span.start, ..field.span }, text: "state.".into() }];
        let problem =
            Diagnostic::new(Code::BadTemplate, placeholder.span, "a path with dots starts with `state`");
        // A slip such as `{stat.topic}` needs no second `state`.
        match closest(field, ["state"]) {
            Some(state) => Diagnostic { span: field.span, ..problem }.suggest(state),
            None => Diagnostic { fix: Some(Fix { title: "Add `state.`".into(), edits }), ..problem }
                .with_help(format!("write `state.{field}`")),
        }
    })
}

#[test]
fn other_template_languages() {
    crate::check::testing::check(
        "
name: w
state: {topic: cats, user: {name: Ada}}
steps:
  - {id: a, type: llm_call, prompt: '{{ state.topic }} {{label}} {{{topic}}} {user.name}'}
#                                    ^^^^^^^^^^^^^^^^^ bad-template: doubled braces are text, so `state.topic` is not filled in (fix: {state.topic})
#                                                                            ^^^^^^^^^^^ bad-template: a path with dots starts with `state` (fix: state.)
  - {id: b, type: llm_call, prompt: 'On state.topic, in this.state.topic and {{{{ topic }}}}'}
#                                       ^^^^^^^^^^^ bad-template: without braces, `state.topic` is not filled in
  - {id: c, type: llm_call, prompt: 'state.topic = {state.topic}'}
",
    );
}

#[test]
fn text_that_is_not_what_it_seems() {
    crate::check::testing::check(
        "
state: {content: str}
nodes:
  a:
    kind: template
    template: Fix bug #12
#                     ^^^ bad-template: `#` starts a comment, so the text ends before it
    out: content
  b: {kind: judge, rubric: 'Covers {content}'}
#                                  ^^^^^^^^^ bad-template: `rubric` is no template, so this is not filled in
  c: {kind: tool, tool: std.web_search, static: {query: 'News on {content}'}}
#                                                                ^^^^^^^^^ bad-template: `static` is no template, so this is not filled in
  d: {kind: tool, tool: std.shell, static: {command: 'echo ${content}'}}
",
    );
}
