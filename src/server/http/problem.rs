//! Failures of the JSON API as clients see them: a status, and `{"error": MESSAGE}`.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::RETRY_AFTER;
use serde_json::json;

use crate::server::grpc::solving::Refusal;
use crate::{curate, plan, store};

pub struct Problem(StatusCode, String);

impl Problem {
    pub fn bad_request(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self(StatusCode::NOT_FOUND, message.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self(status, message) = self;
        if status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!("{message}");
        }
        let retry = (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]);
        (status, retry, Json(json!({"error": message}))).into_response()
    }
}

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        Self(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("cannot read the snapshot: {error}"),
        )
    }
}

impl From<curate::Unknown> for Problem {
    fn from(unknown: curate::Unknown) -> Self {
        Self::not_found(unknown.to_string())
    }
}

impl From<plan::Error> for Problem {
    fn from(error: plan::Error) -> Self {
        let status = match error {
            plan::Error::NotFound(_) => StatusCode::NOT_FOUND,
            plan::Error::Invalid(_) => StatusCode::BAD_REQUEST,
            plan::Error::OverBudget(_) => StatusCode::UNPROCESSABLE_ENTITY,
            plan::Error::Store(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.to_string())
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Plan(error) => error.into(),
            busy @ Refusal::Busy => Self(StatusCode::SERVICE_UNAVAILABLE, busy.to_string()),
        }
    }
}
