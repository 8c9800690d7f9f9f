use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use crate::diagnostic::Span;

/// A file's text. Spans count bytes of this text, its byte order mark included.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: OnceLock<Vec<u32>>,
}

/// A place as people count it: from 1, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The offset of each line. A line ends with `\n`, `\r\n` or `\r`.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', self.text.as_bytes());
            let ends = ends.filter(|at| !self.text[*at..].starts_with("\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line that holds `offset`, without its line break.
    pub fn line_at(&self, offset: u32) -> Span {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset as usize));
        let start = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        Span::new(start, before.len() + after.find(['\n', '\r']).unwrap_or(after.len()))
    }

    pub fn position(&self, offset: u32) -> Position {
        let starts = self.line_starts();
        let line = starts.partition_point(|start| *start <= offset);
        let before = self.slice(Span { start: starts[line - 1], end: offset });
        Position { line, column: before.trim_start_matches('\u{feff}').chars().count() + 1 }
    }
}

#[test]
fn positions_count_characters_from_one() {
    let source = Source::new("/a.yaml", "\u{feff}é: 1\r\nb: 2\rc");
    let at = |text| source.position(source.text.find(text).unwrap() as u32);
    assert_eq!(at("1"), Position { line: 1, column: 4 });
    assert_eq!(at("2"), Position { line: 2, column: 4 });
    assert_eq!(at("c"), Position { line: 3, column: 1 });
}
