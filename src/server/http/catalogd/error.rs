//! The errors of the catalog API. They are plain text, in catalogd's words.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_RANGE;

use crate::server::catalogs::LookupError;
use crate::store;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("404 page not found")]
    UnknownPath,
    #[error("Method Not Allowed")]
    MethodNotAllowed,
    #[error(
        "invalid catalog name: it must be a lowercase RFC 1123 subdomain: at most 253 characters, \
         in labels of a-z, 0-9 and inner '-', with '.' between them"
    )]
    InvalidName,
    #[error("400 Bad Request")]
    InvalidQuery,
    #[error("404 Not Found")]
    UnknownCatalog,
    #[error("503 Service Unavailable: {0}")]
    NotLoaded(LookupError),
    #[error("invalid range")]
    MalformedRange,
    #[error("invalid range: failed to overlap")]
    RangePastEnd { total: u64 },
    #[error("500 Internal Server Error")]
    Store(#[from] store::Error),
}

impl From<LookupError> for Error {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::Unknown(_) => Self::UnknownCatalog,
            LookupError::Loading(_) | LookupError::Failed { .. } => Self::NotLoaded(error),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let text = format!("{self}\n");
        match self {
            Self::UnknownPath | Self::UnknownCatalog => {
                (StatusCode::NOT_FOUND, text).into_response()
            }
            Self::NotLoaded(_) => (StatusCode::SERVICE_UNAVAILABLE, text).into_response(),
            Self::MethodNotAllowed => (StatusCode::METHOD_NOT_ALLOWED, text).into_response(),
            Self::InvalidName | Self::InvalidQuery => {
                (StatusCode::BAD_REQUEST, text).into_response()
            }
            Self::MalformedRange => (StatusCode::RANGE_NOT_SATISFIABLE, text).into_response(),
            Self::RangePastEnd { total } => {
                let headers = [(CONTENT_RANGE, format!("bytes */{total}"))];
                (StatusCode::RANGE_NOT_SATISFIABLE, headers, text).into_response()
            }
            Self::Store(error) => {
                tracing::error!("cannot read the snapshot: {error}");
                (StatusCode::INTERNAL_SERVER_ERROR, text).into_response()
            }
        }
    }
}
