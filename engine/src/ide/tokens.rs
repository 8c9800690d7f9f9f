//! What each name is, for colours. Inside strings, a YAML grammar sees only text.

use super::names::graphs_in_file;
use super::{Category, File, Usage};
use crate::diagnostic::Span;
use crate::rules::clips::{Function, Term, TermKind};
use crate::rules::expression::ExprKind;
use crate::rules::{Condition, Constraint, NODE_FACT, STATE_FACT};

#[derive(Debug)]
pub struct Token {
    pub span: Span,
    pub category: Category,
    pub is_declaration: bool,
}

/// In the order of the text. None overlaps another or spans lines.
pub fn tokens(file: &File) -> Vec<Token> {
    let names = file.mentions().iter().filter(|mention| mention.is_written());
    let mut tokens: Vec<_> = names
        .map(|it| Token {
            span: it.span(),
            category: it.category(),
            is_declaration: it.usage == Usage::Declares,
        })
        .collect();
    let graphs = if file.is_graph() { graphs_in_file(&file.graph) } else { Vec::new() };
    for rule in graphs.iter().flat_map(|(_, graph)| &graph.rules) {
        in_condition(&rule.when, &mut |span, spelling, category| {
            // What a route or a mapping implies has the span of something else.
            if file.source.slice(span).trim_start_matches('?') == spelling {
                tokens.push(Token { span, category, is_declaration: false });
            }
        });
    }
    tokens.sort_by_key(|token| token.span.start);
    tokens.retain(|token| !token.span.is_empty() && !file.source.slice(token.span).contains(['\n', '\r']));
    tokens.dedup_by(|next, kept| next.span.start < kept.span.end);
    tokens
}

fn in_condition(when: &Condition, add: &mut impl FnMut(Span, &str, Category)) {
    when.walk(&mut |condition| match condition {
        Condition::Pattern(pattern) => {
            if matches!(pattern.fact.as_str(), NODE_FACT | STATE_FACT) {
                add(pattern.fact.span, &pattern.fact, Category::Keyword);
            }
            for slot in &pattern.slots {
                add(slot.name.span, &slot.name, Category::Key);
                slot.constraint.walk(&mut |constraint| {
                    if let Constraint::Variable(name) = constraint {
                        add(name.span, name, Category::Variable);
                    }
                });
            }
        }
        Condition::Expression(expression) => expression.root.walk(&mut |expr| {
            if let ExprKind::Call(name, _) = expr.kind {
                add(
                    expression.text.locate(expr.range.start..expr.range.start + name.len()),
                    name,
                    Category::Function,
                );
            }
        }),
        _ => {}
    });
    walk_terms(when, &mut |term| match &term.kind {
        TermKind::Variable(name) => add(term.span, name, Category::Variable),
        TermKind::Call(function, _) => add(function_name(term, function), function.name, Category::Function),
        TermKind::Atom(_) => {}
    });
}

/// Calls `visit` on each CLIPS call in a condition, and on each argument.
pub(super) fn walk_terms<'a>(when: &'a Condition, visit: &mut impl FnMut(&'a Term)) {
    when.walk(&mut |condition| match condition {
        Condition::Test(term) => term.walk(visit),
        Condition::Pattern(pattern) => pattern.slots.iter().for_each(|slot| {
            slot.constraint.walk(&mut |constraint| {
                if let Constraint::Holds(term) | Constraint::Equals(term) = constraint {
                    term.walk(visit);
                }
            });
        }),
        _ => {}
    });
}

/// Where a call's function stands, if it follows the bracket at once.
pub(super) fn function_name(call: &Term, function: &Function) -> Span {
    let start = call.span.start + 1;
    Span { start, end: start + function.name.len() as u32 }
}
