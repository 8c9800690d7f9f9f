//! The parts of a request, with what is wrong in them told as a [`Refusal`].

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::{Refusal, Result, Server};

/// A JSON object, whatever its `Content-Type` says. No body at all is an empty one.
pub(super) struct Body<T>(pub(super) T);

pub(super) struct Query<T>(pub(super) T);

/// The one variable part of the path.
pub(super) struct Id(pub(super) String);

impl<T: DeserializeOwned> FromRequest<Arc<Server>> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Arc<Server>) -> Result<Self> {
        let bytes = Bytes::from_request(request, server).await.map_err(|error| match error.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                let limit = server.config.max_body;
                Refusal::new(status, format!("the body is larger than --max-body allows ({limit} bytes)"))
            }
            status => Refusal::new(status, error.body_text()),
        })?;
        let json = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii() {
            [] => b"{}",
            json @ [b'{', ..] => json,
            _ => return Err(Refusal::unfit("the body must be a JSON object")),
        };
        axum::Json::from_bytes(json)
            .map(|json| Self(json.0))
            .map_err(|error| Refusal::unfit(error.body_text()))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|error| Refusal::unfit(error.body_text()))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|error| Refusal::unknown(error.body_text()))
    }
}
