//! Lines and columns to offsets, and back. A position past an end stands for that end.

use std::cell::Cell;

use ropey::Rope;
use starpath_engine::diagnostic::Span;
use starpath_engine::sources::Source;
use tower_lsp::lsp_types::{Position, Range};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    fn width(self, text: &str) -> u32 {
        (if self == Self::Utf8 || text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as u32
    }

    /// The characters of a line that stand before `column`.
    fn before(self, line: impl Iterator<Item = char>, column: u32) -> impl Iterator<Item = char> {
        let mut width = 0;
        line.take_while(move |c| {
            width += if self == Self::Utf8 { c.len_utf8() } else { c.len_utf16() };
            !matches!(c, '\n' | '\r') && width <= column as usize
        })
    }

    pub(crate) fn replace(self, rope: &mut Rope, range: Range, text: &str) {
        let [start, end] =
            [range.start, range.end].map(|Position { line, character }| match rope.get_line(line as usize) {
                Some(chars) => {
                    rope.line_to_char(line as usize) + self.before(chars.chars(), character).count()
                }
                None => rope.len_chars(),
            });
        rope.remove(start.min(end)..start.max(end));
        rope.insert(start.min(end), text);
    }
}

pub(crate) struct Lines<'a> {
    source: &'a Source,
    encoding: Encoding,
    /// The last offset and its position, from which the next on a long line is counted.
    last: Cell<(u32, Position)>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(source: &'a Source, encoding: Encoding) -> Self {
        Self { source, encoding, last: Cell::default() }
    }

    pub(crate) fn offset(&self, Position { line, character }: Position) -> u32 {
        let Some(start) = self.source.line_starts().get(line as usize) else {
            return self.source.text.len() as u32;
        };
        let before = self.encoding.before(self.source.text[*start as usize..].chars(), character);
        start + before.map(char::len_utf8).sum::<usize>() as u32
    }

    pub(crate) fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span { start: start.min(end), end: start.max(end) }
    }

    pub(crate) fn position(&self, offset: u32) -> Position {
        let (offset, starts) =
            (self.source.text.floor_char_boundary(offset as usize) as u32, self.source.line_starts());
        let line = starts.partition_point(|start| *start <= offset) as u32 - 1;
        let width = |start, end| self.encoding.width(self.source.slice(Span { start, end }));
        let character = match self.last.get() {
            (_, last) if last.line != line => width(starts[line as usize], offset),
            (from, last) if from <= offset => last.character + width(from, offset),
            (from, last) => last.character - width(offset, from),
        };
        self.last.set((offset, Position { line, character }));
        Position { line, character }
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a\r\nя😀x\rb\u{2028}c\n";

    #[test]
    fn columns_count_the_agreed_units() {
        let source = Source::new("/a.yaml", TEXT);
        for (encoding, character, text) in
            [(Encoding::Utf8, 6, "x"), (Encoding::Utf16, 3, "x"), (Encoding::Utf16, 1, "😀")]
        {
            let (lines, offset) = (Lines::new(&source, encoding), TEXT.find(text).unwrap() as u32);
            lines.position(TEXT.find("\rb").unwrap() as u32);
            assert_eq!(lines.position(offset), Position::new(1, character));
            assert_eq!(lines.offset(Position::new(1, character)), offset);
        }
    }

    #[test]
    fn ropes_and_sources_agree_also_past_the_ends() {
        let source = Source::new("/a.yaml", TEXT);
        for encoding in [Encoding::Utf8, Encoding::Utf16] {
            for at in (0..6).flat_map(|line| (0..10).map(move |character| Position::new(line, character))) {
                let mut rope = Rope::from_str(TEXT);
                encoding.replace(&mut rope, Range::new(at, at), "|");
                let offset = Lines::new(&source, encoding).offset(at);
                assert_eq!(rope.to_string().find('|'), Some(offset as usize), "{at:?}");
            }
        }
    }
}
