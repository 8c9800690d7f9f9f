//! Decoded text that knows where each of its characters was written.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::Style;
use crate::diagnostic::{Name, Span};
use crate::value::Str;

/// The content of a scalar, after escapes and folding.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub value: Str,
    /// Without the quotes.
    pub span: Span,
    /// Where `value` and the file fall out of step: offsets into `value` and from `span.start`.
    /// A thin pointer, since every scalar has one and few need it.
    marks: Option<Arc<Vec<(u32, u32)>>>,
}

impl Text {
    /// Text that stands in the file just as it is.
    pub fn verbatim(value: impl Into<Str>, span: Span) -> Self {
        Self { value: value.into(), span, marks: None }
    }

    /// Lines `value` up with the text that was `written` for it at `span`.
    ///
    /// Folding and indentation touch only white space, so all other characters pair off in order.
    pub(super) fn aligned(value: &str, written: &str, span: Span, style: Style) -> Self {
        if value == written {
            return Self::verbatim(value, span);
        }
        let mut marks: Vec<(u32, u32)> = Vec::new();
        let mut mark = |decoded: usize, source: usize| {
            let (last_decoded, last_source) = marks.last().copied().unwrap_or_default();
            if last_source + (decoded as u32 - last_decoded) != source as u32 {
                marks.push((decoded as u32, source as u32));
            }
        };
        let visible = value.char_indices().filter(|(_, c)| !is_blank(*c));
        for ((at, c), source) in visible.zip(visible_characters(written, style)) {
            mark(at, source.start);
            mark(at + c.len_utf8(), source.end);
        }
        Self { value: value.into(), span, marks: Some(marks.into()) }
    }

    /// Where these bytes of the value stand in the file.
    pub fn locate(&self, range: Range<usize>) -> Span {
        let marks = self.marks.as_deref().map_or(&[][..], Vec::as_slice);
        let in_file = |offset: u32, passed: usize| {
            let (decoded, source) = passed.checked_sub(1).map_or((0, 0), |last| marks[last]);
            (self.span.start + source + (offset - decoded)).min(self.span.end)
        };
        let (start, end) = (range.start as u32, range.end as u32);
        let start = in_file(start, marks.partition_point(|mark| mark.0 <= start));
        // Of two marks at one offset, the first ends the character before and the second starts the next.
        let before = marks.partition_point(|mark| mark.0 < end);
        let end = in_file(end, before + usize::from(marks.get(before).is_some_and(|mark| mark.0 == end)));
        Span { start, end: end.max(start) }
    }

    /// These bytes of the value as a name.
    pub fn name_at(&self, range: Range<usize>) -> Name {
        Name::new(&self.value[range.clone()], self.locate(range))
    }

    pub fn name(&self) -> Name {
        Name::new(self.value.clone(), self.span)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

/// The bytes of `written` that spell each character which is not white space.
fn visible_characters(written: &str, style: Style) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = written.get(at..)?;
            let (len, blank) = match (rest.chars().next()?, style) {
                ('\\', Style::DoubleQuoted) => escape(rest),
                ('\'', Style::SingleQuoted) => (2, false),
                (c, _) => (c.len_utf8(), is_blank(c)),
            };
            at += len;
            if !blank {
                return Some(at - len..at);
            }
        }
    })
}

/// The length of the escape that starts `text`, and whether it stands for white space.
fn escape(text: &str) -> (usize, bool) {
    let len = match text.as_bytes().get(1) {
        Some(b'x') => 4,
        Some(b'u') => 6,
        Some(b'U') => 10,
        other => return (2, other.is_some_and(|c| b"ntr \t\n\r".contains(c))),
    };
    match text.get(2..len).and_then(|hex| u32::from_str_radix(hex, 16).ok()) {
        Some(0xD800..=0xDBFF) => (12, false),
        code => (len, code.and_then(char::from_u32).is_some_and(is_blank)),
    }
}
