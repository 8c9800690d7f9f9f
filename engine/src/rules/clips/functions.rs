//! The functions that a rule may call.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::Atom::{self, Float, Int, Multifield, Symbol, Text};
use super::print::joined;
use super::read::atoms;
use super::regex;
use crate::limits;
use crate::rules::allowance::check_size;
use crate::value::{FormatSpec, Str};
use Operands::{Mixed, Numbers, Texts};

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub doc: &'static str,
    pub arity: RangeInclusive<usize>,
    pub operands: Operands,
    pub(super) control: Control,
    body: Body,
}

/// Which of a call's arguments are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Control {
    All,
    /// Those up to the first with this truth value.
    StopsAt(bool),
    /// `TEST then A else B`
    Branches,
}

/// What all of a function's arguments must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    Numbers,
    /// Strings or symbols.
    Texts,
    Mixed,
}

type Body = fn(&[Atom]) -> Outcome;
type Outcome = Result<Atom, String>;

const MANY: usize = usize::MAX;

const fn function(
    name: &'static str,
    arity: RangeInclusive<usize>,
    operands: Operands,
    doc: &'static str,
    body: Body,
) -> Function {
    Function { name, doc, arity, operands, control: Control::All, body }
}

#[rustfmt::skip]
pub static FUNCTIONS: &[Function] = &[
    Function { control: Control::StopsAt(false), ..function("and", 1..=MANY, Mixed, "Whether no argument is FALSE.", |_| Ok(true.into())) },
    Function { control: Control::StopsAt(true), ..function("or", 1..=MANY, Mixed, "Whether some argument is not FALSE.", |_| Ok(false.into())) },
    Function { control: Control::Branches, ..function("if", 3..=5, Mixed, "`(if TEST then A else B)`: A or B.", |_| Ok(false.into())) },
    function("not", 1..=1, Mixed, "Whether the argument is FALSE.", |a| Ok((!a[0].is_true()).into())),
    function("eq", 2..=MANY, Mixed, "Same type and value.", |a| Ok(a[1..].iter().all(|b| *b == a[0]).into())),
    function("neq", 2..=MANY, Mixed, "Another type or value.", |a| Ok((!a[1..].contains(&a[0])).into())),
    function("=", 2..=MANY, Numbers, "Equal numbers.", |a| chain(a, Ordering::is_eq)),
    function("<>", 2..=MANY, Numbers, "Different numbers.", differs),
    function("!=", 2..=MANY, Numbers, "Different numbers.", differs),
    function("<", 2..=MANY, Numbers, "Less than.", |a| chain(a, Ordering::is_lt)),
    function("<=", 2..=MANY, Numbers, "At most.", |a| chain(a, Ordering::is_le)),
    function(">", 2..=MANY, Numbers, "Greater than.", |a| chain(a, Ordering::is_gt)),
    function(">=", 2..=MANY, Numbers, "At least.", |a| chain(a, Ordering::is_ge)),
    function("+", 2..=MANY, Numbers, "The sum.", |a| fold(a, Some(i64::checked_add), |x, y| x + y)),
    function("-", 2..=MANY, Numbers, "The difference.", |a| fold(a, Some(i64::checked_sub), |x, y| x - y)),
    function("*", 2..=MANY, Numbers, "The product.", |a| fold(a, Some(i64::checked_mul), |x, y| x * y)),
    function("/", 2..=MANY, Numbers, "The quotient, as a float.", |a| fold(a, None, |x, y| x / y)),
    function("**", 2..=2, Numbers, "The power, as a float.", |a| fold(a, None, f64::powf)),
    function("mod", 2..=2, Numbers, "The remainder.", |a| fold(a, Some(i64::checked_rem), |x, y| x % y)),
    function("div", 2..=MANY, Numbers, "The whole quotient.", |a| {
        fold(&a.iter().map(|b| Int(whole(b))).collect::<Vec<_>>(), Some(i64::checked_div), |x, y| x / y)
    }),
    function("min", 1..=MANY, Numbers, "The least.", |a| extreme(a, Ordering::Less)),
    function("max", 1..=MANY, Numbers, "The greatest.", |a| extreme(a, Ordering::Greater)),
    function("abs", 1..=1, Numbers, "The size.", |a| Ok(if let Int(n) = a[0] { Int(n.saturating_abs()) } else { Float(real(&a[0]).abs()) })),
    function("sqrt", 1..=1, Numbers, "The square root.", |a| finite(real(&a[0]).sqrt())),
    function("exp", 1..=1, Numbers, "e to this power.", |a| finite(real(&a[0]).exp())),
    function("log", 1..=1, Numbers, "The natural logarithm.", |a| finite(real(&a[0]).ln())),
    function("log10", 1..=1, Numbers, "The logarithm to base 10.", |a| finite(real(&a[0]).log10())),
    function("round", 1..=1, Numbers, "The nearest integer.", |a| Ok(Int(real(&a[0]).round() as i64))),
    function("integer", 1..=1, Numbers, "The number without its fraction.", |a| Ok(Int(whole(&a[0])))),
    function("float", 1..=1, Numbers, "The number as a float.", |a| Ok(Float(real(&a[0])))),
    function("evenp", 1..=1, Numbers, "Whether it is even.", |a| Ok((whole(&a[0]) % 2 == 0).into())),
    function("oddp", 1..=1, Numbers, "Whether it is odd.", |a| Ok((whole(&a[0]) % 2 != 0).into())),
    function("numberp", 1..=1, Mixed, "Whether it is a number.", |a| Ok(a[0].number().is_some().into())),
    function("integerp", 1..=1, Mixed, "Whether it is an integer.", |a| Ok(matches!(a[0], Int(_)).into())),
    function("floatp", 1..=1, Mixed, "Whether it is a float.", |a| Ok(matches!(a[0], Float(_)).into())),
    function("stringp", 1..=1, Mixed, "Whether it is a string.", |a| Ok(matches!(a[0], Text(_)).into())),
    function("symbolp", 1..=1, Mixed, "Whether it is a symbol.", |a| Ok(matches!(a[0], Symbol(_)).into())),
    function("lexemep", 1..=1, Mixed, "Whether it is a string or a symbol.", |a| Ok(matches!(a[0], Text(_) | Symbol(_)).into())),
    function("multifieldp", 1..=1, Mixed, "Whether it is a multifield.", |a| Ok(matches!(a[0], Multifield(_)).into())),
    function("type", 1..=1, Mixed, "INTEGER, FLOAT, STRING, SYMBOL or MULTIFIELD.", |a| Ok(Symbol(type_name(&a[0]).into()))),
    function("string-to-field", 1..=1, Texts, "The number or word that a string starts with.", |a| {
        Ok(atoms(&a[0].text()).next().unwrap_or(Symbol("EOF".into())))
    }),
    function("str-cat", 1..=MANY, Mixed, "The arguments joined into a string.", |a| concatenated(a).map(Text)),
    function("sym-cat", 1..=MANY, Mixed, "The arguments joined into a symbol.", |a| concatenated(a).map(Symbol)),
    function("str-length", 1..=1, Texts, "The number of characters.", |a| Ok(Int(a[0].text().chars().count() as i64))),
    function("str-compare", 2..=2, Texts, "-1, 0 or 1, by the strings' order.", |a| Ok(Int(a[0].text().cmp(&a[1].text()) as i64))),
    function("str-index", 2..=2, Texts, "Where the first string stands in the second, from 1, or FALSE.", |a| {
        let text = a[1].text();
        Ok(position(text.find(&*a[0].text()).map(|at| text[..at].chars().count())))
    }),
    function("str-replace", 3..=3, Texts, "The first string, with the third wherever the second stands in it.", replaced),
    function("sub-string", 3..=3, Mixed, "The characters from one position to another, from 1.", |a| Ok(Text(between(a[2].text().chars(), &a[0], &a[1])?.collect()))),
    function("upcase", 1..=1, Texts, "In capitals.", |a| rewritten(&a[0], str::to_ascii_uppercase)),
    function("lowcase", 1..=1, Texts, "In small letters.", |a| rewritten(&a[0], str::to_ascii_lowercase)),
    function(regex::FUNCTION, 2..=2, Mixed, "Whether a regular expression, the second argument, is found in the first.", |a| {
        regex::is_found(&a[1].text(), &a[0].text()).map(Atom::from)
    }),
    function("create$", 0..=MANY, Mixed, "A multifield of the arguments.", |a| multifield(a.iter().flat_map(items).cloned())),
    function("explode$", 1..=1, Texts, "A multifield of a string's words.", |a| multifield(atoms(&a[0].text()))),
    function("implode$", 1..=1, Mixed, "A multifield's items as a string.", |a| {
        check_size(Some(a[0].bytes()))?;
        Ok(Text(joined(items(&a[0]), " ").to_string().into()))
    }),
    function("first$", 1..=1, Mixed, "A multifield of the first item.", |a| multifield(items(&a[0]).iter().take(1).cloned())),
    function("rest$", 1..=1, Mixed, "A multifield of all items but the first.", |a| multifield(items(&a[0]).iter().skip(1).cloned())),
    function("subseq$", 3..=3, Mixed, "The items from one position to another, from 1.", |a| multifield(between(items(&a[0]).iter().cloned(), &a[1], &a[2])?)),
    function("subsetp", 2..=2, Mixed, "Whether the second multifield has all items of the first.", |a| {
        let known: FxHashSet<_> = items(&a[1]).iter().map(Atom::to_string).collect();
        Ok(items(&a[0]).iter().all(|item| known.contains(&item.to_string())).into())
    }),
    function("length$", 1..=1, Mixed, "The number of items in a multifield.", |a| Ok(Int(items(&a[0]).len() as i64))),
    function("member$", 2..=2, Mixed, "Where a value stands in a multifield, from 1, or FALSE.", |a| Ok(position(items(&a[1]).iter().position(|b| *b == a[0])))),
    function("nth$", 2..=2, Mixed, "The item at a position of a multifield, from 1.", |a| {
        let index = usize::try_from(whole(&a[0]).saturating_sub(1)).ok();
        Ok(index.and_then(|index| items(&a[1]).get(index)).cloned().unwrap_or(Symbol("nil".into())))
    }),
];

pub(super) fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name == name)
}

/// Whether CLIPS has this function, and it reaches outside the rule.
pub(super) fn is_refused(name: &str) -> bool {
    const REFUSED: &str = "system open close read readline printout print println format remove rename chdir load \
        load* save bload bsave load-facts save-facts batch batch* dribble-on exit eval build funcall time local-time \
        gm-time timer random seed gensym gensym* operating-system";
    REFUSED.split_whitespace().any(|refused| refused == name)
}

impl Function {
    pub(super) fn apply(&self, arguments: &[Atom]) -> Outcome {
        let misfit = |fits: fn(&Atom) -> bool| arguments.iter().find(|argument| !fits(argument));
        match self.operands {
            Numbers if let Some(other) = misfit(|atom| atom.number().is_some()) => match other {
                Symbol(name) if name == "EOF" => Err("the value is empty, not a number".into()),
                other => Err(format!("{} is not a number", other.brief())),
            },
            Texts if let Some(other) = misfit(|atom| matches!(atom, Text(_) | Symbol(_))) => {
                Err(format!("{} is not a string", other.brief()))
            }
            _ => (self.body)(arguments),
        }
    }

    pub(super) fn describe_arity(&self) -> String {
        let least = self.arity.start();
        let plural = if *least == 1 { "" } else { "s" };
        format!("{}{least} argument{plural}", if *self.arity.end() == MANY { "at least " } else { "" })
    }
}

fn real(atom: &Atom) -> f64 {
    atom.number().unwrap_or(f64::NAN)
}

fn whole(atom: &Atom) -> i64 {
    if let Int(number) = atom { *number } else { real(atom) as i64 }
}

fn finite(number: f64) -> Outcome {
    if number.is_finite() { Ok(Float(number)) } else { Err("the result is not a finite number".into()) }
}

fn order(a: &Atom, b: &Atom) -> Ordering {
    match (a, b) {
        (Int(a), Int(b)) => a.cmp(b),
        _ => real(a).partial_cmp(&real(b)).unwrap_or(Ordering::Equal),
    }
}

fn chain(atoms: &[Atom], holds: fn(Ordering) -> bool) -> Outcome {
    Ok(atoms.windows(2).all(|pair| holds(order(&pair[0], &pair[1]))).into())
}

fn differs(atoms: &[Atom]) -> Outcome {
    Ok(atoms[1..].iter().all(|other| order(&atoms[0], other).is_ne()).into())
}

fn extreme(atoms: &[Atom], wanted: Ordering) -> Outcome {
    Ok(atoms
        .iter()
        .fold(&atoms[0], |best, next| if order(next, best) == wanted { next } else { best })
        .clone())
}

fn fold(
    atoms: &[Atom],
    on_ints: Option<fn(i64, i64) -> Option<i64>>,
    on_floats: fn(f64, f64) -> f64,
) -> Outcome {
    atoms[1..].iter().try_fold(atoms[0].clone(), |total, next| match (&total, next, on_ints) {
        (Int(a), Int(b), Some(on_ints)) => {
            on_ints(*a, *b).map(Int).ok_or_else(|| "the result overflows, or divides by zero".into())
        }
        _ => finite(on_floats(real(&total), real(next))),
    })
}

fn position(index: Option<usize>) -> Atom {
    index.map_or(false.into(), |index| Int(index as i64 + 1))
}

fn items(atom: &Atom) -> &[Atom] {
    if let Multifield(items) = atom { items } else { std::slice::from_ref(atom) }
}

fn multifield(items: impl Iterator<Item = Atom>) -> Outcome {
    let items: Vec<_> = items.take(limits::VALUES + 1).collect();
    match items.len() > limits::VALUES {
        true => Err(format!("the result has more than {} items", limits::VALUES)),
        false => Ok(Multifield(items.into())),
    }
}

/// The items from `first` to `last`, which count from 1.
fn between<I: Iterator>(
    items: I,
    first: &Atom,
    last: &Atom,
) -> Result<impl Iterator<Item = I::Item>, String> {
    let (Int(first), Int(last)) = (first, last) else { return Err("a position must be an integer".into()) };
    Ok(items.take((*last).max(0) as usize).skip((*first).max(1) as usize - 1))
}

fn type_name(atom: &Atom) -> &'static str {
    match atom {
        Symbol(_) => "SYMBOL",
        Text(_) => "STRING",
        Int(_) => "INTEGER",
        Float(_) => "FLOAT",
        Multifield(_) => "MULTIFIELD",
    }
}

fn concatenated(atoms: &[Atom]) -> Result<Str, String> {
    let spelling = |atom: &Atom| if let Float(number) = atom { rounded(*number).into() } else { atom.text() };
    let parts: Vec<Str> = atoms.iter().map(spelling).collect();
    check_size(Some(parts.iter().map(Str::len).sum()))?;
    Ok(parts.concat().into())
}

/// CLIPS prints 15 digits, so 0.1 and 0.2 make 0.3.
fn rounded(number: f64) -> String {
    let text = FormatSpec::parse(".15g").ok().and_then(|spec| spec.apply(&number.into())).unwrap_or_default();
    if text.contains(['.', 'e']) { text } else { text + ".0" }
}

fn replaced(arguments: &[Atom]) -> Outcome {
    let [text, old, new] = [0, 1, 2].map(|at| arguments[at].text());
    if old.is_empty() {
        return Ok(arguments[0].clone());
    }
    check_size(text.matches(old.as_str()).count().checked_mul(new.len()))?;
    rewritten(&arguments[0], |text| text.replace(old.as_str(), &new))
}

/// A symbol stays a symbol.
fn rewritten(atom: &Atom, rewrite: impl Fn(&str) -> String) -> Outcome {
    let text = rewrite(&atom.text()).into();
    Ok(if matches!(atom, Symbol(_)) { Symbol(text) } else { Text(text) })
}
