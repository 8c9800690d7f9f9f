//! Reads a Pydantic state class from its source. Nothing is imported or run.

mod annotation;
mod enums;
mod module;
mod resolve;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use annotation::{Declared, Notes};
use module::{Attribute, Class, Module, Term};
use resolve::Meaning;
pub(super) use resolve::Resolver;

use crate::diagnostic::{Name, Span};
use crate::graph::{Field, Initial, Openness, StateSchema};
use crate::limits;
use crate::sources::Sources;
use crate::value::{Type, Value};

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
        if class.allows_extra() {
            self.state.openness = Openness::Unknown;
        }
        class.attributes.iter().for_each(|attribute| self.attribute(module, attribute));
    }

    fn attribute(&mut self, module: &Rc<Module>, Attribute { name, annotation, default }: &Attribute) {
        let mut notes = Notes::default();
        let Declared { ty, choices } = self.annotation(module, annotation, &mut notes, 0);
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
        let file = Some(module.path.clone());
        self.state.declare(Field { name: name.clone(), file, ty, initial, mirror, choices });
    }

    fn initial(&mut self, module: &Rc<Module>, term: &Term, depth: usize) -> Initial {
        match (term, self.meaning(module, term.subject(), depth)) {
            (Term::Literal(value), _) => Initial::Value(value.clone()),
            (Term::Ellipsis, _) => Initial::Required,
            (Term::Name(_), Meaning::Value(home, constant)) => self.initial(&home, &constant, depth + 1),
            (Term::Name(path), _) => {
                self.member(module, path, depth).map_or(Initial::Computed, Initial::Value)
            }
            (Term::Call { .. }, Meaning::Known(name)) if name == "Field" => {
                match (term.argument(0, "default"), term.argument(usize::MAX, "default_factory")) {
                    (Some(default), _) => self.initial(module, default, depth),
                    (None, Some(Term::Lambda(body))) => self.initial(module, body, depth),
                    (None, Some(factory)) => made_by(self.meaning(module, factory.subject(), depth)),
                    (None, None) => Initial::Required,
                }
            }
            (Term::Call { positional, keywords, .. }, factory)
                if positional.is_empty() && keywords.is_empty() =>
            {
                made_by(factory)
            }
            _ => Initial::Computed,
        }
    }

    fn constant(&mut self, module: &Rc<Module>, term: &Term, depth: usize) -> Option<Value> {
        if let Initial::Value(value) = self.initial(module, term, depth) { Some(value) } else { None }
    }

    fn meaning(&mut self, module: &Rc<Module>, term: &Term, depth: usize) -> Meaning {
        self.work += 1;
        match term {
            Term::Name(path) if depth < DEPTH && self.work < limits::VALUES => {
                self.resolver.dotted(module, path)
            }
            _ => Meaning::Unknown,
        }
    }
}

/// What calling `factory` without arguments gives.
fn made_by(factory: Meaning) -> Initial {
    match factory {
        Meaning::Known(name) if let Some(ty) = annotation::type_named(&name) => Initial::Value(ty.zero()),
        _ => Initial::Computed,
    }
}
