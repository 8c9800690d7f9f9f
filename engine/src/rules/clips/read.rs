//! Text to s-expressions. What is left open is reported and closed.

use std::ops::Range;

use super::Atom;
use crate::limits;
use crate::value::Str;

#[derive(Debug)]
pub(super) struct Form {
    pub(super) range: Range<usize>,
    pub(super) kind: FormKind,
}

#[derive(Debug)]
pub(super) enum FormKind {
    List(Vec<Form>),
    Atom(Atom),
    /// Without its `?`; empty for a wildcard.
    Variable(Str),
    /// `&`, `|` or `~`
    Connective(char),
}

pub(super) type Problem = (Range<usize>, String);

impl Form {
    pub(super) fn symbol(&self) -> Option<&str> {
        if let FormKind::Atom(Atom::Symbol(name)) = &self.kind { Some(name) } else { None }
    }

    /// The first item of a list and the others.
    pub(super) fn split(&self) -> Option<(&Self, &[Self])> {
        if let FormKind::List(items) = &self.kind { items.split_first() } else { None }
    }
}

/// The forms in `text`, and the first thing that was wrong with it.
pub(super) fn read(text: &str) -> (Vec<Form>, Option<Problem>) {
    let (mut forms, mut open, mut problem) = (Vec::new(), Vec::<(usize, usize)>::new(), None);
    let close = |forms: &mut Vec<Form>, (start, first): (usize, usize), end: usize| {
        let items = forms.split_off(first);
        forms.push(Form { range: start..end, kind: FormKind::List(items) });
    };
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let (start, rest) = (at, &text[at..]);
        at += c.len_utf8();
        let mut report = |range, message: String| _ = problem.get_or_insert((range, message));
        let kind = match c {
            _ if c.is_whitespace() => continue,
            ';' => {
                at = start + comment_len(rest);
                continue;
            }
            '(' if open.len() == limits::NESTING => {
                report(start..at, format!("this is nested more than {} levels deep", limits::NESTING));
                break;
            }
            '(' => {
                open.push((start, forms.len()));
                continue;
            }
            ')' => {
                match open.pop() {
                    Some(list) => close(&mut forms, list, at),
                    None => report(start..at, "this `)` closes nothing".into()),
                }
                continue;
            }
            '&' | '|' | '~' => FormKind::Connective(c),
            '"' => {
                let (value, len) = string(rest);
                at = start + len.unwrap_or(rest.len());
                if len.is_none() {
                    report(start..at, "this `\"` is never closed".into());
                }
                FormKind::Atom(Atom::Text(value.into()))
            }
            _ => {
                let word = word(rest);
                at = start + word.len();
                match word.strip_prefix('?').or(word.strip_prefix("$?")) {
                    Some(name) => FormKind::Variable(name.into()),
                    None => FormKind::Atom(Atom::from_word(word)),
                }
            }
        };
        forms.push(Form { range: start..at, kind });
    }
    while let Some(list) = open.pop() {
        problem.get_or_insert((list.0..text.trim_end().len(), "this `(` is never closed".into()));
        close(&mut forms, list, text.len());
    }
    (forms, problem)
}

/// The values that `text` spells, as `string-to-field` and `explode$` find them.
pub(super) fn atoms(mut text: &str) -> impl Iterator<Item = Atom> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        while text.starts_with(';') {
            text = text[comment_len(text)..].trim_start();
        }
        let (atom, len) = match text.chars().next()? {
            '"' => {
                let (value, len) = string(text);
                (Atom::Text(value.into()), len.unwrap_or(text.len()))
            }
            c if ends_word(c) && c != '<' => (Atom::Text(text[..1].into()), 1),
            _ => (Atom::from_word(word(text)), word(text).len()),
        };
        text = &text[len..];
        Some(atom)
    })
}

fn comment_len(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The word that starts `text`.
fn word(text: &str) -> &str {
    let end = text.char_indices().skip(1).find(|(_, c)| ends_word(*c));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '(' | ')' | '"' | '&' | '|' | '~' | ';' | '<')
}

/// The string that starts `text`, and its length as written if it is closed.
fn string(text: &str) -> (String, Option<usize>) {
    let (mut value, mut chars) = (String::new(), text.char_indices().skip(1));
    while let Some((at, c)) = chars.next() {
        match c {
            '"' => return (value, Some(at + 1)),
            '\\' => value.extend(chars.next().map(|(_, escaped)| escaped)),
            _ => value.push(c),
        }
    }
    (value, None)
}
