//! Follows a Python name through imports to where it is defined.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::module::{Binding, Class, Import, Module, Term};
use crate::diagnostic::closest;
use crate::sources::Sources;
use crate::value::Str;

/// Libraries whose names are taken at their word, so that they need not be installed or read.
const LIBRARIES: [&str; 7] =
    ["typing", "typing_extensions", "pydantic", "collections", "abc", "enum", "builtins"];
/// Look-ups for one name, which also ends import cycles.
const WORK: usize = 200;

pub(super) enum Meaning {
    Class(Rc<Module>, Rc<Class>),
    Value(Rc<Module>, Rc<Term>),
    /// A built-in, or a name from a well-known library.
    Known(Str),
    Unknown,
}

pub(in crate::formats) struct Resolver<'a> {
    sources: &'a dyn Sources,
    roots: Vec<PathBuf>,
    /// By path without `.py`.
    modules: FxHashMap<PathBuf, Option<Rc<Module>>>,
    work: usize,
}

impl<'a> Resolver<'a> {
    pub(in crate::formats) fn new(sources: &'a dyn Sources, folder: &Path) -> Self {
        Self { sources, roots: sources.module_roots(folder), modules: FxHashMap::default(), work: 0 }
    }

    pub(super) fn class(&mut self, reference: &str) -> Option<(Rc<Module>, Rc<Class>)> {
        let path: Vec<Str> = reference.split([':', '.']).map(Str::from).collect();
        let mut meaning = self.absolute(self.roots.clone(), &path);
        while let Meaning::Value(module, alias) = &meaning
            && let Term::Name(path) = &**alias
        {
            meaning = self.within(module, path);
        }
        if let Meaning::Class(module, class) = meaning { Some((module, class)) } else { None }
    }

    /// The class that `name` is a slip for, if `module` can be found and has no such name.
    pub(in crate::formats) fn intended_class(&mut self, module: &str, name: &str) -> Option<Str> {
        let path: Vec<Str> = module.split('.').map(Str::from).collect();
        let module = self.find(self.roots.clone(), &path)?;
        if module.bindings.contains_key(name) || !module.stars.is_empty() {
            return None;
        }
        let classes = module.bindings.iter().filter(|(_, binding)| matches!(binding, Binding::Class(_)));
        closest(name, classes.map(|(name, _)| name.as_str())).map(Str::from)
    }

    /// What `a.b.c` means in `module`.
    pub(super) fn dotted(&mut self, module: &Rc<Module>, path: &[Str]) -> Meaning {
        self.work = 0;
        self.within(module, path)
    }

    fn within(&mut self, module: &Rc<Module>, path: &[Str]) -> Meaning {
        self.work += 1;
        let Some((first, rest)) = path.split_first().filter(|_| self.work < WORK) else {
            return Meaning::Unknown;
        };
        match (module.bindings.get(first), rest) {
            (Some(Binding::Class(class)), []) => Meaning::Class(module.clone(), class.clone()),
            (Some(Binding::Value(term)), []) => Meaning::Value(module.clone(), term.clone()),
            (Some(Binding::Import(import)), _) => self.imported(module, import, rest),
            (None, []) => {
                let mut starred = module.stars.iter().map(|star| self.imported(module, star, path));
                let defined =
                    starred.find(|meaning| matches!(meaning, Meaning::Class(..) | Meaning::Value(..)));
                defined.unwrap_or_else(|| Meaning::Known(first.clone()))
            }
            _ => Meaning::Unknown,
        }
    }

    fn imported(&mut self, module: &Module, import: &Import, rest: &[Str]) -> Meaning {
        let path = [&import.path, rest].concat();
        match (import.level, &path[..]) {
            (0, [library, .., name]) if LIBRARIES.contains(&library.as_str()) => Meaning::Known(name.clone()),
            (0, [library, .., name]) if library == "stargraph" && name == "Mirror" => {
                Meaning::Known(name.clone())
            }
            (0, _) => self.absolute(self.roots.clone(), &path),
            (level, _) => self.absolute(
                module.path.ancestors().nth(level).map(Path::to_owned).into_iter().collect(),
                &path,
            ),
        }
    }

    /// The last part of `path`, in the module that the others name under one of `roots`.
    fn absolute(&mut self, roots: Vec<PathBuf>, path: &[Str]) -> Meaning {
        let Some((name, parents)) = path.split_last() else { return Meaning::Unknown };
        let module = self.find(roots, parents);
        module.map_or(Meaning::Unknown, |module| self.within(&module, std::slice::from_ref(name)))
    }

    fn find(&mut self, roots: Vec<PathBuf>, path: &[Str]) -> Option<Rc<Module>> {
        roots.into_iter().find_map(|mut stem| {
            stem.extend(path.iter().map(Str::as_str));
            self.module(stem)
        })
    }

    fn module(&mut self, stem: PathBuf) -> Option<Rc<Module>> {
        let read = |stem: &PathBuf| {
            let mut files = [stem.join("__init__.py"), stem.with_added_extension("py")].into_iter();
            let (text, path) = files.find_map(|path| Some((self.sources.read(&path).ok()?, path)))?;
            // A broken file still shadows those of its name in later roots.
            Module::parse(path.clone(), &text).or_else(|| Module::parse(path, "")).map(Rc::new)
        };
        self.modules.entry(stem).or_insert_with_key(read).clone()
    }
}
