use super::functions::Control;
use super::{Atom, Function};
use crate::diagnostic::Span;
use crate::rules::allowance::Allowance;
use crate::value::Str;

pub type Bindings = Vec<(Str, Atom)>;

/// A function call or one of its arguments.
#[derive(Clone, Debug)]
pub struct Term {
    pub span: Span,
    pub kind: TermKind,
}

#[derive(Clone, Debug)]
pub enum TermKind {
    Atom(Atom),
    Variable(Str),
    Call(&'static Function, Vec<Term>),
}

impl Term {
    pub fn variable(&self) -> Option<&Str> {
        if let TermKind::Variable(name) = &self.kind { Some(name) } else { None }
    }

    /// Calls `visit` on this term and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        if let TermKind::Call(_, arguments) = &self.kind {
            arguments.iter().for_each(|argument| argument.walk(visit));
        }
    }

    pub fn evaluate(&self, bindings: &Bindings) -> Result<Atom, String> {
        self.work_out(bindings, &Allowance::default())
    }

    fn work_out(&self, bindings: &Bindings, allowance: &Allowance) -> Result<Atom, String> {
        let value = |term: &Self| term.work_out(bindings, allowance);
        let (function, arguments) = match &self.kind {
            TermKind::Atom(atom) => return Ok(atom.clone()),
            TermKind::Variable(name) => {
                let bound = bindings.iter().find(|(bound, _)| bound == name);
                return bound.map(|(_, atom)| atom.clone()).ok_or_else(|| format!("`?{name}` is not bound"));
            }
            TermKind::Call(function, arguments) => (function, arguments),
        };
        if function.control == Control::Branches {
            let branch = if value(&arguments[0])?.is_true() { 2 } else { 4 };
            return arguments.get(branch).map_or(Ok(false.into()), value);
        }
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let value = value(argument)?;
            if function.control == Control::StopsAt(value.is_true()) {
                return Ok(value.is_true().into());
            }
            values.push(value);
        }
        let result = function.apply(&values).and_then(|atom| allowance.spend(atom.bytes()).map(|()| atom));
        result.map_err(|why| format!("in `{self}`, {why}"))
    }
}
