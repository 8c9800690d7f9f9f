//! Tools that send a request to an address that they are given.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::Method;

use super::arguments::Arguments;
use super::http::{Network, Request, Response};
use super::permissions::Guard;
use super::{MOST_BYTES, in_background};
use crate::diagnostic::listing;
use crate::machine::Failure;
use crate::value::Value;

const METHODS: [Method; 7] =
    [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::HEAD, Method::OPTIONS];
/// How much of a body `std.http_request` keeps.
const BODY_BYTES: usize = 1 << 18;
/// How much of a page is turned into text.
const PAGE_BYTES: usize = 4 << 20;
/// Wide enough that a paragraph stays on one line.
const PAGE_WIDTH: usize = 10_000;

/// `std.http_request`
pub(super) async fn request(
    network: &Network,
    guard: &Guard,
    arguments: Arguments<'_>,
) -> Result<Value, Failure> {
    let response = network.send(guard, build(arguments, BODY_BYTES)?).await?;
    Ok(Value::map([
        ("status_code", status(&response)),
        ("headers", headers(&response)),
        ("text", response.text().into()),
        ("url", response.url.as_str().into()),
        ("truncated", response.is_truncated.into()),
    ]))
}

/// `http_request`, which gives the whole body or fails.
pub(super) async fn request_plain(
    network: &Network,
    guard: &Guard,
    arguments: Arguments<'_>,
) -> Result<Value, Failure> {
    let response = network.send(guard, build(arguments, MOST_BYTES)?).await?.whole()?;
    Ok(Value::map([
        ("status_code", status(&response)),
        ("headers", headers(&response)),
        ("body", response.text().into()),
    ]))
}

/// `std.fetch_page`
pub(super) async fn page(
    network: &Network,
    guard: &Guard,
    arguments: Arguments<'_>,
) -> Result<Value, String> {
    static TITLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u:<title)[^>]*>([^<]*)").expect("it is valid"));
    let response = network.send(guard, build(arguments, PAGE_BYTES)?).await?;
    let (body, is_html) = (response.text(), response.content_type().contains("html"));
    let (title, text) = in_background(move || match TITLE.captures(&body) {
        _ if !is_html => Ok((String::new(), body)),
        title => Ok((plain_text(title.as_ref().map_or("", |it| &it[1]))?, plain_text(&body)?)),
    })
    .await?;
    let kept: String = text.chars().take(arguments.count("max_chars", PAGE_BYTES)).collect();
    let is_truncated = response.is_truncated || kept.len() < text.len();
    Ok(Value::map([
        ("url", response.url.as_str().into()),
        ("status_code", status(&response)),
        ("title", title.into()),
        ("text", kept.into()),
        ("truncated", is_truncated.into()),
    ]))
}

pub(super) fn plain_text(html: &str) -> Result<String, String> {
    let reader = html2text::config::with_decorator(html2text::render::TrivialDecorator::new());
    let text = reader.raw_mode(true).allow_width_overflow().string_from_read(html.as_bytes(), PAGE_WIDTH);
    text.map(|text| text.trim().to_owned()).map_err(|error| format!("cannot read the page: {error}"))
}

fn build(arguments: Arguments, limit: usize) -> Result<Request, String> {
    let mut request = Request::get(arguments.text("url"), arguments.timeout()?, limit)?;
    if let Some(word) = arguments.get("method").and_then(Value::as_str) {
        let method = METHODS.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(word));
        request.method =
            method.ok_or_else(|| format!("`method` must be {}, not `{word}`", listing(METHODS, "or")))?;
    }
    for (name, value) in arguments.entries("headers") {
        request.header(name, &on_the_wire(value))?;
    }
    for (name, value) in arguments.entries("params") {
        for each in value.as_list().unwrap_or(std::slice::from_ref(value)) {
            request.url.query_pairs_mut().append_pair(name, &on_the_wire(each));
        }
    }
    match (arguments.get("body"), arguments.get("json_body")) {
        (Some(_), Some(_)) => return Err("give `body` or `json_body`, not both".to_owned()),
        (Some(Value::Text(text)), None) => request.body = Some(text.to_string()),
        (Some(data), None) | (None, Some(data)) => request.json(data.to_json()),
        (None, None) => {}
    }
    Ok(request)
}

fn on_the_wire(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Text(text) => text.to_string(),
        other => other.to_json(),
    }
}

fn status(response: &Response) -> Value {
    Value::Int(response.status.as_u16().into())
}

fn headers(Response { headers, .. }: &Response) -> Value {
    Value::map(headers.keys().map(|name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        (name.as_str(), values.join(", ").into())
    }))
}
