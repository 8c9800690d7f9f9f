//! Conditions as CLIPS text.

use std::fmt::{self, Display};

use super::{Term, TermKind};
use crate::rules::{Condition, Constraint, Pattern};

pub(super) fn joined<T: Display>(items: &[T], separator: &str) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.iter().enumerate();
        items.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { separator }))
    })
}

impl Condition {
    /// As it stands before a rule's `=>`, with no `and` around it.
    pub fn to_clips(&self) -> String {
        joined(self.conjuncts(), " ").to_string()
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All(parts) => write!(f, "(and {})", joined(parts, " ")),
            Self::Any(parts) => write!(f, "(or {})", joined(parts, " ")),
            Self::Not(inner, _) => write!(f, "(not {inner})"),
            Self::Exists(inner) => write!(f, "(exists {inner})"),
            Self::Pattern(pattern) => pattern.fmt(f),
            Self::Test(term) => write!(f, "(test {term})"),
            Self::Expression(expression) => write!(f, "(if {:?})", expression.text.trim()),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}", self.fact)?;
        self.slots.iter().try_for_each(|slot| write!(f, " ({} {})", slot.name, slot.constraint))?;
        f.write_str(")")
    }
}

impl Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Anything => f.write_str("?"),
            Self::Is(atom, _) => atom.fmt(f),
            Self::Variable(name) => write!(f, "?{name}"),
            Self::Not(inner) => write!(f, "~{inner}"),
            Self::All(parts) => joined(parts, "&").fmt(f),
            Self::Any(parts) => joined(parts, "|").fmt(f),
            Self::Holds(term) => write!(f, ":{term}"),
            Self::Equals(term) => write!(f, "={term}"),
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            TermKind::Atom(atom) => atom.fmt(f),
            TermKind::Variable(name) => write!(f, "?{name}"),
            TermKind::Call(function, arguments) if arguments.is_empty() => write!(f, "({})", function.name),
            TermKind::Call(function, arguments) => {
                write!(f, "({} {})", function.name, joined(arguments, " "))
            }
        }
    }
}
