//! The files of the pages, built into the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

/// Inline styles are for the SVG's own style sheet.
const POLICY: &str =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../page/", $name)))),*] };
}

/// The preview of a graph.
pub(crate) const PREVIEW: &str = include_str!("../../page/index.html");
/// The runs of a server.
pub(crate) const RUNS: &str = include_str!("../../page/runs/index.html");

const FILES: &[(&str, &str)] = files!(
    "page.css" "diagram.css" "panel.css"
    "main.js" "hosts.js" "preview.js" "panel.js" "diagram.js" "camera.js" "dom.js"
    "runs/runs.css" "runs/main.js" "runs/api.js" "runs/inbox.js" "runs/run.js" "runs/form.js"
);

/// `home` is the page at `/`.
pub(crate) fn routes<S: Clone + Send + Sync + 'static>(home: &'static str) -> Router<S> {
    FILES.iter().chain(&[("", home)]).fold(Router::new(), |router, (name, text)| {
        let media_type = match name.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/html; charset=utf-8",
        };
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(&format!("/{name}"), get((headers, *text)))
    })
}
