//! Images, documents and sound that go with a prompt.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::graph::Node;
use crate::nodes::model::Attachment;
use crate::runtime::world::Call;
use crate::runtime::world::tools::{Grant, Need, Tools};
use crate::value::Map;

/// No provider takes more.
const LIMIT: usize = 32 << 20;

pub(super) struct Media<'a> {
    /// `image`, `pdf` or `audio`.
    pub(super) kind: &'a str,
    pub(super) media_type: String,
    pub(super) content: Content<'a>,
}

pub(super) enum Content<'a> {
    Base64(String),
    /// An address for the provider to fetch.
    Url(&'a str),
}

enum Source<'a> {
    Url(reqwest::Url),
    Inline { media_type: Option<&'a str>, data: &'a str },
    File,
}

/// What the attachments that are written out in full need.
pub(super) fn needs(node: &Node) -> impl Iterator<Item = Need> {
    node.config.get("attachments").items().iter().filter_map(|attachment| {
        let template = attachment.get("source").template().filter(|it| it.placeholders().next().is_none())?;
        let source = template.render(&Map::default()).ok()?;
        let grant = match Source::of(&source) {
            Source::Url(url) if attachment.get("fetch").as_str() != Some("provider") => Grant::host(&url),
            Source::File => Grant::Path(source.as_str().into()),
            _ => return None,
        };
        Some(Need { grant, reason: format!("`{}` attaches what is there", node.id) })
    })
}

pub(super) async fn load<'a>(
    call: Call<'_>,
    tools: &Tools,
    all: &'a [Attachment],
) -> Result<Vec<Media<'a>>, String> {
    let mut media = Vec::new();
    for Attachment { source, kind, media_type, fetch } in all {
        let encoded = |bytes: Vec<u8>| Content::Base64(BASE64_STANDARD.encode(bytes));
        let by_name = |name: &str| mime_guess::from_path(name).first_raw().map(String::from);
        let (content, found_type) = match Source::of(source) {
            Source::Url(url) if fetch == "provider" => (Content::Url(source), by_name(url.path())),
            Source::Url(url) => {
                let (bytes, told) = tools.download(call, source, LIMIT).await?;
                (encoded(bytes), told.filter(|it| !it.ends_with("octet-stream")).or(by_name(url.path())))
            }
            Source::Inline { media_type, data } => {
                (Content::Base64(data.split_whitespace().collect()), media_type.map(String::from))
            }
            Source::File => (encoded(tools.read_file(call, source, LIMIT)?), by_name(source)),
        };
        let usual = match kind.as_str() {
            "pdf" => "application/pdf",
            "audio" => "audio/wav",
            _ => "image/png",
        };
        let media_type = media_type.as_deref().or(found_type.as_deref()).unwrap_or(usual).to_owned();
        media.push(Media { kind, media_type, content });
    }
    Ok(media)
}

impl<'a> Source<'a> {
    fn of(source: &'a str) -> Self {
        // Shorter text, or text with a dot in it, is far more likely a file's name.
        let is_base64 = || {
            source.len() >= 64 && source.chars().all(|c| c.is_ascii_alphanumeric() || "+/=\r\n".contains(c))
        };
        match source.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((media_type, data)) => Self::Inline { media_type: Some(media_type), data },
            None if is_base64() => Self::Inline { media_type: None, data: source },
            None => source.parse().ok().filter(|_| source.starts_with("http")).map_or(Self::File, Self::Url),
        }
    }
}

impl Media<'_> {
    /// Its address, which may hold the data itself.
    pub(super) fn url(&self) -> String {
        match &self.content {
            Content::Base64(data) => format!("data:{};base64,{data}", self.media_type),
            Content::Url(url) => (*url).into(),
        }
    }

    pub(super) fn refused_by(&self, protocol: &str) -> String {
        let how = if matches!(self.content, Content::Url(_)) { " with `fetch: provider`" } else { "" };
        format!("{protocol} takes no {} attachment{how}", self.kind)
    }
}
