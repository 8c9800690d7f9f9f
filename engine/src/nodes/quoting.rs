//! Templates for commands, addresses and bodies, in which a value must stay a value.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::template::Template;
use crate::value::{Map, Value};

/// The argument of a shell tool that holds the variables of [`render_command`]. No graph or model can give it.
pub(crate) const COMMAND_VALUES: &str = "values";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A command in which each placeholder has become a variable, which is added to `values`.
///
/// A shell does not read a variable's value as code. So a misjudged quote can garble a value, but not run it.
pub(super) fn render_command(template: &Template, state: &Map, values: &mut Map) -> Result<String, String> {
    let mut is_possible = true;
    let line = render(template, state, |value, out| {
        let (name, quoting) = (format!("STARPATH_VALUE_{}", values.len() + 1), quoting_at_end(out));
        if quoting != Quoting::Single && out.ends_with('$') && !out.ends_with("\\$") {
            out.insert(out.len() - 1, '\\');
        }
        match quoting {
            Quoting::None => *out += &format!("\"${{{name}}}\""),
            Quoting::Single => *out += &format!("'\"${{{name}}}\"'"),
            Quoting::Double => *out += &format!("${{{name}}}"),
            Quoting::Verbatim => is_possible = false,
        }
        values.insert(name.into(), value.into());
    })?;
    let impossible = "a value cannot go into a here-document whose word is quoted; write it as `<<EOF`";
    if is_possible { Ok(line) } else { Err(impossible.to_owned()) }
}

/// A value at the start is taken as the base address. Others cannot leave their place in the path or the query.
pub(crate) fn render_url(template: &Template, state: &Map) -> Result<String, String> {
    render(template, state, |value, out| {
        if out.is_empty() {
            return out.push_str(value);
        }
        let keeps_slashes = !out.contains(['?', '#']) && !value.split('/').any(|part| part == "..");
        *out += &if keeps_slashes { in_path(value) } else { in_query(value) };
    })
}

pub(crate) fn in_path(value: &str) -> String {
    const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED.remove(b'/').remove(b':');
    utf8_percent_encode(value, ESCAPED_IN_PATH).to_string()
}

pub(crate) fn in_query(value: &str) -> String {
    utf8_percent_encode(value, ESCAPED).to_string()
}

/// Data if the template is written as JSON, and otherwise text.
pub(crate) fn render_body(template: &Template, state: &Map) -> Result<Value, String> {
    let data = template.render_json(state).ok().filter(|it| matches!(it, Value::Map(_) | Value::List(_)));
    data.map_or_else(|| template.render(state).map(Value::from), Ok)
}

fn render(
    template: &Template,
    state: &Map,
    mut insert: impl FnMut(&str, &mut String),
) -> Result<String, String> {
    // A lone placeholder is the whole command or address, and braces that name no field are just text.
    let text = template.text.trim();
    let is_lone = text.starts_with('{') && text.find('}') == Some(text.len() - 1);
    template.render_with(state, |placeholder, value, out| {
        let is_unfilled = !placeholder.via_state
            && placeholder.field.as_ref().is_some_and(|it| !state.contains_key(&it.text));
        if is_unfilled || is_lone { out.push_str(&value.to_text()) } else { insert(&value.to_text(), out) }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Single,
    /// Also the body of a here-document.
    Double,
    /// The body of a here-document in which nothing is expanded.
    Verbatim,
}

fn quoting_at_end(command: &str) -> Quoting {
    let (mut quoting, mut outer, mut rest) = (Quoting::None, Vec::new(), command);
    let mut before = ' ';
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match (quoting, c) {
            (Quoting::Single, '\'') | (Quoting::Double, '"') => quoting = Quoting::None,
            (Quoting::Single, _) => {}
            (_, '\\') => rest = &rest[rest.ceil_char_boundary(1)..],
            (_, '(') if before == '$' || quoting == Quoting::None => {
                outer.push(std::mem::replace(&mut quoting, Quoting::None))
            }
            (Quoting::Double, _) => {}
            (_, ')') => quoting = outer.pop().unwrap_or(Quoting::None),
            (_, '\'') => quoting = Quoting::Single,
            (_, '"') => quoting = Quoting::Double,
            (_, '#') if before.is_whitespace() => rest = rest.trim_start_matches(|c| c != '\n'),
            (_, '<') if before == '<' => match after_here_document(rest) {
                Some(after) => rest = after,
                None if rest.trim_start_matches(['-', ' ']).starts_with(['\'', '"', '\\']) => {
                    return Quoting::Verbatim;
                }
                None => return Quoting::Double,
            },
            _ => {}
        }
        before = c;
    }
    quoting
}

/// What follows the here-document whose `<<` came before `text`; nothing if its body has begun and not ended.
fn after_here_document(text: &str) -> Option<&str> {
    let Some((opening, mut body)) = text.split_once('\n') else { return Some(text) };
    let word = opening.split(|c: char| !c.is_alphanumeric() && c != '_').find(|it| !it.is_empty())?;
    loop {
        let (line, rest) = body.split_once('\n')?;
        if line.trim() == word {
            return Some(rest);
        }
        body = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Span;
    use crate::syntax::Text;
    use crate::template::Syntax;

    fn with<T>(text: &str, value: &str, render: impl Fn(&Template, &Map) -> T) -> T {
        let text = Text::verbatim(text, Span::new(0, text.len()));
        let state = [("x".into(), value.into()), ("base".into(), "http://h:1/v1".into())];
        render(&Template::parse(&text, Syntax::Paths, &mut Vec::new()), &state.into_iter().collect())
    }

    #[test]
    fn a_value_in_a_command_is_a_variable_however_it_is_quoted() {
        let command = |text| with(text, "a b", |it, state| render_command(it, state, &mut Map::default()));
        for (text, expected) in [
            ("echo {x}", r#"echo "V""#),
            ("echo 'say {x}'", r#"echo 'say '"V"''"#),
            (r#"echo "it's ${x}""#, r#"echo "it's \$V""#),
            (r#"echo "$(cat {x})""#, r#"echo "$(cat "V")""#),
            ("# it's\necho \\' {x}", "# it's\necho \\' \"V\""),
            ("cat <<EOF\nit's {x}\nEOF", "cat <<EOF\nit's V\nEOF"),
            ("cat <<EOF\nit's\nEOF\nls {x}", "cat <<EOF\nit's\nEOF\nls \"V\""),
            ("echo ${HOME}", "echo ${HOME}"),
            ("{state.x}", "a b"),
        ] {
            assert_eq!(command(text).unwrap().replace("${STARPATH_VALUE_1}", "V"), expected);
        }
        assert!(command("cat <<'EOF'\n{x}\nEOF").unwrap_err().contains("here-document"));
    }

    #[test]
    fn a_value_in_an_address_keeps_its_place() {
        let url = |text, value| with(text, value, render_url).unwrap();
        assert_eq!(url("{base}/repos/{x}", "a/b c?"), "http://h:1/v1/repos/a/b%20c%3F");
        assert_eq!(url("{base}/{x}", "../admin"), "http://h:1/v1/..%2Fadmin");
        assert_eq!(url("{base}?q={x}", "é&n=1#"), "http://h:1/v1?q=%C3%A9%26n%3D1%23");
    }

    #[test]
    fn a_value_in_a_json_body_cannot_add_keys() {
        let body = |text| with(text, r#"", "admin": "1"#, render_body).unwrap();
        assert_eq!(body(r#"{{"name": "{x}"}}"#), Value::map([("name", r#"", "admin": "1"#.into())]));
        assert_eq!(body("name: {x}"), r#"name: ", "admin": "1"#.into());
    }
}
