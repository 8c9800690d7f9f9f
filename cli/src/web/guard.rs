//! Keeps other sites' pages away from a server on the loopback address.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// For `axum::middleware::from_fn`. The `Host` stops DNS rebinding, and the `Origin` forged requests.
pub(crate) async fn local_only(request: Request, next: Next) -> Response {
    if is_local(request.headers()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "this server answers only its own pages, on this machine\n").into_response()
    }
}

/// Any port will do, since a tunnel may have its own.
fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok())
    else {
        return false;
    };
    let name = host.host().trim_matches(['[', ']']);
    (name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()))
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}
