//! The constants that conditions compare with. They are names where a value is a label or an id.

use crate::catalog::VERDICT;
use crate::diagnostic::{Name, Span};
use crate::ide::tokens::walk_terms;
use crate::rules::clips::{Atom, TermKind};
use crate::rules::expression::{Expr, ExprKind, Expression};
use crate::rules::{Condition, Constraint, STATE_FACT};
use crate::value::Value;

/// The texts that a condition compares `verdict` with.
pub(in crate::ide) fn labels(when: &Condition) -> Vec<Name> {
    let mut labels =
        in_slots(when, |fact, slot| matches!((fact, slot), (VERDICT, "value") | (STATE_FACT, VERDICT)));
    let of_verdict =
        in_expressions(when).into_iter().filter(|(path, _)| matches!(&path[..], [it] if it.text == VERDICT));
    labels.extend(of_verdict.flat_map(|(_, texts)| texts));
    labels
}

/// What the slots that `is_wanted` accepts, by fact and slot, are compared with.
pub(in crate::ide) fn in_slots(when: &Condition, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<Name> {
    let mut found = Vec::new();
    when.walk(&mut |condition| {
        let Condition::Pattern(pattern) = condition else { return };
        for slot in pattern.slots.iter().filter(|slot| is_wanted(&pattern.fact, &slot.name)) {
            slot.constraint.walk(&mut |constraint| match constraint {
                Constraint::Is(atom, span) => found.push(Name::new(atom.text(), *span)),
                Constraint::Variable(variable) => beside_variable(when, variable, &mut found),
                _ => {}
            });
        }
    });
    found
}

/// The words in each `(eq ?variable ...)` and `(neq ?variable ...)`.
fn beside_variable(when: &Condition, variable: &str, found: &mut Vec<Name>) {
    walk_terms(when, &mut |term| {
        let TermKind::Call(function, arguments) = &term.kind else { return };
        if matches!(function.name, "eq" | "neq")
            && arguments.iter().any(|it| it.variable().is_some_and(|it| it == variable))
        {
            for argument in arguments {
                if let TermKind::Atom(Atom::Text(text) | Atom::Symbol(text)) = &argument.kind {
                    // The quotes around it may be escaped.
                    let quote = (argument.span.range().len().saturating_sub(text.len()) / 2) as u32;
                    let span = Span { start: argument.span.start + quote, end: argument.span.end - quote };
                    found.push(Name::new(text.clone(), span));
                }
            }
        }
    });
}

/// Each path into the state that an expression reads, with the texts that it is compared with there.
pub(super) fn in_expressions(when: &Condition) -> Vec<(Vec<Name>, Vec<Name>)> {
    let mut found = Vec::new();
    when.walk(&mut |condition| {
        let Condition::Expression(expression) = condition else { return };
        expression.root.walk(&mut |expr| match &expr.kind {
            ExprKind::Compare(first, rest) => {
                let sides = || [&**first].into_iter().chain(rest.iter().map(|(_, side)| side));
                let texts: Vec<_> = sides().flat_map(|side| texts(expression, side)).collect();
                found.extend(sides().filter_map(|side| Some((path(expression, side)?, texts.clone()))));
            }
            _ => found.extend(path(expression, expr).map(|path| (path, Vec::new()))),
        });
    });
    found
}

fn path(expression: &Expression, expr: &Expr) -> Option<Vec<Name>> {
    let (owner, key) = match &expr.kind {
        ExprKind::Field { name, .. } => return Some(vec![name.clone()]),
        ExprKind::Step(id) => return Some(vec![Name::new("steps", id.span), id.clone()]),
        ExprKind::Attribute(owner, key) => (&**owner, last_in(expression, expr, key)?),
        ExprKind::Index(owner, key) => (&**owner, texts(expression, key).pop()?),
        ExprKind::Method("get", arguments) => {
            (arguments.first()?, texts(expression, arguments.get(1)?).pop()?)
        }
        _ => return None,
    };
    Some([path(expression, owner)?, vec![key]].concat())
}

fn texts(expression: &Expression, expr: &Expr) -> Vec<Name> {
    match &expr.kind {
        ExprKind::Literal(Value::Text(text)) => Vec::from_iter(last_in(expression, expr, text)),
        ExprKind::List(items) => items.iter().flat_map(|item| texts(expression, item)).collect(),
        _ => Vec::new(),
    }
}

fn last_in(expression: &Expression, expr: &Expr, word: &str) -> Option<Name> {
    let start = expr.range.start + expression.source(expr).rfind(word)?;
    Some(expression.text.name_at(start..start + word.len()))
}
