//! Python's format mini-language: the part of `{score:>8.2f}` after the colon.

use std::iter::{Peekable, repeat_n};
use std::str::Chars;

use super::{Type, Value};
use crate::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FormatSpec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    no_negative_zero: bool,
    alternate: bool,
    zero_padded: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    presentation: Option<char>,
}

impl FormatSpec {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut chars = text.chars().peekable();
        let has_fill = text.chars().nth(1).is_some_and(|second| "<>^=".contains(second));
        let fill = chars.next_if(|_| has_fill);
        let one_of = |chars: &mut Peekable<Chars>, options: &str| chars.next_if(|c| options.contains(*c));
        let invalid = || format!("`{text}` is not a format spec");
        let spec = Self {
            fill,
            align: one_of(&mut chars, "<>^="),
            sign: one_of(&mut chars, "+- "),
            no_negative_zero: one_of(&mut chars, "z").is_some(),
            alternate: one_of(&mut chars, "#").is_some(),
            zero_padded: one_of(&mut chars, "0").is_some(),
            width: number(&mut chars)?.unwrap_or(0),
            grouping: one_of(&mut chars, ",_"),
            precision: match one_of(&mut chars, ".") {
                Some(_) => Some(number(&mut chars)?.ok_or_else(invalid)?),
                None => None,
            },
            presentation: one_of(&mut chars, "sbcdoxXneEfFgG%"),
        };
        if chars.next().is_some() { Err(invalid()) } else { Ok(spec) }
    }

    /// Python's `format(value, spec)`, or `None` if this spec does not suit the value's type.
    pub fn apply(&self, value: &Value) -> Option<String> {
        let as_float = self.presentation.is_some_and(|kind| "eEfFgG%".contains(kind));
        match value {
            Value::Text(text) => self.text(text),
            Value::Int(_) | Value::Bool(_) if !as_float => self.integer(value.as_int()?),
            _ => self.float(value.as_float()?),
        }
    }

    /// Whether values of this type can be formatted at all.
    pub fn suits(&self, ty: Type) -> bool {
        ty == Type::ANY || self.apply(&ty.zero()).is_some()
    }

    fn text(&self, text: &str) -> Option<String> {
        let numeric = self.sign.is_some() || self.alternate || self.no_negative_zero;
        if numeric || self.grouping.is_some() || self.align == Some('=') {
            return None;
        }
        let kept: String = text.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
        matches!(self.presentation, None | Some('s')).then(|| self.pad("", &kept, self.align.unwrap_or('<')))
    }

    fn integer(&self, number: i64) -> Option<String> {
        let size = number.unsigned_abs();
        let (prefix, digits) = match self.presentation {
            _ if self.precision.is_some() || self.no_negative_zero => return None,
            None | Some('d' | 'n') => ("", size.to_string()),
            _ if self.grouping == Some(',') => return None,
            Some('b') => ("0b", format!("{size:b}")),
            Some('o') => ("0o", format!("{size:o}")),
            Some('x') => ("0x", format!("{size:x}")),
            Some('X') => ("0X", format!("{size:X}")),
            Some('c') => ("", char::from_u32(number.try_into().ok()?)?.to_string()),
            Some(_) => return None,
        };
        let group = if prefix.is_empty() { 3 } else { 4 };
        Some(self.number(number < 0, if self.alternate { prefix } else { "" }, &digits, group, ""))
    }

    fn float(&self, number: f64) -> Option<String> {
        let (size, precision) = (number.abs(), self.precision.unwrap_or(6));
        let mut text = match self.presentation {
            Some('f' | 'F') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}%", size * 100.0),
            Some('e' | 'E') => with_exponent(scientific(size, precision)),
            Some('g' | 'G' | 'n') => self.general(size, precision.max(1)),
            None if self.precision.is_some() => self.general(size, precision.max(1)),
            None => Value::Float(size).to_string(),
            Some(_) => return None,
        };
        let whole = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
        if self.alternate && !text.contains('.') {
            text.insert(whole, '.');
        }
        if self.presentation.is_some_and(char::is_uppercase) {
            text.make_ascii_uppercase();
        }
        let rounds_to_zero = !text.contains(|c| ('1'..='9').contains(&c));
        let negative = number.is_sign_negative() && !(self.no_negative_zero && rounds_to_zero);
        Some(self.number(negative, "", &text[..whole], 3, &text[whole..]))
    }

    /// The `g` presentation. With no presentation, a fixed-point result keeps a fraction.
    fn general(&self, size: f64, digits: usize) -> String {
        let trim = |text: String| match text.contains('.') && !self.alternate {
            true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => text,
        };
        let keeps_fraction = self.presentation.is_none();
        let (mantissa, exponent) = scientific(size, digits - 1);
        if exponent < -4 || exponent >= digits as i32 - i32::from(keeps_fraction) {
            return with_exponent((trim(mantissa), exponent));
        }
        let text = trim(format!("{size:.*}", (digits as i32 - 1 - exponent) as usize));
        if keeps_fraction && !text.contains('.') { text + ".0" } else { text }
    }

    fn number(&self, negative: bool, prefix: &str, digits: &str, group: usize, tail: &str) -> String {
        let sign = if negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let head: String = sign.into_iter().chain(prefix.chars()).collect();
        let align = self.align.unwrap_or(if self.zero_padded { '=' } else { '>' });
        // Zeros that pad a number are grouped like its digits.
        let zeros_fill = align == '=' && self.fill() == '0';
        let least = if zeros_fill { self.width.saturating_sub(head.len() + tail.len()) } else { 0 };
        let (mut reversed, mut rest, mut count) = (Vec::new(), digits.chars().rev(), 0);
        while let Some(digit) = rest.next().or((reversed.len() < least).then_some('0')) {
            reversed.extend(self.grouping.filter(|_| count > 0 && count % group == 0));
            reversed.push(digit);
            count += 1;
        }
        self.pad(&head, &reversed.into_iter().rev().chain(tail.chars()).collect::<String>(), align)
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zero_padded { '0' } else { ' ' })
    }

    fn pad(&self, head: &str, body: &str, align: char) -> String {
        let missing = self.width.saturating_sub(head.len() + body.chars().count());
        let (before, between) = match align {
            '<' => (0, 0),
            '^' => (missing / 2, 0),
            '=' => (0, missing),
            _ => (missing, 0),
        };
        let fill = |count| repeat_n(self.fill(), count);
        let after = fill(missing - before - between);
        fill(before).chain(head.chars()).chain(fill(between)).chain(body.chars()).chain(after).collect()
    }
}

fn number(chars: &mut Peekable<Chars>) -> Result<Option<usize>, String> {
    let mut total = None;
    while let Some(digit) = chars.next_if(char::is_ascii_digit) {
        let next = total.unwrap_or(0) * 10 + (digit as usize - '0' as usize);
        if next > limits::FORMAT_WIDTH {
            return Err(format!("a width or precision is at most {}", limits::FORMAT_WIDTH));
        }
        total = Some(next);
    }
    Ok(total)
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

fn with_exponent((mantissa, exponent): (String, i32)) -> String {
    format!("{mantissa}e{exponent:+03}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format(json: &str, spec: &str) -> Option<String> {
        FormatSpec::parse(spec).unwrap().apply(&Value::from_json(json).unwrap())
    }

    #[test]
    fn formats_as_python_does() {
        for (json, spec, expected) in [
            ("\"café\"", "*^9", "**café***"),
            ("\"café\"", ".2", "ca"),
            ("-42", "05d", "-0042"),
            ("1234", "08,", "0,001,234"),
            ("255", "#_b", "0b1111_1111"),
            ("true", ">6", "     1"),
            ("2.5", ".0f", "2"),
            ("0.125", ".1%", "12.5%"),
            ("-1234.5678", "+012,.2f", "-0,001,234.57"),
            ("1e16", "g", "1e+16"),
            ("1234.5678", ".3", "1.23e+03"),
            ("100.0", ".3", "1e+02"),
            ("10.0", ".3", "10.0"),
            ("0.00001", "E", "1.000000E-05"),
            ("-0.001", "z.1f", "0.0"),
        ] {
            assert_eq!(format(json, spec).as_deref(), Some(expected), "{json}:{spec}");
        }
    }

    #[test]
    fn refuses_what_python_refuses() {
        for (json, spec) in [("\"a\"", ".2f"), ("\"a\"", "+"), ("1.5", "d"), ("1", ".2"), ("null", ">4")] {
            assert_eq!(format(json, spec), None, "{json}:{spec}");
        }
        assert!(FormatSpec::parse("99999999999999999999").is_err());
    }
}
