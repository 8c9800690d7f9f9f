use std::ops::Range;

use super::{Access, Format, Part, Placeholder, Syntax, Template, is_identifier};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::Text;
use crate::value::{FormatSpec, Value};

const LITERAL_BRACES: &str = "for a literal brace, write `{{` or `}}`";

impl Template {
    /// Reads as much as it can. A faulty placeholder is reported and left out.
    pub fn parse(text: &Text, syntax: Syntax, problems: &mut Vec<Diagnostic>) -> Self {
        let mut parser = Parser { text, syntax, problems };
        let parts = if syntax == Syntax::Prose { parser.prose() } else { parser.parts(0..text.len(), false) };
        Self { text: text.clone(), syntax, parts }
    }

    /// The body of a webhook, which is often JSON written with its braces single.
    pub fn parse_body(text: &Text) -> Self {
        let mut problems = Vec::new();
        let template = Self::parse(text, Syntax::Paths, &mut problems);
        if problems.is_empty() { template } else { Self::parse(text, Syntax::Prose, &mut problems) }
    }

    /// A template that is all text, whatever braces it holds.
    pub fn literal(text: &Text) -> Self {
        Self { text: text.clone(), syntax: Syntax::Prose, parts: vec![Part::Literal(0..text.len())] }
    }
}

struct Parser<'a> {
    text: &'a Text,
    syntax: Syntax,
    problems: &'a mut Vec<Diagnostic>,
}

impl Parser<'_> {
    fn prose(&mut self) -> Vec<Part> {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (open, _) in self.text.match_indices('{') {
            let rest = &self.text[open + 1..];
            let name = &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];
            if is_identifier(name) && rest[name.len()..].starts_with('}') {
                parts.push(Part::Literal(done..open));
                done = open + name.len() + 2;
                parts.extend(self.placeholder(open..done, false));
            }
        }
        parts.push(Part::Literal(done..self.text.len()));
        parts
    }

    fn parts(&mut self, range: Range<usize>, nested: bool) -> Vec<Part> {
        let text = &self.text[..range.end];
        let (mut parts, mut at) = (Vec::new(), range.start);
        while let Some(brace) = text[at..].find(['{', '}']).map(|found| at + found) {
            let doubled = text[brace..].starts_with("{{") || text[brace..].starts_with("}}");
            parts.push(Part::Literal(at..brace + usize::from(doubled)));
            at = brace + 1 + usize::from(doubled);
            if doubled {
                continue;
            }
            if text[brace..].starts_with('}') {
                self.report(brace..at, "this `}` closes nothing", LITERAL_BRACES);
            } else if let Some(len) = closing_brace(&text[brace..]) {
                at = brace + len;
                parts.extend(self.placeholder(brace..at, nested));
            } else {
                let word = text[at..].find(|c: char| !c.is_alphanumeric() && !"_.[]".contains(c));
                at = word.map_or(text.len(), |len| at + len);
                self.report(
                    brace..at,
                    "this `{` is never closed",
                    "add `}`, or write `{{` for a literal brace",
                );
            }
        }
        parts.push(Part::Literal(at..range.end));
        parts
    }

    fn placeholder(&mut self, whole: Range<usize>, nested: bool) -> Option<Part> {
        match self.try_placeholder(whole.clone(), nested) {
            Ok(placeholder) => Some(Part::Placeholder(Box::new(placeholder))),
            Err((message, help)) => {
                self.report(whole, &message, help);
                None
            }
        }
    }

    fn try_placeholder(
        &mut self,
        whole: Range<usize>,
        nested: bool,
    ) -> Result<Placeholder, (String, &'static str)> {
        let text = self.text;
        let (start, end) = (whole.start + 1, whole.end - 1);
        let until = |from: usize, stops: &[char]| text[from..end].find(stops).map_or(end, |len| from + len);
        let mut at = until(start, &['.', '[', '!', ':']);
        let root = text.name_at(start..at);
        let mut accesses = Vec::new();
        while text[at..].starts_with(['.', '[']) {
            let is_item = text[at..].starts_with('[');
            let stop = if is_item { until(at, &[']']) } else { until(at + 1, &['.', '[', '!', ':']) };
            if stop == at + 1 || (is_item && stop == end) {
                return Err(("this placeholder's path is unfinished".into(), "write it as `{state.a.b[0]}`"));
            }
            accesses.push(if is_item { Access::Item } else { Access::Attribute }(text.name_at(at + 1..stop)));
            at = stop + usize::from(is_item);
        }
        // `{ topic }` is a slip for a field, and AgentLoom leaves it as written.
        let is_name =
            is_identifier(&root) || (self.syntax == Syntax::Paths && at == end && is_open_name(&root));
        if !is_name {
            return Err(("a placeholder starts with the name of a state field".into(), LITERAL_BRACES));
        }
        if self.syntax == Syntax::Fields && !accesses.is_empty() {
            return Err((
                "a placeholder here names a whole field".into(),
                if root.text == "state" {
                    "leave out `state.`"
                } else {
                    "remove what follows the field's name"
                },
            ));
        }
        let spec_start = until(at, &[':']);
        let conversion = match &text[at..spec_start] {
            "" => None,
            conversion @ ("!r" | "!s" | "!a") => conversion.chars().last(),
            other => return Err((format!("`{other}` is not a conversion"), "use `!r`, `!s` or `!a`")),
        };
        let format = match text.get(spec_start + 1..end).unwrap_or_default() {
            "" => Format::None,
            spec if !spec.contains('{') => {
                Format::Fixed(FormatSpec::parse(spec).map_err(|why| (why, LITERAL_BRACES))?)
            }
            _ if nested => return Err(("format specs nest only one level deep".into(), LITERAL_BRACES)),
            _ => Format::Nested(self.parts(spec_start + 1..end, true)),
        };
        let via_state = self.syntax == Syntax::Paths && root.text == "state";
        let field = match via_state {
            true => (!accesses.is_empty()).then(|| accesses.remove(0).name().clone()),
            false => Some(root),
        };
        Ok(Placeholder { span: text.locate(whole), field, accesses, via_state, conversion, format })
    }

    fn report(&mut self, range: Range<usize>, message: &str, help: &str) {
        self.problems
            .push(Diagnostic::new(Code::BadTemplate, self.text.locate(range), message).with_help(help));
    }
}

/// Python takes any text for a name, except none and a position.
fn is_open_name(text: &str) -> bool {
    !text.is_empty() && !text.contains('{') && !matches!(Value::parse_number(text), Some(Value::Int(_)))
}

/// The length of the placeholder that starts `text`. Only its format spec may hold braces.
fn closing_brace(text: &str) -> Option<usize> {
    let (mut depth, mut in_spec) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b':' => in_spec = true,
            b'{' if (depth > 0 && !in_spec) || depth > 8 => return None,
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at + 1),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}
