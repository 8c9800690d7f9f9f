use super::*;
use crate::value::Map;

fn state() -> Map {
    serde_json::from_str(r#"{"name": "A \"d\" a", "n": 6, "user": {"tags": ["x", "y"]}, "raw": "{n}"}"#)
        .unwrap()
}

fn parse(text: &str, syntax: Syntax) -> Result<Template, String> {
    let mut problems = Vec::new();
    let template = Template::parse(&Text::verbatim(text, Span::new(0, text.len())), syntax, &mut problems);
    match problems.first() {
        Some(problem) => Err(format!("{} | {}", &text[problem.span.range()], problem.message)),
        None => Ok(template),
    }
}

fn render(text: &str, syntax: Syntax) -> String {
    parse(text, syntax)
        .and_then(|template| template.render(&state()))
        .unwrap_or_else(|error| format!("! {error}"))
}

#[test]
fn fields_render_as_in_python() {
    assert_eq!(render("{{{n:03d}}} {raw} {n!r:>{n}}", Syntax::Fields), "{006} {n}      6");
    assert_eq!(render("{absent}", Syntax::Fields), "! the state has no field `absent`");
}

#[test]
fn paths_are_lenient_at_the_last_hop_only() {
    assert_eq!(
        render("{state.user.tags[-1]}|{user[tags][0]}|{state.absent}|{absent}", Syntax::Paths),
        "y|x||{absent}"
    );
    assert_eq!(render("{state.absent.x}", Syntax::Paths), "! `absent.x` leads through something missing");
}

#[test]
fn faults_are_marked_where_they_stand() {
    assert_eq!(render("a {name b {n}", Syntax::Fields), "! {name | this `{` is never closed");
    assert_eq!(render("a } b", Syntax::Fields), "! } | this `}` closes nothing");
    assert_eq!(
        render("{user.tags}", Syntax::Fields),
        "! {user.tags} | a placeholder here names a whole field"
    );
    assert_eq!(
        render(r#"Reply {"k": 1}"#, Syntax::Paths),
        r#"! {"k": 1} | a placeholder starts with the name of a state field"#
    );
}

#[test]
fn values_in_json_stay_values() {
    let template = parse(r#"{"who": "to {name}", "n": {n}, "text": {name}}"#, Syntax::Prose).unwrap();
    let json = template.render_json(&state()).unwrap().to_json();
    assert_eq!(json, r#"{"who":"to A \"d\" a","n":6,"text":"A \"d\" a"}"#);
}
