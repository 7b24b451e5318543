//! The errors of the JSON API. A client sees each as a status code and `{"error": MESSAGE}`.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::RETRY_AFTER;
use http::{HeaderValue, StatusCode};

use super::answers::{ErrorAnswer, Suggestion};
use super::{parameters, upload};
use crate::cluster::files::StreamError;
use crate::model::names::{self, Quoted};
use crate::model::{CatalogError, NotFound};
use crate::plan::ErrorKind;
use crate::server::catalogs::LookupError;
use crate::server::solver;
use crate::{curate, plan, store};

const RETRY_AFTER_SECONDS: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no such route: /api/v1/openapi.json lists them")]
    UnknownRoute,
    #[error(
        "this server has many catalogs: name one, as in /catalogs/NAME/api/v1/status; \
         /api/v1/catalogs lists them"
    )]
    NoCatalogNamed,
    #[error(transparent)]
    NoCatalog(#[from] LookupError),
    #[error(transparent)]
    Parameter(#[from] parameters::Error),
    #[error(transparent)]
    UnknownPackage(NotFound),
    #[error("there is no usable icon for {}", Quoted(.package))]
    NoIcon { package: String },
    #[error("`catalog` must be NAME or NAMESPACE/NAME, not {}", Quoted(.text))]
    InvalidCatalog { text: String },
    #[error(transparent)]
    Upload(#[from] upload::Error),
    #[error("cannot read the upload: {0}")]
    State(StreamError),
    #[error(transparent)]
    Solver(#[from] solver::Error),
    #[error("cannot read the snapshot: {0}")]
    Catalog(#[from] CatalogError),
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        Self::Catalog(CatalogError::new(error))
    }
}

impl From<curate::Error> for Error {
    fn from(error: curate::Error) -> Self {
        match error {
            curate::Error::NotFound(error) => Self::UnknownPackage(error),
            curate::Error::Catalog(error) => Self::Catalog(error),
        }
    }
}

impl Error {
    fn status_code(&self) -> StatusCode {
        match self {
            Self::NoCatalogNamed | Self::NoCatalog(LookupError::Unknown(_)) => {
                StatusCode::NOT_FOUND
            }
            Self::NoCatalog(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Upload(upload::Error::TooLarge) | Self::State(StreamError::Limit { .. }) => {
                StatusCode::PAYLOAD_TOO_LARGE
            }
            Self::Upload(upload::Error::Busy) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Upload(upload::Error::TimedOut) => StatusCode::REQUEST_TIMEOUT,
            Self::Parameter(_)
            | Self::InvalidCatalog { .. }
            | Self::Upload(upload::Error::Interrupted(_))
            | Self::State(_) => StatusCode::BAD_REQUEST,
            Self::UnknownRoute | Self::UnknownPackage(_) | Self::NoIcon { .. } => {
                StatusCode::NOT_FOUND
            }
            Self::Solver(error) => match error.kind() {
                None => StatusCode::SERVICE_UNAVAILABLE,
                Some(ErrorKind::NotFound) => StatusCode::NOT_FOUND,
                Some(ErrorKind::InvalidRequest) => StatusCode::BAD_REQUEST,
                Some(ErrorKind::LimitExceeded) => StatusCode::UNPROCESSABLE_ENTITY,
                Some(ErrorKind::Internal) => StatusCode::INTERNAL_SERVER_ERROR,
            },
            Self::Catalog(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    fn suggestions(&self) -> Vec<Suggestion> {
        match self {
            Self::UnknownPackage(not_found)
            | Self::Solver(solver::Error::Plan(plan::Error::UnknownName(not_found))) => {
                nearest_names(not_found)
            }
            Self::Solver(solver::Error::Plan(plan::Error::UnknownStart { nearest, .. })) => {
                suggest("from", nearest)
            }
            Self::Solver(solver::Error::Plan(plan::Error::UnknownBundle { nearest, .. })) => {
                suggest("bundle", nearest)
            }
            _ => Vec::new(),
        }
    }
}

fn nearest_names(not_found: &NotFound) -> Vec<Suggestion> {
    match not_found {
        NotFound::Package { suggestions, .. } => suggest("package", suggestions),
        NotFound::Channel { name, known, .. } => {
            let known = known.iter().map(String::as_str);
            suggest("channel", names::suggestions(name, known))
        }
    }
}

fn suggest(
    parameter: &'static str,
    values: impl IntoIterator<Item = impl ToString>,
) -> Vec<Suggestion> {
    let suggestions = values.into_iter().map(|value| Suggestion {
        parameter,
        value: value.to_string(),
    });
    suggestions.collect()
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status_code();
        if status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!("{self}");
        }
        let answer = ErrorAnswer {
            error: self.to_string(),
            suggestions: self.suggestions(),
        };
        let mut response = (status, Json(answer)).into_response();
        if status == StatusCode::SERVICE_UNAVAILABLE {
            let delay = HeaderValue::from(RETRY_AFTER_SECONDS);
            response.headers_mut().insert(RETRY_AFTER, delay);
        }
        response
    }
}
