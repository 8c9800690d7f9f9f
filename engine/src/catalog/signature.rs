//! An inline DSPy signature, such as `question, context: list[str] -> answer`.

use crate::diagnostic::Name;
use crate::syntax::Text;
use crate::template::is_identifier;
use crate::value::Type;

#[derive(Debug)]
pub struct Signature {
    pub inputs: Vec<(Name, Type)>,
    pub outputs: Vec<(Name, Type)>,
}

impl Signature {
    pub fn parse(text: &Text) -> Option<Self> {
        let arrow = text.find("->")?;
        Some(Self { inputs: fields(text, 0, arrow)?, outputs: fields(text, arrow + 2, text.len())? })
    }
}

fn fields(text: &Text, start: usize, end: usize) -> Option<Vec<(Name, Type)>> {
    let (mut depth, mut at) = (0, start);
    let parts = text[start..end].split(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    });
    let fields = parts.map(|part| {
        let (name, annotation) = part.split_once(':').unwrap_or((part, "str"));
        let first = at + name.len() - name.trim_start().len();
        at += part.len() + 1;
        let ty =
            annotation.split('[').next().and_then(|outer| Type::named(outer.trim())).unwrap_or(Type::ANY);
        is_identifier(name.trim()).then(|| (text.name_at(first..first + name.trim().len()), ty))
    });
    fields.collect()
}
