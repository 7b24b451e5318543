//! Writing and querying a snapshot. All SQL is here or in `migrations/`. Knows nothing of sources or sockets.
//!
//! A snapshot is written under a temporary name, sealed with a checksum, and never changed after that.

pub mod browsing;
mod catalog;
mod catalog_checks;
mod compress;
mod contents;
mod csv;
mod derive;
mod draft;
pub mod export;
mod full_view;
mod guard;
mod index_db;
mod leave_out;
pub mod metas;
mod pages;

mod reader;
mod registry;
mod reuse;
mod seal;
mod snapshot;
pub mod sqlite;
mod writer;

pub use csv::CsvSource;
pub use draft::{Durability, Storage, UnsealedSnapshot, cache_file_name, is_own_file};
pub use index_db::{IndexDb, StoredBundle};
pub use pages::Pages;
pub use reader::Reader;
pub use registry::{Lookup, Miss};
pub use reuse::{Copier, Reusable};
pub use snapshot::{Snapshot, immutable_uri};
pub use writer::{Prepared, Writer};

use rusqlite_migration::M;

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("../../migrations/0001_catalog.sql"))];

/// The format that this build writes, which is SQLite's `user_version`.
pub const FORMAT: u32 = MIGRATIONS.len() as u32;

/// Names the code that derived a snapshot's answers.
pub const BUILT_BY: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("OPSHELF_FINGERPRINT"));

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not an opshelf snapshot")]
    Foreign,
    #[error(
        "it is a snapshot of format {0}, and this opshelf reads formats up to {FORMAT}: use a newer opshelf"
    )]
    Newer(u32),
    #[error("the snapshot is cut short, damaged or edited: build it again")]
    Damaged,
    #[error("the snapshot was replaced while it was being opened")]
    Replaced,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Sql(rusqlite::Error),
    #[error("{0}")]
    Migration(rusqlite_migration::Error),
    #[error("a stored document cannot be read: {0}")]
    Document(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error)
    }
}

impl From<rusqlite::types::FromSqlError> for Error {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Self::Sql(error.into())
    }
}

impl From<crate::format::Remark> for Error {
    fn from(remark: crate::format::Remark) -> Self {
        Self::Document(remark.message)
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;
