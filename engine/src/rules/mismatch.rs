//! Why a condition does not hold. Worked out on demand, never while routing.

use serde::Serialize;

use super::clips::{Bindings, Term};
use super::matcher::{Candidate, Match, Matcher, candidates};
use super::{Condition, Constraint, Pattern, Scope};
use crate::diagnostic::Span;
use crate::value::Value;

/// The first comparison that failed, with the values compared.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    #[serde(skip)]
    pub span: Span,
    pub reason: String,
}

impl Condition {
    /// `None` if this holds, or cannot be evaluated.
    pub fn mismatch(&self, scope: &Scope) -> Option<Mismatch> {
        explain(&mut Matcher::new(scope), self, vec![Match::EMPTY])
    }
}

fn explain(matcher: &mut Matcher, condition: &Condition, mut matches: Vec<Match>) -> Option<Mismatch> {
    let found = matches.first()?.clone();
    match condition {
        Condition::All(parts) => {
            for part in parts {
                let next = matcher.narrow(part, matches.clone()).ok()?;
                if next.is_empty() {
                    return explain(matcher, part, matches);
                }
                matches = next;
            }
            None
        }
        _ if !matcher.narrow(condition, matches.clone()).ok()?.is_empty() => None,
        Condition::Any(branches) => {
            let failures: Vec<_> =
                branches.iter().filter_map(|part| explain(matcher, part, matches.clone())).collect();
            let span = failures.iter().map(|failure| failure.span).reduce(Span::cover)?;
            let reasons: Vec<_> = failures.into_iter().map(|failure| failure.reason).collect();
            Some(Mismatch { span, reason: reasons.join(", and ") })
        }
        Condition::Exists(inner) => explain(matcher, inner, matches),
        Condition::Not(inner, span) => Some(Mismatch { span: *span, reason: format!("`{inner}` holds") }),
        Condition::Test(term) => Some(false_term(term, &found.bindings)),
        Condition::Expression(expression) => Some(expression.mismatch(matcher.scope)),
        Condition::Pattern(pattern) => {
            Some(Mismatch { span: pattern.span, reason: unfit(matcher, pattern, &found) })
        }
    }
}

fn unfit(matcher: &Matcher, pattern: &Pattern, found: &Match) -> String {
    let first_failure = candidates(matcher.scope, pattern).find_map(|fact| {
        let slot = &pattern.slots[matcher.unify(pattern, fact, found).ok()?.err()?];
        let subject = match fact {
            Candidate::Node => "the node".to_owned(),
            Candidate::State => format!("`{}`", slot.name),
            Candidate::Field(..) if slot.name.text == "value" => format!("`{}`", pattern.fact),
            _ => format!("`{}` of `{}`", slot.name, pattern.fact),
        };
        let Some(actual) = matcher.slot(fact, &slot.name) else {
            return Some(format!("{subject} is not set"));
        };
        Some(match &slot.constraint {
            Constraint::Is(wanted, _) => format!("{subject} is {}, not {}", actual.brief(), wanted.brief()),
            other => format!("{subject} is {}, which fails `{other}`", actual.brief()),
        })
    });
    first_failure.unwrap_or_else(|| format!("there is no `{}` fact", pattern.fact))
}

fn false_term(term: &Term, bindings: &Bindings) -> Mismatch {
    let mut used = Vec::new();
    term.walk(&mut |part| used.extend(part.variable()));
    let values = bindings.iter().filter(|(name, _)| used.contains(&name));
    let values = values.map(|(name, atom)| format!("?{name} is {}", atom.brief()));
    Mismatch { span: term.span, reason: is_false(&term.to_string(), values) }
}

/// "`a > b` is false: a is 1, b is 2"
pub(super) fn is_false(source: &str, values: impl Iterator<Item = String>) -> String {
    let values: Vec<_> = values.collect();
    let colon = if values.is_empty() { "" } else { ": " };
    format!("`{source}` is false{colon}{}", values.join(", "))
}

pub(super) fn named_value(source: &str, value: &Value) -> String {
    format!("{source} is {}", value.brief())
}
