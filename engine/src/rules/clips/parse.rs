//! S-expressions to conditions.

use std::ops::RangeInclusive;

use super::functions::{self, Control, FUNCTIONS, Function};
use super::read::{Form, FormKind, read};
use super::{Atom, Term, TermKind, regex};
use crate::diagnostic::{Code, Diagnostic, Name, Span, closest};
use crate::rules::{Condition, Constraint, Pattern, Slot};
use crate::syntax::Text;
use crate::value::Str;

const SALIENCE: RangeInclusive<i64> = -10_000..=10_000;

pub struct Parsed {
    /// The parts that could be read.
    pub condition: Condition,
    pub salience: i32,
    /// The first fault. Those after it mostly follow from it.
    pub problem: Option<Diagnostic>,
}

/// Reads the left-hand side of a rule.
pub fn parse(text: &Text) -> Parsed {
    let (forms, unbalanced) = read(text);
    let problem =
        unbalanced.map(|(range, message)| Diagnostic::new(Code::BadCondition, text.locate(range), message));
    let mut parser = Parser { problem, ..Parser::new(text) };
    let (condition, salience) = parser.left_hand_side(&forms);
    Parsed { condition, salience, problem: parser.problem }
}

pub(super) fn head(form: &Form) -> Option<&str> {
    form.split()?.0.symbol()
}

/// A construct's body may start with a string that says what it is for.
pub(super) fn without_comment(body: &[Form]) -> &[Form] {
    if let [Form { kind: FormKind::Atom(Atom::Text(_)), .. }, rest @ ..] = body { rest } else { body }
}

pub(super) struct Parser<'a> {
    text: &'a Text,
    bound: Vec<Str>,
    pub(super) problem: Option<Diagnostic>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a Text) -> Self {
        Self { text, bound: Vec::new(), problem: None }
    }

    /// A rule's condition and its salience.
    pub(super) fn left_hand_side(&mut self, forms: &[Form]) -> (Condition, i32) {
        let forms = without_comment(forms);
        let (salience, forms) = match forms.split_first() {
            Some((first, rest)) if head(first) == Some("declare") => (self.salience(first), rest),
            _ => (None, forms),
        };
        (self.all(forms), salience.unwrap_or(0))
    }

    fn salience(&mut self, declare: &Form) -> Option<i32> {
        if let Some((_, [property])) = declare.split()
            && let Some((name, [Form { kind: FormKind::Atom(Atom::Int(value)), .. }])) = property.split()
            && name.symbol() == Some("salience")
            && SALIENCE.contains(value)
        {
            return Some(*value as i32);
        }
        self.fail(declare, "expected `(declare (salience N))`, with N from -10000 to 10000")
    }

    fn all(&mut self, forms: &[Form]) -> Condition {
        let mut parts = self.sequence(forms);
        // A rule about another node must not fail on a value that it was never meant to see.
        parts.sort_by_key(|part| !part.tests_only_the_node());
        if parts.len() == 1 { parts.remove(0) } else { Condition::All(parts) }
    }

    fn sequence(&mut self, mut forms: &[Form]) -> Vec<Condition> {
        let mut parts = Vec::with_capacity(forms.len());
        while let [form, rest @ ..] = forms {
            forms = match (&form.kind, rest) {
                // A fact's address serves only `retract` and `modify` in CLIPS, which are refused.
                (FormKind::Variable(_), [arrow, after @ ..])
                    if arrow.symbol() == Some("<-") && !after.is_empty() =>
                {
                    after
                }
                _ => {
                    parts.extend(self.condition(form));
                    rest
                }
            };
        }
        parts
    }

    fn condition(&mut self, form: &Form) -> Option<Condition> {
        let (Some(word), Some((name, arguments))) = (head(form), form.split()) else {
            return self.fail(form, "expected a pattern, such as `(node-id (id NODE))`");
        };
        let (span, outer) = (self.span(form), self.bound.len());
        let local = match (word, arguments) {
            ("and" | "logical", [_, ..]) => return Some(self.all(arguments)),
            ("or", [_, ..]) => return Some(Condition::Any(self.sequence(arguments))),
            ("test", [call]) => return self.call(call).map(Condition::Test),
            ("not", [_] | [Form { kind: FormKind::Variable(_), .. }, _, _]) => {
                Condition::Not(self.all(arguments).into(), span)
            }
            ("exists", [_, ..]) => Condition::Exists(self.all(arguments).into()),
            ("forall", [each, rest @ ..]) if !rest.is_empty() => {
                let counterexample = vec![self.condition(each)?, Condition::Not(self.all(rest).into(), span)];
                Condition::Not(Condition::All(counterexample).into(), span)
            }
            ("declare", _) => return self.fail(form, "`declare` must come first"),
            ("test" | "not", _) => return self.fail(form, format!("`{word}` takes exactly one argument")),
            ("and" | "or" | "exists" | "forall", _) => {
                return self.fail(form, format!("`{word}` needs more conditions"));
            }
            _ if functions::find(word).is_some() && !word.starts_with(char::is_alphabetic) => {
                return self.fail(form, format!("a call is a condition only inside `(test ({word} ...))`"));
            }
            _ => {
                let mut slots = Vec::with_capacity(arguments.len());
                slots.extend(arguments.iter().filter_map(|slot| self.slot(word, slot)));
                return Some(Condition::Pattern(Pattern {
                    span,
                    fact: Name::new(word, self.span(name)),
                    slots,
                }));
            }
        };
        self.bound.truncate(outer);
        Some(local)
    }

    fn slot(&mut self, fact: &str, form: &Form) -> Option<Slot> {
        let (Some(name), Some((name_form, mut rest @ [_, ..]))) = (head(form), form.split()) else {
            return self
                .fail(form, format!("expected a slot with a value, as in `({fact} (value \"text\"))`"));
        };
        // In `?v&a|b` the variable stands apart: it means `?v&(a|b)`.
        let binder = match rest {
            [
                first @ Form { kind: FormKind::Variable(_), .. },
                Form { kind: FormKind::Connective('&'), .. },
                after @ ..,
            ] => {
                rest = after;
                Some(self.single(form, std::slice::from_ref(first), true)?)
            }
            _ => None,
        };
        let may_bind = rest.len() == 1;
        let is =
            |wanted: char| move |form: &Form| matches!(form.kind, FormKind::Connective(c) if c == wanted);
        let alternatives = rest.split(is('|')).map(|alternative| {
            let parts = alternative.split(is('&')).map(|part| self.single(form, part, may_bind));
            Some(group(parts.collect::<Option<_>>()?, Constraint::All))
        });
        let constraint = group(alternatives.collect::<Option<_>>()?, Constraint::Any);
        let constraint = group(binder.into_iter().chain([constraint]).collect(), Constraint::All);
        Some(Slot { name: Name::new(name, self.span(name_form)), constraint })
    }

    fn single(&mut self, slot: &Form, forms: &[Form], may_bind: bool) -> Option<Constraint> {
        match forms {
            [Form { kind: FormKind::Connective('~'), .. }, rest @ ..] if rest.len() <= 2 => {
                Some(Constraint::Not(self.single(slot, rest, false)?.into()))
            }
            [marker, call] if marker.symbol() == Some(":") => self.call(call).map(Constraint::Holds),
            [marker, call] if marker.symbol() == Some("=") => self.call(call).map(Constraint::Equals),
            [form @ Form { kind: FormKind::Atom(atom), .. }] => {
                let quote = usize::from(matches!(atom, Atom::Text(_)) && form.range.len() > 1);
                let end = self.text.floor_char_boundary(form.range.end - quote);
                Some(Constraint::Is(atom.clone(), self.text.locate(form.range.start + quote..end)))
            }
            [Form { kind: FormKind::Variable(name), .. }] if name.is_empty() => Some(Constraint::Anything),
            [form @ Form { kind: FormKind::Variable(name), .. }] => {
                if may_bind {
                    self.bound.push(name.clone());
                }
                self.require_bound(name, form)?;
                Some(Constraint::Variable(Name::new(name.clone(), self.span(form))))
            }
            _ => self.fail(slot, "a slot holds one constraint; join several with `&` or `|`"),
        }
    }

    fn call(&mut self, form: &Form) -> Option<Term> {
        let (Some(name), Some((name_form, arguments))) = (head(form), form.split()) else {
            return self.fail(form, "expected a function call, such as `(eq ?v \"text\")`");
        };
        let function = self.function(name, name_form)?;
        if !function.arity.contains(&arguments.len()) {
            let message = format!("`{name}` takes {}, not {}", function.describe_arity(), arguments.len());
            return self.fail(form, message);
        }
        if function.control == Control::Branches && !is_then_else(arguments) {
            return self.fail(form, "expected `(if TEST then A else B)`, with or without the `else`");
        }
        if let (regex::FUNCTION, [_, pattern @ Form { kind: FormKind::Atom(atom), .. }]) = (name, arguments)
            && let Err(why) = regex::is_found(&atom.text(), "")
        {
            return self.fail(pattern, why);
        }
        let arguments = arguments.iter().map(|argument| self.term(argument)).collect::<Option<_>>()?;
        Some(Term { span: self.span(form), kind: TermKind::Call(function, arguments) })
    }

    fn function(&mut self, name: &str, form: &Form) -> Option<&'static Function> {
        if let Some(function) = functions::find(name) {
            return Some(function);
        }
        if functions::is_refused(name) {
            return self.fail(
                form,
                format!("`{name}` is refused: a rule may not reach the OS, the clock or chance"),
            );
        }
        let problem =
            Diagnostic::new(Code::BadCondition, self.span(form), format!("unknown function `{name}`"));
        let near = closest(name, FUNCTIONS.iter().map(|function| function.name));
        self.problem.get_or_insert(near.into_iter().fold(problem, Diagnostic::suggest));
        None
    }

    pub(super) fn term(&mut self, form: &Form) -> Option<Term> {
        let kind = match &form.kind {
            FormKind::List(_) => return self.call(form),
            FormKind::Atom(atom) => TermKind::Atom(atom.clone()),
            FormKind::Variable(name) => {
                self.require_bound(name, form).map(|()| TermKind::Variable(name.clone()))?
            }
            FormKind::Connective(c) => {
                return self.fail(form, format!("`{c}` joins constraints, not arguments"));
            }
        };
        Some(Term { span: self.span(form), kind })
    }

    fn require_bound(&mut self, name: &Str, form: &Form) -> Option<()> {
        match self.bound.contains(name) {
            true => Some(()),
            false => self.fail(form, format!("`?{name}` is not bound by a pattern before this")),
        }
    }

    pub(super) fn span(&self, form: &Form) -> Span {
        self.text.locate(form.range.clone())
    }

    pub(super) fn fail<T>(&mut self, form: &Form, message: impl Into<String>) -> Option<T> {
        let span = self.span(form);
        self.problem.get_or_insert_with(|| Diagnostic::new(Code::BadCondition, span, message));
        None
    }
}

fn is_then_else(arguments: &[Form]) -> bool {
    let words: Vec<_> = arguments.iter().map(Form::symbol).collect();
    matches!(words[..], [_, Some("then"), _] | [_, Some("then"), _, Some("else"), _])
}

fn group(mut parts: Vec<Constraint>, join: fn(Vec<Constraint>) -> Constraint) -> Constraint {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}
