//! Python-like expressions: router conditions, `if` routes and the calculator.

mod builtins;
mod evaluate;
mod methods;
mod operators;
mod parse;

use std::ops::Range;

pub use builtins::{FUNCTIONS, MATH_FUNCTIONS};
pub use evaluate::calculate;
pub use methods::METHODS;
pub use ruff_python_ast::{CmpOp, Operator};

use super::Reference;
use crate::diagnostic::{Name, Span};
use crate::syntax::Text;
use crate::value::{Str, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// A router's conditions, over `state.KEY` and `steps.ID`.
    Router,
    /// An `if` route: the same, with `visits.NODE`, and numeric text counts as a number.
    Route,
    /// The calculator: numbers, every arithmetic operator, and math functions.
    Arithmetic,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub text: Text,
    pub language: Language,
    pub root: Box<Expr>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    /// Bytes of the expression's text.
    pub range: Range<usize>,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Value),
    /// `state.name`, which is `None` when missing, or a bare `name`, which must exist.
    Field {
        name: Name,
        is_bare: bool,
    },
    /// `steps.ID`
    Step(Name),
    /// `visits.NODE`
    Visits(Name),
    /// A list or a tuple.
    List(Vec<Expr>),
    Attribute(Box<Expr>, Str),
    Index(Box<Expr>, Box<Expr>),
    /// The subject, then the lower and upper bounds; an absent bound is `None`.
    Slice(Box<[Expr; 3]>),
    Call(&'static str, Vec<Expr>),
    /// The receiver comes first among the arguments.
    Method(&'static str, Vec<Expr>),
    IsInstance(Box<Expr>, Vec<Type>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Box<Expr>, Operator, Box<Expr>),
    /// `a < b <= c`
    Compare(Box<Expr>, Vec<(CmpOp, Expr)>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// The test, then the values if it holds and if not.
    If(Box<[Expr; 3]>),
}

impl Expression {
    pub fn span(&self, expr: &Expr) -> Span {
        self.text.locate(expr.range.clone())
    }

    /// How a part of this expression was written.
    pub fn source(&self, expr: &Expr) -> &str {
        &self.text[expr.range.clone()]
    }

    pub fn references(&self, visit: &mut impl FnMut(Reference)) {
        self.root.walk(&mut |expr| match &expr.kind {
            ExprKind::Field { name, .. } => visit(Reference::Field(name.clone())),
            ExprKind::Step(node) | ExprKind::Visits(node) => visit(Reference::Node(node.clone())),
            _ => {}
        });
    }
}

impl Expr {
    /// Calls `visit` on this expression and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        use ExprKind::*;
        visit(self);
        let mut each = |parts: &'a [Self]| parts.iter().for_each(|part| part.walk(visit));
        match &self.kind {
            Literal(_) | Field { .. } | Step(_) | Visits(_) => {}
            List(parts) | Call(_, parts) | Method(_, parts) | And(parts) | Or(parts) => each(parts),
            Slice(parts) | If(parts) => each(&parts[..]),
            Attribute(inner, _) | IsInstance(inner, _) | Not(inner) | Negate(inner) => inner.walk(visit),
            Index(left, right) | Binary(left, _, right) => {
                [left, right].into_iter().for_each(|part| part.walk(visit))
            }
            Compare(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, part)| part.walk(visit));
            }
        }
    }
}
