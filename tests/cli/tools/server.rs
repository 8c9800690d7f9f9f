//! A web server on a loopback port of its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{Html, Redirect};
use axum::routing::{any, get};
use axum::{Json, Router};
use serde_json::{Value, json};

type Log = Arc<Mutex<Vec<Value>>>;

/// It answers with the request that it got, but for the routes named in `new`.
pub(super) struct Server {
    pub(super) url: String,
    /// The flag that lets a run reach it.
    pub(super) allow: String,
    log: Log,
}

impl Server {
    pub(super) fn new() -> Self {
        let log = Log::default();
        let go = async |Query(query): Query<HashMap<String, String>>| Redirect::temporary(&query["to"]);
        let page = "<title>A &amp; B</title><script>track()</script><h1>News</h1><p>1 &lt; 2";
        let search =
            async |uri: Uri| Json(json!({"results": [{"title": "T", "url": "u", "content": uri.query()}]}));
        let routes = Router::new()
            .route("/go", any(go))
            .route("/page", get(Html(page)))
            .route(
                "/latin",
                get(([("content-type", "text/plain; charset=windows-1252")], &b"caf\xe9 \x80"[..])),
            )
            .route("/big", get(async || "x".repeat(1 << 20)))
            .route("/slow", get(std::future::pending::<()>))
            .route("/search", get(search))
            .fallback(echo);
        let address = serve(routes.with_state(log.clone()));
        Self { url: format!("http://{address}"), allow: format!("--allow host={address}"), log }
    }

    /// The requests that it has echoed.
    pub(super) fn received(&self) -> Vec<Value> {
        self.log.lock().unwrap().clone()
    }
}

pub(super) fn serve(routes: Router) -> std::net::SocketAddr {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }));
    address
}

async fn echo(
    State(log): State<Log>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Json<Value> {
    let headers: Value =
        headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let request =
        json!({"method": method.as_str(), "uri": uri.to_string(), "headers": headers, "body": body});
    log.lock().unwrap().push(request.clone());
    Json(request)
}
