//! The ways in which editing a document's text fails.

use crate::format::{Diagnostic, write};

/// A document could not be edited or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it cannot be read")]
    Unreadable,
    #[error("{}", .0.message)]
    Json(Diagnostic),
    #[error(transparent)]
    Write(#[from] write::Error),
    #[error("it lacks the value to change")]
    NoSuchValue,
    #[error("the change cannot be made in place: write that part without anchors or merge keys")]
    NotInPlace,
}
