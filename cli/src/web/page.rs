//! The files of the preview page, built into the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

/// Inline styles are for the SVG's own style sheet.
const POLICY: &str =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files!(
    "index.html" "page.css" "diagram.css" "panel.css"
    "main.js" "hosts.js" "preview.js" "panel.js" "diagram.js" "camera.js" "dom.js"
);

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, (name, text)| {
        let media_type = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/javascript; charset=utf-8",
        };
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(&format!("/{}", name.trim_start_matches("index.html")), get((headers, *text)))
    })
}
