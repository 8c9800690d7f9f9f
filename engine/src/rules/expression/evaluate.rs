use super::operators::Outcome;
use super::{CmpOp, Expr, ExprKind, Expression, Language, Operator, builtins, methods, operators};
use crate::diagnostic::Span;
use crate::rules::allowance::Allowance;
use crate::rules::mismatch::{is_false, named_value};
use crate::rules::{Facts, Mirrors, Mismatch, Scope};
use crate::syntax::Text;
use crate::value::{BaseType, Map, STEPS, Type, Value};

/// Works out an arithmetic expression, as `std.calculator` does.
pub fn calculate(text: &str) -> Result<Value, String> {
    let text = Text::verbatim(text, Span::new(0, text.len()));
    let expression = Expression::parse(&text, Language::Arithmetic).map_err(|problem| problem.sentence())?;
    let (state, mirrors, facts) = (&Map::default(), &Mirrors::default(), &Facts::default());
    expression.evaluate(&Scope { node: &"".into(), step: 0, state, mirrors, facts, visits: &|_| 0 })
}

impl Expression {
    pub fn evaluate(&self, scope: &Scope) -> Result<Value, String> {
        self.value_of(&self.root, scope)
    }

    /// The value of a part of this expression.
    pub fn value_of(&self, expr: &Expr, scope: &Scope) -> Result<Value, String> {
        self.work_out(expr, scope, &Allowance::default())
    }

    fn work_out(&self, expr: &Expr, scope: &Scope, allowance: &Allowance) -> Result<Value, String> {
        let value = |expr: &Expr| self.work_out(expr, scope, allowance);
        let values = |exprs: &[Expr]| exprs.iter().map(value).collect::<Result<Vec<_>, _>>();
        let here = |why: String| format!("in `{}`, {why}", self.source(expr));
        let built = |result: Outcome| {
            result.and_then(|it| allowance.spend(own_bytes(&it)).map(|()| it)).map_err(here)
        };
        match &expr.kind {
            ExprKind::Literal(literal) => Ok(literal.clone()),
            ExprKind::Field { name, is_bare } => match scope.state.get(&name.text) {
                None if *is_bare => Err(format!("the state has no field `{name}`")),
                found => Ok(found.cloned().unwrap_or_default()),
            },
            ExprKind::Step(id) => {
                let record = scope.state.get(STEPS).and_then(|steps| steps.get(id));
                Ok(record.cloned().unwrap_or_else(|| Type::MAP.zero()))
            }
            ExprKind::Visits(node) => Ok(i64::from((scope.visits)(node)).into()),
            ExprKind::List(items) => operators::bounded(values(items)?.into()).map_err(here),
            ExprKind::Attribute(subject, name) => match value(subject)? {
                Value::Map(map) => Ok(map.get(name).cloned().unwrap_or_default()),
                other => Err(here(format!("{} has no `{name}`", other.brief()))),
            },
            ExprKind::Index(subject, index) => {
                operators::index(&value(subject)?, &value(index)?).map_err(here)
            }
            ExprKind::Slice(parts) => built(operators::slice(&values(&parts[..])?)),
            ExprKind::Call(name, arguments) => built(builtins::call(name, &values(arguments)?)),
            ExprKind::Method(name, arguments) => built(methods::call(name, &values(arguments)?)),
            ExprKind::IsInstance(subject, types) => {
                let actual = Type::of(&value(subject)?).base;
                Ok(types
                    .iter()
                    .any(|ty| ty.base == actual || (ty.base, actual) == (BaseType::Int, BaseType::Bool))
                    .into())
            }
            ExprKind::Not(inner) => Ok((!value(inner)?.is_truthy()).into()),
            ExprKind::Negate(inner) => {
                operators::binary(&self.number(value(inner)?), Operator::Mult, &Value::Int(-1)).map_err(here)
            }
            ExprKind::Binary(left, operator, right) => {
                let (left, right) = self.operands(value(left)?, value(right)?, true);
                built(operators::binary(&left, *operator, &right))
            }
            ExprKind::Compare(first, rest) => {
                let mut left = value(first)?;
                for (operator, right) in rest {
                    let right = value(right)?;
                    if !self.compare(left, *operator, right.clone()).map_err(here)? {
                        return Ok(false.into());
                    }
                    left = right;
                }
                Ok(true.into())
            }
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                let (stops_at, mut last) = (matches!(expr.kind, ExprKind::Or(_)), Value::Null);
                for part in parts {
                    last = value(part)?;
                    if last.is_truthy() == stops_at {
                        break;
                    }
                }
                Ok(last)
            }
            ExprKind::If(parts) => value(&parts[if value(&parts[0])?.is_truthy() { 1 } else { 2 }]),
        }
    }

    fn compare(&self, left: Value, operator: CmpOp, right: Value) -> Result<bool, String> {
        if let (CmpOp::In | CmpOp::NotIn, Value::List(items)) = (operator, &right) {
            let equal = |item: &Value| self.compare(left.clone(), CmpOp::Eq, item.clone()) == Ok(true);
            return Ok(items.iter().any(equal) == (operator == CmpOp::In));
        }
        let orders = matches!(operator, CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE);
        let (left, right) = self.operands(left, right, orders);
        operators::compare(&left, operator, &right)
    }

    /// In a route, numeric text is a number beside a number, and beside numeric text if `even_texts`.
    fn operands(&self, left: Value, right: Value, even_texts: bool) -> (Value, Value) {
        let numbers = (self.number(left.clone()), self.number(right.clone()));
        let are_numbers = numbers.0.as_float().is_some() && numbers.1.as_float().is_some();
        let were_texts = left.as_str().is_some() && right.as_str().is_some();
        if are_numbers && (even_texts || !were_texts) { numbers } else { (left, right) }
    }

    fn number(&self, value: Value) -> Value {
        value
            .as_str()
            .filter(|_| self.language == Language::Route)
            .and_then(Value::parse_number)
            .unwrap_or(value)
    }

    /// The part that made this false, with the values that it looked at.
    pub(crate) fn mismatch(&self, scope: &Scope) -> Mismatch {
        let is_falsy = |expr: &&Expr| self.value_of(expr, scope).is_ok_and(|value| !value.is_truthy());
        let mut culprit = &*self.root;
        while let ExprKind::And(parts) = &culprit.kind
            && let Some(part) = parts.iter().find(is_falsy)
        {
            culprit = part;
        }
        let mut shown: Vec<&Expr> = Vec::new();
        match &culprit.kind {
            ExprKind::Compare(first, rest) => {
                shown.extend([&**first].into_iter().chain(rest.iter().map(|(_, part)| part)))
            }
            _ => culprit.walk(&mut |part| shown.extend(Some(part).filter(|part| part.is_root()))),
        }
        shown.retain(|part| !part.is_constant());
        shown.dedup_by_key(|part| self.source(part));
        let values = shown
            .iter()
            .filter_map(|part| Some(named_value(self.source(part), &self.value_of(part, scope).ok()?)));
        Mismatch { span: self.span(culprit), reason: is_false(self.source(culprit), values) }
    }
}

/// The memory that a new value takes, apart from the mappings and lists inside it, which it shares.
fn own_bytes(value: &Value) -> usize {
    let text_bytes = |value: &Value| value.as_str().map_or(0, str::len);
    let items = value.as_list().unwrap_or_default();
    text_bytes(value) + size_of_val(items) + items.iter().map(text_bytes).sum::<usize>()
}

impl Expr {
    fn is_root(&self) -> bool {
        matches!(self.kind, ExprKind::Field { .. } | ExprKind::Step(_) | ExprKind::Visits(_))
    }

    /// Whether its value is the same in every state.
    pub fn is_constant(&self) -> bool {
        let mut constant = true;
        self.walk(&mut |part| constant &= !part.is_root());
        constant
    }
}
