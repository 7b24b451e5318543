//! Why an `index.db` could not be read to its end.

use std::io;

use crate::source::read::sink::Stopped;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("part of this database is still in its `-wal` file")]
    UnmergedLog,
    #[error(
        "this SQLite database is not an opshelf snapshot, and lacks the tables of opm's `index.db`"
    )]
    NotACatalog,
    #[error("the database cannot be read: {0}")]
    Locate(#[from] io::Error),
    #[error("the database cannot be read: {0}")]
    Query(#[from] rusqlite::Error),
    #[error(transparent)]
    Stopped(#[from] Stopped),
}
