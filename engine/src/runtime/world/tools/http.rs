//! HTTP to hosts that a graph or a model chose.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8};
use mime_guess::Mime;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Client, Method, RequestBuilder, StatusCode, Url, redirect};
use rustc_hash::FxHashMap;

use super::permissions::{Grant, Guard, Permissions};
use super::{root_cause, too_large};
use crate::machine::Failure;
use crate::value::Value;

const REDIRECTS: usize = 10;

#[derive(Default)]
pub(super) struct Network {
    client: OnceLock<Result<Client, String>>,
    pinned: Pinned,
}

/// The addresses that were checked for each name. DNS cannot swap them before the connection is made.
#[derive(Clone, Default)]
struct Pinned(Arc<Mutex<FxHashMap<String, Vec<SocketAddr>>>>);

#[derive(Clone)]
pub(super) struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<String>,
    pub(super) timeout: Duration,
    /// The most bytes of the response to read.
    pub(super) limit: usize,
}

pub(super) struct Response {
    pub(super) status: StatusCode,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
    pub(super) is_truncated: bool,
}

impl Network {
    /// A client that follows no redirect, once the host of `url` has passed.
    pub(super) async fn client_for(&self, permissions: &Permissions, url: &Url) -> Result<&Client, String> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(format!("`{url}` is not an http or https address"));
        }
        permissions.require(&Grant::host(url))?;
        if let (Some(name), Some(port)) = (url.domain(), url.port_or_known_default()) {
            // Where only a proxy can look names up, nothing is found, and so nothing is reached directly.
            let found = tokio::net::lookup_host((name, port)).await.into_iter().flatten().collect();
            let allowed = permissions.reachable(url, found)?;
            let any_port = allowed.iter().map(|address| SocketAddr::new(address.ip(), 0)).collect();
            self.pinned.0.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned(), any_port);
        }
        let client = self.client.get_or_init(|| {
            let builder = Client::builder().user_agent(concat!("starpath/", env!("CARGO_PKG_VERSION")));
            let builder = builder.redirect(redirect::Policy::none()).dns_resolver(self.pinned.clone());
            builder.build().map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))
        });
        client.as_ref().map_err(Clone::clone)
    }

    /// Sends a request, and checks each redirect as it did the first address. Only the time on the wire counts,
    /// since a check may wait for a person.
    pub(super) async fn send(&self, guard: &Guard, mut request: Request) -> Result<Response, Failure> {
        let (origin, mut time_left) = (request.url.origin().ascii_serialization(), request.timeout);
        for redirects in 0..=REDIRECTS {
            let unsent = |message: String| Failure { was_cut_off: redirects > 0, ..message.into() };
            guard.url(&request.url).map_err(unsent)?;
            let client = self.client_for(guard.permissions(), &request.url).await.map_err(unsent)?;
            let timeout = request.timeout;
            let failed = |error: reqwest::Error| {
                let message = match error.is_timeout() {
                    true => format!("{origin} did not answer within {timeout:?}"),
                    false => format!("the request to {origin} failed: {}", root_cause(&error)),
                };
                if error.is_connect() { unsent(message) } else { Failure::cut_off(message) }
            };
            let began = Instant::now();
            let response = request.on(client).timeout(time_left).send().await.map_err(failed)?;
            if !request.follow(&response) {
                return Response::read(response, request.limit).await.map_err(failed);
            }
            time_left = time_left.saturating_sub(began.elapsed());
        }
        Err(Failure::cut_off(format!("{origin} redirected more than {REDIRECTS} times")))
    }
}

impl Resolve for Pinned {
    fn resolve(&self, name: Name) -> Resolving {
        let pinned = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(name.as_str()).cloned();
        Box::pin(async move {
            let addresses = match pinned {
                Some(none) if none.is_empty() => return Err("there is no host of that name".into()),
                Some(addresses) => addresses,
                // The operator's proxy.
                None => tokio::net::lookup_host((name.as_str(), 0)).await?.collect(),
            };
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

impl Request {
    pub(super) fn get(url: &str, timeout: Duration, limit: usize) -> Result<Self, String> {
        let url = Url::parse(url)
            .map_err(|why| format!("{} is not an address: {why}", Value::from(url).brief()))?;
        Ok(Self { method: Method::GET, url, headers: HeaderMap::new(), body: None, timeout, limit })
    }

    pub(super) fn header(&mut self, name: &str, value: &str) -> Result<(), String> {
        let value = HeaderValue::from_str(value)
            .map_err(|_| format!("the header `{name}` holds a line break or another control character"))?;
        let name = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot name a header"))?;
        self.headers.insert(name, value);
        Ok(())
    }

    /// Sets the body, and its type unless a header has.
    pub(super) fn json(&mut self, body: String) {
        self.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        self.body = Some(body);
    }

    fn on(&self, client: &Client) -> RequestBuilder {
        let builder = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
        self.body.iter().cloned().fold(builder, RequestBuilder::body)
    }

    /// Turns into the request that `response` redirects to, if it does.
    fn follow(&mut self, response: &reqwest::Response) -> bool {
        let location = response.headers().get(LOCATION).map(|it| String::from_utf8_lossy(it.as_bytes()));
        let status = response.status().as_u16();
        let (301..=303 | 307 | 308, Some(url)) = (status, location.and_then(|it| self.url.join(&it).ok()))
        else {
            return false;
        };
        if (status == 303 && self.method != Method::HEAD) || (status < 303 && self.method == Method::POST) {
            (self.method, self.body) = (Method::GET, None);
        }
        // Any header may hold a key that is meant for the first host only.
        let is_upgrade =
            (self.url.scheme(), url.scheme(), self.url.port(), url.port()) == ("http", "https", None, None);
        if url.origin() != self.url.origin() && !(is_upgrade && url.host() == self.url.host()) {
            let kept = self.headers.remove(CONTENT_TYPE);
            self.headers = kept.map(|value| (CONTENT_TYPE, value)).into_iter().collect();
        }
        self.url = url;
        true
    }
}

impl Response {
    async fn read(mut response: reqwest::Response, limit: usize) -> reqwest::Result<Self> {
        let mut body = Vec::new();
        while body.len() <= limit
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let (is_truncated, headers) = (body.len() > limit, std::mem::take(response.headers_mut()));
        body.truncate(limit);
        Ok(Self { status: response.status(), url: response.url().clone(), headers, body, is_truncated })
    }

    /// Fails unless this is a success.
    pub(super) fn successful(self) -> Result<Self, String> {
        let origin = self.url.origin().ascii_serialization();
        if self.status.is_success() { Ok(self) } else { Err(format!("{origin} answered {}", self.status)) }
    }

    /// Fails if the body was cut short.
    pub(super) fn whole(self) -> Result<Self, String> {
        if self.is_truncated { Err(too_large("the response", self.body.len())) } else { Ok(self) }
    }

    /// The body, in the `charset` that the response names.
    pub(super) fn text(&self) -> String {
        let media_type = self.content_type().parse::<Mime>().ok();
        let named =
            media_type.and_then(|it| Encoding::for_label(it.get_param("charset")?.as_str().as_bytes()));
        named.unwrap_or(UTF_8).decode(&self.body).0.into_owned()
    }

    /// The `Content-Type` in lower case, or nothing.
    pub(super) fn content_type(&self) -> String {
        self.headers
            .get(CONTENT_TYPE)
            .and_then(|it| it.to_str().ok())
            .unwrap_or_default()
            .to_ascii_lowercase()
    }
}
