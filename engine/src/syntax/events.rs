//! The only file that knows the YAML parser.

use granit_parser as granit;

use super::{Scalar, Style, Text};
use crate::diagnostic::{Name, Span};
use crate::value::Str;

#[derive(Clone, Debug)]
pub(super) enum Event {
    Scalar(Scalar),
    OpenList(u32),
    OpenMap(u32),
    /// With the offset after the closing bracket, if there is one.
    Close(Option<u32>),
    /// Names the value that comes next.
    Anchor(Str),
    Alias(Name),
}

/// Why reading stopped, with the events up to there.
pub(super) struct Stop {
    pub(super) events: Vec<Event>,
    pub(super) offset: usize,
    pub(super) message: String,
    pub(super) too_deep: bool,
}

pub(super) fn read(text: &str) -> Result<Vec<Event>, Stop> {
    let options = granit::options! {
        emit_anchor_events: true,
        emit_unresolved_aliases: true,
        block_scalar_eof_without_line_feed: true,
    };
    let mut events = Vec::with_capacity(text.len() / 8);
    let mut documents = 0;
    for item in granit::Parser::new_from_str_with_options(text, options) {
        let (event, span) = match item {
            Ok(item) => item,
            Err(error) => {
                let offset = error.marker().byte_offset().unwrap_or(text.len());
                let too_deep = matches!(error.kind(), granit::ErrorKind::RecursionLimitExceeded);
                return Err(Stop { events, offset, message: error.info(), too_deep });
            }
        };
        let range = span.byte_range().unwrap_or_default();
        let (span, written) = (Span::new(range.start, range.end), &text[range.clone()]);
        let refusal = match &event {
            granit::Event::DocumentStart { .. } => {
                documents += 1;
                continue;
            }
            // A closing `---` with nothing after it is harmless.
            granit::Event::Scalar { style: granit::ScalarStyle::Plain { implicit: true, .. }, .. }
                if documents > 1 =>
            {
                continue;
            }
            event if documents > 1 && event.is_node() => Some("a file holds one YAML document".to_owned()),
            event => event
                .tag()
                .filter(|tag| tag.is_custom())
                .map(|tag| format!("unknown tag `{}`", tag.original())),
        };
        if let Some(message) = refusal {
            return Err(Stop { events, offset: range.start, message, too_deep: false });
        }
        let event = match event {
            granit::Event::Scalar { value, style, tag, .. } => {
                let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                Event::Scalar(scalar(&value, written, span, style, is_text))
            }
            // Where the parser starts a block list depends on its indentation; its line's first dash does not.
            granit::Event::SequenceStart { style: granit::StructureStyle::Block, .. } => {
                let line = text[..range.start].rfind(['\n', '\r']).map_or(0, |end| end + 1);
                Event::OpenList((line + super::pieces::indent(&text[line..])) as u32)
            }
            granit::Event::SequenceStart { .. } => Event::OpenList(span.start),
            granit::Event::MappingStart { .. } => Event::OpenMap(span.start),
            granit::Event::SequenceEnd { .. } | granit::Event::MappingEnd { .. } => {
                Event::Close(written.starts_with([']', '}']).then_some(span.start + 1))
            }
            // The parser names a value after it has begun.
            granit::Event::Anchor { name, .. } => {
                events.insert(events.len().saturating_sub(1), Event::Anchor(name.as_ref().into()));
                continue;
            }
            granit::Event::Alias { .. } | granit::Event::UnresolvedAlias { .. } => {
                Event::Alias(Name::new(written.trim_start_matches('*'), span))
            }
            _ => continue,
        };
        events.push(event);
    }
    Ok(events)
}

fn scalar(value: &str, written: &str, span: Span, style: granit::ScalarStyle, is_text: bool) -> Scalar {
    let left_out = matches!(style, granit::ScalarStyle::Plain { implicit: true, .. });
    let style = match style {
        granit::ScalarStyle::Plain { .. } if is_text => Style::Tagged,
        granit::ScalarStyle::Plain { .. } => Style::Plain,
        granit::ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        granit::ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
        _ => Style::Block,
    };
    let (start, value, content) = match style {
        Style::SingleQuoted | Style::DoubleQuoted => (
            span.start as usize + 1,
            value,
            written.get(1..written.len().saturating_sub(1)).unwrap_or_default(),
        ),
        _ if left_out => (span.start as usize, "", ""),
        _ => (span.start as usize, value, if value.is_empty() { "" } else { written.trim_end() }),
    };
    Scalar { text: Text::aligned(value, content, Span::new(start, start + content.len()), style), style }
}

impl Event {
    /// A value that was left out.
    pub(super) fn nothing() -> Self {
        Self::Scalar(Scalar { text: Text::verbatim("", Span::default()), style: Style::Plain })
    }

    /// Moves every offset, for text that was read in a changed form.
    pub(super) fn relocate(&mut self, to: impl Fn(u32) -> u32) {
        let span = match self {
            Self::Scalar(scalar) => &mut scalar.text.span,
            Self::Alias(name) => &mut name.span,
            Self::OpenList(at) | Self::OpenMap(at) | Self::Close(Some(at)) => return *at = to(*at),
            Self::Close(None) | Self::Anchor(_) => return,
        };
        *span = Span { start: to(span.start), end: to(span.end) };
    }
}
