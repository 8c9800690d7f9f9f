//! The members of a Python enum. A state holds a member as its value.

use std::rc::Rc;

use super::module::{Class, Module, Term};
use super::{Meaning, Reader};
use crate::graph::Choice;
use crate::value::{Str, Value};

impl Reader<'_> {
    /// The value of `Status.DONE` or `Status.DONE.value`.
    pub(super) fn member(&mut self, module: &Rc<Module>, path: &[Str], depth: usize) -> Option<Value> {
        let (name, owner) = path.strip_suffix(&["value".into()]).unwrap_or(path).split_last()?;
        let Meaning::Class(home, class) = self.meaning(module, &Term::Name(owner.to_vec()), depth) else {
            return None;
        };
        let (_, choice) =
            self.members(&home, &class, depth)?.into_iter().find(|(member, _)| member == name)?;
        Some(choice.value)
    }

    /// By name. `None` unless `class` is an enum of which every value can be read.
    pub(super) fn members(
        &mut self,
        module: &Rc<Module>,
        class: &Class,
        depth: usize,
    ) -> Option<Vec<(Str, Choice)>> {
        let Meaning::Known(kind) = self.meaning(module, class.bases.last()?, depth) else { return None };
        if !matches!(kind.as_str(), "Enum" | "StrEnum" | "IntEnum") {
            return None;
        }
        let mut members: Vec<(Str, Choice)> = Vec::new();
        for (name, term) in class.constants.iter().filter(|(name, _)| !name.starts_with('_')) {
            let is_auto =
                matches!(self.meaning(module, term.subject(), depth), Meaning::Known(it) if it == "auto");
            let value = match (is_auto, members.last()) {
                (false, _) => self.constant(module, term, depth + 1)?,
                _ if kind == "StrEnum" => name.to_lowercase().into(),
                (_, Some((_, last))) => last.value.as_int()?.checked_add(1)?.into(),
                (_, None) => Value::Int(1),
            };
            let member = (kind == "Enum").then(|| format!("{}.{name}", class.name).into());
            members.push((name.clone(), Choice { value, member }));
        }
        Some(members)
    }
}
