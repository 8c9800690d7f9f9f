//! An inline DSPy signature, such as `question, context: list[str] -> answer`.

use crate::diagnostic::Name;
use crate::syntax::Text;
use crate::template::is_identifier;
use crate::value::Type;

#[derive(Debug)]
pub struct Signature {
    pub inputs: Vec<(Name, Type)>,
    pub outputs: Vec<(Name, Type)>,
    /// The type of each output as it is written, such as `list[str]`.
    pub annotations: Vec<String>,
}

impl Signature {
    pub fn parse(text: &Text) -> Option<Self> {
        let arrow = text.find("->")?;
        let (inputs, _): (_, Vec<_>) = fields(text, 0, arrow)?.into_iter().unzip();
        let (outputs, annotations) = fields(text, arrow + 2, text.len())?.into_iter().unzip();
        Some(Self { inputs, outputs, annotations })
    }
}

fn fields(text: &Text, start: usize, end: usize) -> Option<Vec<((Name, Type), String)>> {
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
        let field = || (text.name_at(first..first + name.trim().len()), ty);
        is_identifier(name.trim()).then(|| (field(), annotation.trim().to_owned()))
    });
    fields.collect()
}
