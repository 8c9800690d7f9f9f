//! Labels inside conditions.

use crate::catalog::VERDICT;
use crate::diagnostic::{Name, Span};
use crate::ide::tokens::walk_terms;
use crate::rules::clips::{Atom, TermKind};
use crate::rules::expression::{Expr, ExprKind, Expression};
use crate::rules::{Condition, Constraint, STATE_FACT};
use crate::value::Value;

/// The texts that a condition compares `verdict` with.
pub(super) fn tested(when: &Condition, visit: &mut impl FnMut(Name)) {
    when.walk(&mut |condition| match condition {
        Condition::Pattern(pattern) => {
            let holds_verdict = |slot: &str| {
                matches!((pattern.fact.as_str(), slot), (VERDICT, "value") | (STATE_FACT, VERDICT))
            };
            for slot in pattern.slots.iter().filter(|slot| holds_verdict(&slot.name)) {
                slot.constraint.walk(&mut |constraint| match constraint {
                    Constraint::Is(atom, span) => visit(Name::new(atom.text(), *span)),
                    Constraint::Variable(variable) => compared_with(when, variable, visit),
                    _ => {}
                });
            }
        }
        Condition::Expression(expression) => expression.root.walk(&mut |expr| {
            let ExprKind::Compare(first, rest) = &expr.kind else { return };
            let sides = || [&**first].into_iter().chain(rest.iter().map(|(_, side)| side));
            if sides().any(|side| matches!(&side.kind, ExprKind::Field { name, .. } if name.text == VERDICT))
            {
                sides().for_each(|side| texts(expression, side, visit));
            }
        }),
        _ => {}
    });
}

/// The strings in each `(eq ?variable ...)` and `(neq ?variable ...)`.
fn compared_with(when: &Condition, variable: &str, visit: &mut impl FnMut(Name)) {
    walk_terms(when, &mut |term| {
        let TermKind::Call(function, arguments) = &term.kind else { return };
        if matches!(function.name, "eq" | "neq")
            && arguments.iter().any(|it| it.variable().is_some_and(|it| it == variable))
        {
            for argument in arguments {
                if let TermKind::Atom(Atom::Text(text)) = &argument.kind {
                    // The quotes around it may be escaped.
                    let quote = (argument.span.range().len().saturating_sub(text.len()) / 2) as u32;
                    let span = Span { start: argument.span.start + quote, end: argument.span.end - quote };
                    visit(Name::new(text.clone(), span));
                }
            }
        }
    });
}

fn texts(expression: &Expression, expr: &Expr, visit: &mut impl FnMut(Name)) {
    match &expr.kind {
        ExprKind::Literal(Value::Text(text)) => {
            let start = expression.source(expr).find(text.as_str()).map(|at| expr.range.start + at);
            start.into_iter().for_each(|start| visit(expression.text.name_at(start..start + text.len())));
        }
        ExprKind::List(items) => items.iter().for_each(|item| texts(expression, item, visit)),
        _ => {}
    }
}
