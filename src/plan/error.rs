//! Why planning gives no answer.

/// Why a question has no answer. "Stuck" and "unsatisfiable" are answers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// With the nearest names.
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    OverBudget(String),
    #[error("cannot read the snapshot: {0}")]
    Store(String),
}

// TRANSITIONAL: `Store` should hold the `CatalogError`.
impl From<crate::model::CatalogError> for Error {
    fn from(error: crate::model::CatalogError) -> Self {
        Self::Store(error.to_string())
    }
}

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an error, which decides its gRPC and HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request names something that the catalog does not have.
    NotFound,
    /// The request makes no sense, whatever the catalog holds.
    InvalidRequest,
    /// The answer would take more time or memory than is allowed.
    LimitExceeded,
    /// The catalog could not be read.
    Internal,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NotFound(_) => ErrorKind::NotFound,
            Self::Invalid(_) => ErrorKind::InvalidRequest,
            Self::OverBudget(_) => ErrorKind::LimitExceeded,
            Self::Store(_) => ErrorKind::Internal,
        }
    }
}
