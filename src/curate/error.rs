//! Why a question about a catalog has no answer.

use crate::model::{CatalogError, NotFound};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
}
