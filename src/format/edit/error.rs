//! The ways in which editing a document's text fails.

use crate::format::Remark;

/// A document could not be edited or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it cannot be read")]
    Unreadable,
    #[error("{}", .0.message)]
    Json(Remark),
    #[error("{0}")]
    Write(String),
    #[error("it has no entry {0}")]
    NoSuchEntry(usize),
}
