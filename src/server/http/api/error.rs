//! The errors of the JSON API. A client sees each as a status code and `{"error": MESSAGE}`.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::RETRY_AFTER;
use http::{HeaderValue, StatusCode};

use super::answers::ErrorAnswer;
use super::parameters;
use crate::model::names::Quoted;
use crate::model::{CatalogError, NotFound};
use crate::plan::ErrorKind;
use crate::server::solver;
use crate::{curate, store};

const RETRY_AFTER_SECONDS: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no such route: /api/v1/openapi.json lists them")]
    UnknownRoute,
    #[error(transparent)]
    Parameter(#[from] parameters::Error),
    #[error(transparent)]
    UnknownPackage(NotFound),
    #[error("there is no usable icon for {}", Quoted(.package))]
    NoIcon { package: String },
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
            Self::Parameter(_) => StatusCode::BAD_REQUEST,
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
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status_code();
        if status == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::error!("{self}");
        }
        let answer = ErrorAnswer {
            error: self.to_string(),
        };
        let mut response = (status, Json(answer)).into_response();
        if status == StatusCode::SERVICE_UNAVAILABLE {
            let delay = HeaderValue::from(RETRY_AFTER_SECONDS);
            response.headers_mut().insert(RETRY_AFTER, delay);
        }
        response
    }
}
