//! The formats. Text from a file stays text in each of them.

mod dot;
mod mermaid;
mod svg;
mod text;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Diagram, TooLarge, Trail};

/// Names and labels are cut to this many columns.
const WIDEST: usize = 36;

#[cfg(test)]
pub(super) const ALL_METRICS: [super::layout::Metrics; 2] = [text::METRICS, svg::METRICS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Mermaid,
    Dot,
    Svg,
}

impl Diagram<'_> {
    pub fn draw(&self, format: Format, trail: &Trail) -> Result<String, TooLarge> {
        match format {
            Format::Text => text::draw(self, trail),
            Format::Mermaid => Ok(mermaid::draw(self, trail)),
            Format::Dot => Ok(dot::draw(self, trail)),
            Format::Svg => svg::draw(self, trail),
        }
    }
}

/// On one line, with no character that a terminal would obey or XML would refuse.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

fn clip(text: &str) -> String {
    let text = printable(text);
    if text.width() <= WIDEST {
        return text;
    }
    let mut width = 0;
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width < WIDEST
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// How many columns of a fixed-width font `text` takes once it is clipped.
fn columns(text: &str) -> i32 {
    clip(text).width() as i32
}
