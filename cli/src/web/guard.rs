//! Keeps other sites' pages away from a server on the loopback address.

use std::borrow::Cow;
use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// For `axum::middleware::from_fn`.
pub(crate) async fn local_only(request: Request, next: Next) -> Response {
    match require_own_host(request.headers()).and(require_own_origin(request.headers())) {
        Ok(()) => next.run(request).await,
        Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
    }
}

/// Stops DNS rebinding. Any port will do, since a tunnel may have its own.
pub(crate) fn require_own_host(headers: &HeaderMap) -> Result<(), String> {
    let host = text(headers, header::HOST).unwrap_or_default();
    let is_this_machine = host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    });
    if is_this_machine { Ok(()) } else { Err(format!("the server answers as localhost, not as `{host}`")) }
}

/// Stops forged requests.
pub(crate) fn require_own_origin(headers: &HeaderMap) -> Result<(), String> {
    let Some(origin) = text(headers, header::ORIGIN) else { return Ok(()) };
    match origin.split_once("://").zip(text(headers, header::HOST)) {
        Some(((_, authority), host)) if authority.eq_ignore_ascii_case(&host) => Ok(()),
        _ => Err(format!("pages from `{origin}` may not call the server")),
    }
}

pub(crate) fn text(headers: &HeaderMap, name: HeaderName) -> Option<Cow<'_, str>> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()))
}
