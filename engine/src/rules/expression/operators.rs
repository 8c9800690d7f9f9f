//! Python's operators, on 64-bit numbers.

use super::{CmpOp, Operator};
use crate::rules::allowance::check_size;
use crate::value::Value;

pub(super) type Outcome = Result<Value, String>;

pub(super) const OVERFLOW: &str = "the result does not fit in a 64-bit integer; use a float, such as 2.0";

pub(super) fn compare(left: &Value, operator: CmpOp, right: &Value) -> Result<bool, String> {
    let order =
        || left.order(right).ok_or_else(|| format!("{} and {} have no order", left.brief(), right.brief()));
    let contained = || match (left, right) {
        (Value::Text(part), Value::Text(text)) => Ok(text.contains(part.as_str())),
        (_, Value::Map(map)) => Ok(left.as_str().is_some_and(|key| map.contains_key(key))),
        _ => Err(format!("cannot look for {} in {}", left.brief(), right.brief())),
    };
    Ok(match operator {
        CmpOp::Eq => left.equals(right),
        CmpOp::NotEq => !left.equals(right),
        CmpOp::Is => left == right,
        CmpOp::IsNot => left != right,
        CmpOp::Lt => order()?.is_lt(),
        CmpOp::LtE => order()?.is_le(),
        CmpOp::Gt => order()?.is_gt(),
        CmpOp::GtE => order()?.is_ge(),
        CmpOp::In => contained()?,
        CmpOp::NotIn => !contained()?,
    })
}

pub(super) fn binary(left: &Value, operator: Operator, right: &Value) -> Outcome {
    let (Some(x), Some(y)) = (left.as_float(), right.as_float()) else {
        return match (left, operator, right) {
            (Value::Text(a), Operator::Add, Value::Text(b)) => bounded([a.as_str(), b].concat().into()),
            (Value::List(a), Operator::Add, Value::List(b)) => bounded([&a[..], b].concat().into()),
            _ => Err(format!("`{operator}` does not work on {} and {}", left.brief(), right.brief())),
        };
    };
    if y == 0.0 && matches!(operator, Operator::Div | Operator::FloorDiv | Operator::Mod) {
        return Err("division by zero".into());
    }
    match (left.as_int(), right.as_int()) {
        (Some(a), Some(b)) if operator != Operator::Div && (operator != Operator::Pow || b >= 0) => {
            on_integers(a, operator, b).map(Value::Int).ok_or_else(|| OVERFLOW.into())
        }
        _ => finite(on_floats(x, operator, y)),
    }
}

fn on_integers(a: i64, operator: Operator, b: i64) -> Option<i64> {
    // Python rounds quotients down, so a remainder has the sign of the divisor.
    let rounds_down = || a.checked_rem(b).map(|rest| i64::from(rest != 0 && (rest < 0) != (b < 0)));
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mult => a.checked_mul(b),
        Operator::FloorDiv => Some(a.checked_div(b)? - rounds_down()?),
        Operator::Mod => Some(a.checked_rem(b)? + b * rounds_down()?),
        _ => a.checked_pow(b.try_into().ok()?),
    }
}

fn on_floats(x: f64, operator: Operator, y: f64) -> f64 {
    let remainder = || match x % y {
        0.0 => 0.0_f64.copysign(y),
        rest if (rest < 0.0) != (y < 0.0) => rest + y,
        rest => rest,
    };
    match operator {
        Operator::Add => x + y,
        Operator::Sub => x - y,
        Operator::Mult => x * y,
        Operator::Div => x / y,
        Operator::FloorDiv => ((x - remainder()) / y).round().copysign(x / y),
        Operator::Mod => remainder(),
        _ => x.powf(y),
    }
}

pub(super) fn finite(number: f64) -> Outcome {
    if number.is_finite() { Ok(number.into()) } else { Err("the result is not a finite number".into()) }
}

pub(super) fn bounded(value: Value) -> Outcome {
    check_size(value.size()).map(|()| value)
}

pub(super) fn index(subject: &Value, index: &Value) -> Outcome {
    let found = match index {
        Value::Text(key) => subject.get(key).cloned(),
        other => other.as_int().and_then(|at| subject.item(at)),
    };
    found.ok_or_else(|| format!("{} has no item {}", subject.brief(), index.brief()))
}

pub(super) fn slice(parts: &[Value]) -> Outcome {
    let range = |len: usize| -> Result<_, String> {
        let bound = |value: &Value, absent: usize| match value.as_int() {
            Some(at) => {
                Ok((if at < 0 { at.saturating_add(len as i64) } else { at }).clamp(0, len as i64) as usize)
            }
            None if *value == Value::Null => Ok(absent),
            None => Err(format!("{} is not a position", value.brief())),
        };
        let start = bound(&parts[1], 0)?;
        Ok(start..bound(&parts[2], len)?.max(start))
    };
    match &parts[0] {
        Value::List(items) => Ok(items[range(items.len())?].to_vec().into()),
        Value::Text(text) => {
            let range = range(text.chars().count())?;
            Ok(Value::Text(text.chars().skip(range.start).take(range.len()).collect()))
        }
        other => Err(format!("{} cannot be sliced", other.brief())),
    }
}
