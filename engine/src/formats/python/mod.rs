//! Reads a Pydantic state class from its source. Nothing is imported or run.

mod module;
mod resolve;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use module::{Attribute, Class, Module, Term};
use resolve::Meaning;
pub(super) use resolve::Resolver;

use crate::diagnostic::{Name, Span};
use crate::graph::{Field, Initial, Openness, StateSchema};
use crate::sources::Sources;
use crate::value::{Str, Type, Value};

/// How far bases and aliases are followed, which also ends their cycles.
const DEPTH: usize = 24;

/// Where `module:Class` is defined, for a graph in `folder`.
pub fn find_class(sources: &dyn Sources, folder: &Path, reference: &str) -> Option<(PathBuf, Span)> {
    let (module, class) = Resolver::new(sources, folder).class(reference)?;
    Some((module.path.clone(), class.name.span))
}

/// Declares the fields of `class`. What cannot be found leaves the state's other names unknown.
pub(super) fn declare_fields(state: &mut StateSchema, sources: &dyn Sources, folder: &Path, class: Name) {
    let mut reader = Reader { resolver: Resolver::new(sources, folder), state, work: 0 };
    match reader.resolver.class(&class) {
        Some((module, class)) => reader.class(&module, &class, 0),
        None => reader.state.openness = Openness::Unknown,
    }
    state.class = Some(class);
}

struct Reader<'a> {
    resolver: Resolver<'a>,
    state: &'a mut StateSchema,
    work: usize,
}

/// What an annotation says beyond the type.
#[derive(Default)]
struct Notes {
    mirror: Option<Option<Str>>,
    initial: Option<Initial>,
    is_class_variable: bool,
}

impl Reader<'_> {
    fn class(&mut self, module: &Rc<Module>, class: &Class, depth: usize) {
        // Pydantic collects fields from the last base to the first, and then the class's own.
        for base in class.bases.iter().rev() {
            match self.meaning(module, base.subject(), depth) {
                Meaning::Class(home, base) => self.class(&home, &base, depth + 1),
                Meaning::Known(name)
                    if matches!(name.as_str(), "BaseModel" | "Generic" | "object" | "ABC") => {}
                _ => self.state.openness = Openness::Unknown,
            }
        }
        class.attributes.iter().for_each(|attribute| self.attribute(module, attribute));
    }

    fn attribute(&mut self, module: &Rc<Module>, Attribute { name, annotation, default }: &Attribute) {
        let mut notes = Notes::default();
        let ty = self.annotation(module, annotation, &mut notes, 0);
        if notes.is_class_variable || name.starts_with('_') || name.text == "model_config" {
            return;
        }
        let initial = default
            .as_ref()
            .map(|default| self.initial(module, default, 0))
            .filter(|it| *it != Initial::Required);
        let initial = initial.or(notes.initial).unwrap_or(Initial::Required);
        // Pydantic does not hold a default against its type, and `x: str = None` is common.
        let ty = Type { optional: ty.optional || initial == Initial::Value(Value::Null), ..ty };
        let mirror = notes
            .mirror
            .map(|template| template.map_or_else(|| name.text.clone(), |it| it.replace('.', "-").into()));
        self.state.declare(Field {
            name: name.clone(),
            file: Some(module.path.clone()),
            ty,
            initial,
            mirror,
        });
    }

    fn annotation(&mut self, module: &Rc<Module>, term: &Term, notes: &mut Notes, depth: usize) -> Type {
        let arguments = if let Term::Subscript(_, arguments) = term { &arguments[..] } else { &[] };
        let name = match term {
            Term::Union(options) => return self.union(module, options, notes, depth),
            Term::Literal(Value::Text(quoted)) if depth < DEPTH => {
                return self.annotation(module, &Term::parse(quoted), notes, depth + 1);
            }
            _ => match self.meaning(module, term.subject(), depth) {
                Meaning::Value(home, alias) => return self.annotation(&home, &alias, notes, depth + 1),
                Meaning::Known(name) => name,
                _ => return Type::ANY,
            },
        };
        match (name.as_str(), arguments) {
            ("Annotated", [inner, extras @ ..]) => {
                extras.iter().for_each(|extra| self.note(module, extra, notes, depth));
                self.annotation(module, inner, notes, depth)
            }
            ("Optional", [inner]) => Type { optional: true, ..self.annotation(module, inner, notes, depth) },
            ("Union", options) => self.union(module, options, notes, depth),
            ("Literal", options) => common(
                options.iter().map(|it| if let Term::Literal(it) = it { Type::of(it) } else { Type::ANY }),
            ),
            ("ClassVar", _) => {
                notes.is_class_variable = true;
                Type::ANY
            }
            ("List" | "Sequence", _) => Type::LIST,
            ("Dict" | "Mapping", _) => Type::MAP,
            (other, _) => Type::named(other).unwrap_or(Type::ANY),
        }
    }

    fn union(&mut self, module: &Rc<Module>, options: &[Term], notes: &mut Notes, depth: usize) -> Type {
        let is_none = |term: &Term| matches!(term, Term::Literal(Value::Null));
        let ty = common(
            options.iter().filter(|it| !is_none(it)).map(|it| self.annotation(module, it, notes, depth)),
        );
        Type { optional: ty.optional || options.iter().any(is_none), ..ty }
    }

    /// One of the extras in `Annotated[type, ...]`.
    fn note(&mut self, module: &Rc<Module>, extra: &Term, notes: &mut Notes, depth: usize) {
        match self.meaning(module, extra.subject(), depth) {
            Meaning::Value(home, alias) => self.note(&home, &alias, notes, depth + 1),
            Meaning::Known(name) if name == "Field" => {
                notes.initial = Some(self.initial(module, extra, depth))
            }
            Meaning::Known(name) if name == "Mirror" => {
                let template =
                    extra.argument(0, "template").map(|template| self.initial(module, template, depth));
                notes.mirror = Some(if let Some(Initial::Value(Value::Text(name))) = template {
                    Some(name)
                } else {
                    None
                });
            }
            _ => {}
        }
    }

    fn initial(&mut self, module: &Rc<Module>, term: &Term, depth: usize) -> Initial {
        match (term, self.meaning(module, term.subject(), depth)) {
            (Term::Literal(value), _) => Initial::Value(value.clone()),
            (Term::Ellipsis, _) => Initial::Required,
            (Term::Name(_), Meaning::Value(home, constant)) => self.initial(&home, &constant, depth + 1),
            (Term::Call { .. }, Meaning::Known(name)) if name == "Field" => {
                match (term.argument(0, "default"), term.argument(usize::MAX, "default_factory")) {
                    (Some(default), _) => self.initial(module, default, depth),
                    (None, Some(Term::Lambda(body))) => self.initial(module, body, depth),
                    (None, Some(factory)) => match self.meaning(module, factory.subject(), depth) {
                        Meaning::Known(name) if let Some(ty) = Type::named(&name) => {
                            Initial::Value(ty.zero())
                        }
                        _ => Initial::Computed,
                    },
                    (None, None) => Initial::Required,
                }
            }
            _ => Initial::Computed,
        }
    }

    fn meaning(&mut self, module: &Rc<Module>, term: &Term, depth: usize) -> Meaning {
        self.work += 1;
        match term {
            Term::Name(path) if depth < DEPTH && self.work < crate::limits::VALUES => {
                self.resolver.dotted(module, path)
            }
            _ => Meaning::Unknown,
        }
    }
}

/// The type that they all have, if they do.
fn common(types: impl Iterator<Item = Type>) -> Type {
    types
        .reduce(|a, b| if a.accepts(b) && a != Type::ANY && b != Type::ANY { a } else { Type::ANY })
        .unwrap_or(Type::ANY)
}
