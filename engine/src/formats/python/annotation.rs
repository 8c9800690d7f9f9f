//! What a field's annotation says.

use std::rc::Rc;

use super::module::{Module, Term};
use super::{DEPTH, Meaning, Reader};
use crate::graph::{Choice, Initial};
use crate::value::{Str, Type, Value};

pub(super) struct Declared {
    pub(super) ty: Type,
    /// All its values but `None`, if it lists them.
    pub(super) choices: Vec<Choice>,
}

/// What an annotation says beyond the type.
#[derive(Default)]
pub(super) struct Notes {
    /// With the name of its fact, if it gives one.
    pub(super) mirror: Option<Option<Str>>,
    pub(super) initial: Option<Initial>,
    pub(super) is_class_variable: bool,
}

impl Reader<'_> {
    pub(super) fn annotation(
        &mut self,
        module: &Rc<Module>,
        term: &Term,
        notes: &mut Notes,
        depth: usize,
    ) -> Declared {
        let arguments = if let Term::Subscript(_, arguments) = term { &arguments[..] } else { &[] };
        let name = match term {
            Term::Union(options) => return self.union(module, options, notes, depth),
            Term::Literal(Value::Text(quoted)) if depth < DEPTH => {
                return self.annotation(module, &Term::parse(quoted), notes, depth + 1);
            }
            _ => match self.meaning(module, term.subject(), depth) {
                Meaning::Value(home, alias) => return self.annotation(&home, &alias, notes, depth + 1),
                Meaning::Class(home, class) => {
                    let members = self.members(&home, &class, depth).unwrap_or_default();
                    return Declared::one_of(members.into_iter().map(|(_, choice)| choice).collect());
                }
                Meaning::Known(name) => name,
                Meaning::Unknown => return Type::ANY.into(),
            },
        };
        match (name.as_str(), arguments) {
            ("Annotated", [inner, extras @ ..]) => {
                extras.iter().for_each(|extra| self.note(module, extra, notes, depth));
                self.annotation(module, inner, notes, depth)
            }
            ("Optional", [inner]) => self.annotation(module, inner, notes, depth).or_none(true),
            ("Union", options) => self.union(module, options, notes, depth),
            ("Literal", options) => {
                let choice =
                    |option| Some(Choice { value: self.constant(module, option, depth)?, member: None });
                Declared::one_of(options.iter().map(choice).collect::<Option<_>>().unwrap_or_default())
            }
            (other, _) => {
                notes.is_class_variable |= other == "ClassVar";
                type_named(other).unwrap_or(Type::ANY).into()
            }
        }
    }

    fn union(&mut self, module: &Rc<Module>, options: &[Term], notes: &mut Notes, depth: usize) -> Declared {
        let is_none = |term: &Term| matches!(term, Term::Literal(Value::Null));
        let others = options.iter().filter(|it| !is_none(it));
        let parts: Vec<_> = others.map(|it| self.annotation(module, it, notes, depth)).collect();
        let ty = common(parts.iter().map(|part| part.ty));
        let is_listed = parts.iter().all(|part| !part.choices.is_empty());
        let choices = parts.into_iter().filter(|_| is_listed).flat_map(|part| part.choices).collect();
        Declared { ty, choices }.or_none(options.iter().any(is_none))
    }

    /// One of the extras in `Annotated[type, ...]`.
    fn note(&mut self, module: &Rc<Module>, extra: &Term, notes: &mut Notes, depth: usize) {
        match self.meaning(module, extra.subject(), depth) {
            Meaning::Value(home, alias) => self.note(&home, &alias, notes, depth + 1),
            Meaning::Known(name) if name == "Field" => {
                notes.initial = Some(self.initial(module, extra, depth))
            }
            Meaning::Known(name) if name == "Mirror" => {
                let template = extra.argument(0, "template").and_then(|it| self.constant(module, it, depth));
                notes.mirror = Some(template.and_then(|name| name.as_str().map(Str::from)));
            }
            _ => {}
        }
    }
}

impl Declared {
    fn one_of(mut choices: Vec<Choice>) -> Self {
        let has_none = choices.extract_if(.., |choice| choice.value == Value::Null).count() > 0;
        Self { ty: common(choices.iter().map(|choice| Type::of(&choice.value))), choices }.or_none(has_none)
    }

    fn or_none(mut self, is_optional: bool) -> Self {
        self.ty.optional |= is_optional;
        self
    }
}

impl From<Type> for Declared {
    fn from(ty: Type) -> Self {
        Self { ty, choices: Vec::new() }
    }
}

/// The type that a built-in, or a name from `typing` or Pydantic, stands for.
pub(super) fn type_named(name: &str) -> Option<Type> {
    match name {
        "tuple" | "set" | "frozenset" | "List" | "Tuple" | "Set" | "Sequence" | "conlist" => Some(Type::LIST),
        "Dict" | "Mapping" => Some(Type::MAP),
        "constr" | "StrictStr" => Some(Type::TEXT),
        "conint" | "StrictInt" | "PositiveInt" | "NonNegativeInt" => Some(Type::INT),
        "confloat" | "StrictFloat" | "PositiveFloat" | "NonNegativeFloat" => Some(Type::FLOAT),
        "StrictBool" => Some(Type::BOOL),
        _ => Type::named(name),
    }
}

/// The type that they all have, if they do.
fn common(types: impl Iterator<Item = Type>) -> Type {
    let join = |a: Type, b: Type| match a.accepts(b) && a != Type::ANY && b != Type::ANY {
        true => Type { optional: a.optional || b.optional, ..a },
        false => Type::ANY,
    };
    types.reduce(join).unwrap_or(Type::ANY)
}
