//! Why a request is not served, as a status and a sentence.

use std::fmt::Display;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use starpath_engine::{runtime, store};

use crate::output::{self, inert, style};

#[derive(Debug)]
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) detail: String,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, detail: impl Display) -> Self {
        Self { status, detail: format!("{detail:#}") }
    }

    pub(super) fn forbidden(detail: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub(super) fn unknown(detail: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    /// The run is not in a state for this.
    pub(super) fn conflict(detail: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub(super) fn unfit(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    /// A fault that only the operator can mend, who is therefore told too.
    pub(super) fn internal(detail: impl Display) -> Self {
        output::note(format_args!("{} {}", style::bad("error:"), inert(&detail.to_string())));
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail)
    }
}

impl From<store::Error> for Refusal {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::UnknownRun(_) | store::Error::AmbiguousRun(_) => Self::unknown(error),
            store::Error::Taken(id) => Self::conflict(format!("the run `{id}` has been taken up already")),
            store::Error::StargraphRun(_) | store::Error::NotGoing(_) => Self::conflict(error),
            _ => Self::internal(error),
        }
    }
}

impl From<runtime::Error> for Refusal {
    fn from(error: runtime::Error) -> Self {
        match error {
            runtime::Error::Store(error) => error.into(),
            runtime::Error::Unfit(why) => Self::unfit(why),
            runtime::Error::NotWaiting(_) => Self::conflict(error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(json!({"detail": self.detail}))).into_response();
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
            _ => None,
        };
        response.headers_mut().extend(advice);
        response
    }
}
