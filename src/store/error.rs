//! Why a snapshot cannot be written, opened or read.

use std::fs::File;
use std::io;

use rusqlite::ErrorCode;
use rustix::io::Errno;

use super::schema::FORMAT;
use crate::format::Diagnostic;
use crate::format::csv::WrongType;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message here holds the text of its cause, so no variant also chains it as a `source`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not an opshelf snapshot")]
    Foreign,
    #[error(
        "it is a snapshot of format {0}, and this opshelf reads formats up to {FORMAT}: \
         use a newer opshelf"
    )]
    Newer(u32),
    #[error("it is a snapshot of the older format {0}")]
    Older(u32),
    #[error("the snapshot is truncated, damaged or edited: build it again")]
    Damaged,
    #[error("the snapshot is damaged: a stored value does not match its checksum")]
    Checksum,
    #[error("the snapshot was replaced while it was being opened")]
    Replaced,
    /// A reload cannot start from the previous snapshot, for this reason.
    #[error("the previous snapshot cannot be updated: {0}")]
    CannotUpdate(&'static str),
    #[error("the snapshot is only in memory")]
    InMemory,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Sql(rusqlite::Error),
    #[error("{0}")]
    Migration(rusqlite_migration::Error),
    /// A bundle's `olm.csv.metadata` has a value of the wrong type, so no CSV can be made from it.
    #[error("a stored document cannot be read: {0}")]
    CsvMetadata(WrongType),
    /// The stored JSON of a document does not parse.
    #[error("a stored document cannot be read: {}", .0.message)]
    Document(Diagnostic),
}

/// The error of a query, which may also fail for reasons of its own.
pub trait QueryError: From<Error> {
    fn is_checksum_failure(&self) -> bool;
}

impl QueryError for Error {
    fn is_checksum_failure(&self) -> bool {
        matches!(self, Self::Checksum)
    }
}

/// Returns the system's error if SQLite could not open a file for lack of descriptors. SQLite does
/// not say why it could not, so this tries to open another.
pub fn descriptor_shortage(error: &rusqlite::Error) -> Option<io::Error> {
    if error.sqlite_error_code() != Some(ErrorCode::CannotOpen) {
        return None;
    }
    File::open("/").err().filter(lacks_descriptors)
}

/// Tells whether the process, or the whole system, has too many open files.
pub fn lacks_descriptors(error: &io::Error) -> bool {
    let errno = Errno::from_io_error(error);
    matches!(errno, Some(Errno::MFILE | Errno::NFILE))
}

impl Error {
    pub fn is_descriptor_shortage(&self) -> bool {
        matches!(self, Self::Io(error) if lacks_descriptors(error))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match descriptor_shortage(&error) {
            Some(shortage) => Self::Io(shortage),
            None => Self::Sql(error),
        }
    }
}

impl From<rusqlite::types::FromSqlError> for Error {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Self::Sql(error.into())
    }
}

impl From<rusqlite_migration::Error> for Error {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            // SQLite's own message is enough, without the whole text of the migration.
            rusqlite_migration::Error::RusqliteError { err, .. } => Self::Sql(err),
            other => Self::Migration(other),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(remark: Diagnostic) -> Self {
        Self::Document(remark)
    }
}
