//! The values worth trying: the constants that probes name, the boundaries between them, and anything else.

use super::theory::{LONGEST, Part, Theory};
use super::{Domain, Source};
use crate::value::{BaseType, Type, Value};

/// Stands for text that no condition names.
const OTHER: &str = "other";
/// Unlikely to be, or to be in, any constant.
const FILLER: &str = "§";

/// The values of `domain` that may tell the answers to `theories` apart, the plainest first.
///
/// `wanted` are the parts that the value is known to hold. The last theory is the new one.
pub(super) fn candidates(domain: Domain, theories: &[&Theory], wanted: &[&Theory]) -> Vec<Value> {
    let constants = || theories.iter().rev().flat_map(|theory| &theory.constants);
    let mut values: Vec<Value> = constants().cloned().collect();
    let numbers = boundaries(constants());
    let has_numbers = constants().any(|constant| number_in(constant).is_some());
    if theories.iter().any(|theory| theory.measures()) {
        values.extend(numbers.iter().filter_map(|length| of_length(*length, domain.ty)));
    } else if has_numbers {
        values.extend(numbers.iter().flat_map(|number| spellings(*number)));
    }
    values.extend([OTHER.into(), "".into(), FILLER.into(), true.into(), false.into()]);
    values.extend([0.0, 1.0, 0.5].into_iter().flat_map(spellings));
    values.extend([Value::Null, Type::LIST.zero(), Type::MAP.zero()]);
    values.extend(holding(wanted.to_vec(), domain.ty));
    if let Some(newest) = theories.last().filter(|newest| newest.part.is_some()) {
        values.extend(holding([wanted, &[*newest]].concat(), domain.ty));
    }
    if !Theory::are_decidable(theories, domain) {
        values.extend(constants().flat_map(near_misses));
    }
    values.retain(|value| domain.admits(value));
    values
}

impl Domain {
    fn admits(self, value: &Value) -> bool {
        let is_score = || number_in(value).is_some_and(|number| (0.0..=1.0).contains(&number));
        self.ty.admits(value) && (self.source != Source::Score || is_score())
    }

    /// A value to go on with until a probe asks for another.
    pub(super) fn example(self) -> Value {
        match self.source {
            Source::Score => self.ty.parse("1.0").unwrap_or_else(|| self.ty.zero()),
            _ if self.ty.admits(&OTHER.into()) => OTHER.into(),
            _ => self.ty.zero(),
        }
    }
}

pub(super) fn number_in(value: &Value) -> Option<f64> {
    value.as_str().map_or_else(|| value.as_float(), |text| Value::parse_number(text)?.as_float())
}

/// A number on each constant and in each stretch between them, a whole one where there is one.
fn boundaries<'a>(constants: impl Iterator<Item = &'a Value>) -> Vec<f64> {
    let mut marks: Vec<f64> = constants.filter_map(number_in).collect();
    let mut numbers: Vec<f64> =
        marks.iter().flat_map(|mark| [*mark, mark.ceil() - 1.0, mark.floor() + 1.0]).collect();
    marks.extend([0.0, 1.0]);
    marks.sort_by(f64::total_cmp);
    numbers.extend(marks.windows(2).map(|pair| pair[0].midpoint(pair[1])));
    numbers.extend([-1.0, 0.0, 1.0, 2.0]);
    numbers
}

fn spellings(number: f64) -> impl Iterator<Item = Value> {
    let whole = (number.fract() == 0.0).then_some(Value::Int(number as i64));
    let text = whole.clone().unwrap_or(number.into()).to_text();
    whole.into_iter().chain([number.into(), text.into()])
}

fn of_length(length: f64, ty: Type) -> Option<Value> {
    let length = (length.fract() == 0.0 && (0.0..=LONGEST).contains(&length)).then_some(length as usize)?;
    Some(match ty.base {
        BaseType::List => Value::list(0..length),
        BaseType::Map => Value::map((0..length).map(|key| (key.to_string(), Value::Null))),
        _ => "x".repeat(length).into(),
    })
}

/// Values that hold all of these parts, and no other.
fn holding(mut parts: Vec<&Theory>, ty: Type) -> Vec<Value> {
    // Of two prefixes, the longer must come first; of two suffixes, last.
    let length = |theory: &Theory| theory.constants.first().map_or(0, |part| part.to_text().len() as isize);
    parts.sort_by_key(|it| (it.part, if it.part == Some(Part::Start) { -length(it) } else { length(it) }));
    let items = || parts.iter().flat_map(|theory| &theory.constants).cloned();
    let texts: Vec<_> = items().map(|item| item.to_text()).collect();
    let pad = |end: Part| if parts.iter().any(|theory| theory.part == Some(end)) { "" } else { FILLER };
    let padded = format!("{}{}{FILLER}", pad(Part::Start), texts.join(FILLER));
    let suffix = texts.last().filter(|_| pad(Part::End).is_empty()).map_or("", |suffix| suffix);
    let mut values = vec![texts.join(" ").into(), (padded + suffix).into()];
    if !ty.is_text() {
        values.push(Value::list(items().chain(parts.is_empty().then(|| OTHER.into()))));
        values.push(Value::list(items().chain([FILLER.into()])));
        values.push(Value::map(texts.into_iter().chain([FILLER.into()]).map(|key| (key, true.into()))));
    }
    values
}

/// Guesses, for probes of which too little is understood.
fn near_misses(constant: &Value) -> Vec<Value> {
    let mut values = vec![Value::list([constant.clone()])];
    values.extend(constant.as_list().into_iter().flatten().cloned());
    if let Some(text) = constant.as_str() {
        let bare = text.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
        values.extend([bare, text.to_uppercase(), text.to_lowercase(), format!(" {text} ")].map(Value::from));
    }
    values
}
