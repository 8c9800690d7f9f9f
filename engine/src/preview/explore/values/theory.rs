//! What kind of test a probe is. For some kinds, a few candidates are sure to show every answer.

use super::{Domain, STEPS, Source};
use crate::rules::clips::{Atom, Term, TermKind};
use crate::rules::expression::{CmpOp, Expr, ExprKind, Expression};
use crate::rules::{Condition, Constraint, Facts, Mirrors, Scope};
use crate::value::{BaseType, FieldPath, Hop, Map, Value};

/// The longest text or list that is made up to meet a test of length.
pub(super) const LONGEST: f64 = 10_000.0;
/// Up to here, a float holds every integer.
const EXACT_INTEGERS: f64 = 9e15;

/// The functions that a variable goes through before it is compared, innermost first.
type View = Vec<&'static str>;

#[derive(Default)]
pub(super) struct Theory {
    pub(super) constants: Vec<Value>,
    /// Where it looks for its one constant, if it looks inside the value.
    pub(super) part: Option<Part>,
    view: Option<View>,
    pub(super) orders: bool,
    is_clips: bool,
    is_irregular: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Start,
    Anywhere,
    End,
}

impl Theory {
    pub(super) fn of_expression(expression: &Expression, probe: &Expr) -> Self {
        let mut theory = Self::default();
        if theory.read_expression(expression, probe).is_none() {
            theory = Self { is_irregular: true, ..Self::default() };
            probe.walk(&mut |part| theory.constants.extend(constant(expression, part)));
        }
        theory
    }

    pub(super) fn of_clips(probe: &Condition) -> Self {
        let mut theory = Self { is_clips: true, ..Self::default() };
        probe.walk(&mut |condition| match condition {
            Condition::Test(term) => theory.read_term(term),
            Condition::Pattern(pattern) => pattern.slots.iter().for_each(|slot| {
                slot.constraint.walk(&mut |constraint| match constraint {
                    Constraint::Is(atom, _) => {
                        theory.constants.push(value_of(atom));
                        theory.look_through(View::new());
                    }
                    Constraint::Holds(term) => theory.read_term(term),
                    Constraint::Equals(_) => theory.is_irregular = true,
                    _ => {}
                })
            }),
            _ => {}
        });
        theory.is_irregular |= theory.part.is_some() && theory.constants.len() > 1;
        theory
    }

    /// Whether an answer that no candidate gives to these probes together is one that no value gives.
    pub(super) fn are_decidable(theories: &[&Self], domain: Domain) -> bool {
        let constants = || theories.iter().flat_map(|theory| &theory.constants);
        let has_words = constants().any(|it| it.as_str().is_some_and(|text| !text.is_empty()));
        let has_numbers = constants().any(|it| matches!(it, Value::Int(_) | Value::Float(_)));
        !(has_words && has_numbers)
            && theories.iter().all(|theory| theory.view == theories[0].view && theory.is_regular_for(domain))
    }

    /// Whether it only asks if the value is one of its constants, which never fails.
    pub(super) fn is_equality(&self) -> bool {
        !self.is_irregular && !self.orders && self.part.is_none() && self.view.as_deref() == Some(&[])
    }

    /// Whether it tells `value` from every other value of the domain.
    pub(super) fn singles_out(&self, value: &Value, domain: Domain) -> bool {
        let is_word = value.as_str().is_some_and(|text| Value::parse_number(text).is_none());
        let has_one_spelling = !self.is_clips || (domain.ty.is_text() && !domain.ty.optional);
        self.is_equality() && is_word && has_one_spelling && self.constants == [value.clone()]
    }

    pub(super) fn measures(&self) -> bool {
        self.view.iter().flatten().any(|name| matches!(*name, "len" | "str-length"))
    }

    fn is_regular_for(&self, domain: Domain) -> bool {
        let largest = if self.measures() { LONGEST } else { EXACT_INTEGERS };
        let is_in_reach = |constant: &Value| match constant.as_str() {
            // CLIPS compares the printed form, and none is read back into a list or a mapping.
            Some(text) => !self.orders && (domain.ty.is_text() || !text.starts_with(['[', '{'])),
            None => constant.as_float().map_or(!self.orders, |number| number.abs() < largest),
        };
        let reads_spelling = self.measures() || self.part.is_some();
        let is_free_text = domain.ty.is_text() || domain.ty.base == BaseType::Any;
        let has_fixed_spelling = domain.source == Source::Score || (self.is_clips && !is_free_text);
        !self.is_irregular
            && self.constants.iter().all(is_in_reach)
            && !(reads_spelling && has_fixed_spelling)
    }

    fn look_through(&mut self, view: View) {
        self.is_irregular |= self.view.as_ref().is_some_and(|known| *known != view);
        self.view = Some(view);
    }

    fn read_expression(&mut self, expression: &Expression, probe: &Expr) -> Option<()> {
        let constant = |expr: &Expr| constant(expression, expr);
        match &probe.kind {
            ExprKind::Method(name @ ("startswith" | "endswith"), arguments) => {
                let [subject, part] = &arguments[..] else { return None };
                self.part = Some(if *name == "startswith" { Part::Start } else { Part::End });
                self.constants.push(constant(part).filter(|part| part.as_str().is_some())?);
                self.look_through(view_of(subject)?);
            }
            ExprKind::Compare(left, rest) if let [(CmpOp::In | CmpOp::NotIn, right)] = &rest[..] => {
                match constant(left) {
                    Some(part) => (self.part, self.constants) = (Some(Part::Anywhere), vec![part]),
                    None => self.constants = constant(right)?.as_list()?.to_vec(),
                }
                self.look_through(view_of(if self.part.is_some() { right } else { left })?);
            }
            ExprKind::Compare(first, rest) => {
                for operand in [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand)) {
                    match constant(operand) {
                        Some(value) => self.constants.push(value),
                        None => self.look_through(view_of(operand)?),
                    }
                }
                for (operator, _) in rest {
                    let is_singleton = |it: &Value| matches!(it, Value::Null | Value::Bool(_));
                    match operator {
                        CmpOp::Eq | CmpOp::NotEq => {}
                        CmpOp::Is | CmpOp::IsNot if self.constants.iter().all(is_singleton) => {}
                        CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE => self.orders = true,
                        _ => return None,
                    }
                }
            }
            _ => self.look_through(view_of(probe)?),
        }
        Some(())
    }

    fn read_term(&mut self, term: &Term) {
        let TermKind::Call(function, arguments) = &term.kind else { return self.is_irregular = true };
        match function.name {
            "and" | "or" | "not" => return arguments.iter().for_each(|part| self.read_term(part)),
            "eq" | "neq" => {}
            "=" | "<>" | "!=" | "<" | "<=" | ">" | ">=" => self.orders = true,
            "str-index" if matches!(arguments[0].kind, TermKind::Atom(_)) => self.part = Some(Part::Anywhere),
            _ => self.is_irregular = true,
        }
        for argument in arguments {
            match view_of_term(argument) {
                Some(view) => self.look_through(view),
                None => argument.walk(&mut |part| match &part.kind {
                    TermKind::Atom(atom) => self.constants.push(value_of(atom)),
                    _ => self.is_irregular = true,
                }),
            }
        }
    }
}

/// The place in the state that `expr` stands for, if it is no more than that.
pub(crate) fn path_of(expr: &Expr) -> Option<FieldPath> {
    let literal = |key: &Expr| match &key.kind {
        ExprKind::Literal(Value::Text(key)) => Some(key.clone()),
        _ => None,
    };
    let (mut path, key) = match &expr.kind {
        ExprKind::Field { name, .. } => return Some(FieldPath::field(name.text.clone())),
        ExprKind::Step(id) => (FieldPath::field(STEPS), id.text.clone()),
        ExprKind::Attribute(subject, key) => (path_of(subject)?, key.clone()),
        ExprKind::Index(subject, key) => (path_of(subject)?, literal(key)?),
        ExprKind::Method("get", arguments) if let [subject, key] = &arguments[..] => {
            (path_of(subject)?, literal(key)?)
        }
        _ => return None,
    };
    path.hops.push(Hop::Key(key));
    Some(path)
}

fn view_of(expr: &Expr) -> Option<View> {
    match &expr.kind {
        ExprKind::Method(
            name @ ("lower" | "upper" | "casefold" | "strip" | "lstrip" | "rstrip"),
            arguments,
        )
        | ExprKind::Call(name @ ("int" | "float" | "len"), arguments)
            if let [subject] = &arguments[..] =>
        {
            Some([view_of(subject)?, vec![*name]].concat())
        }
        _ => path_of(expr).map(|_| View::new()),
    }
}

fn view_of_term(term: &Term) -> Option<View> {
    const VIEWS: [&str; 6] = ["string-to-field", "lowcase", "upcase", "str-length", "float", "integer"];
    match &term.kind {
        TermKind::Variable(_) => Some(View::new()),
        TermKind::Call(function, arguments) if VIEWS.contains(&function.name) => {
            Some([view_of_term(arguments.first()?)?, vec![function.name]].concat())
        }
        _ => None,
    }
}

fn constant(expression: &Expression, expr: &Expr) -> Option<Value> {
    let (state, mirrors, facts) = (&Map::default(), &Mirrors::default(), &Facts::default());
    let scope = Scope { node: &"".into(), step: 0, state, mirrors, facts, visits: &|_| 0 };
    expr.is_constant().then(|| expression.value_of(expr, &scope).ok())?
}

fn value_of(atom: &Atom) -> Value {
    match atom {
        Atom::Int(number) => (*number).into(),
        Atom::Float(number) => (*number).into(),
        other => other.text().into(),
    }
}
