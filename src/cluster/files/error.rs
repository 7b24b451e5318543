//! Why a saved state cannot be read.

use std::io;
use std::path::PathBuf;

use super::quota::Exceeded;
use crate::cluster::objects;

/// Which input cannot be read. Its source says why.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the state in {}", .path.display())]
    File { path: PathBuf, source: StreamError },
    #[error("cannot read the state in standard input")]
    Stdin(#[source] StreamError),
    #[error(
        "cannot read the state in {}: no .yaml, .yml or .json file in this folder holds a \
         Kubernetes object",
        .path.display()
    )]
    NoObjects { path: PathBuf },
}

/// Why a stream of objects cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum StreamError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("line {line}: {message}")]
    Syntax { line: u32, message: String },
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("line {line}: {problem}")]
    Object { line: u32, problem: objects::Error },
    #[error("line {line}: this List has no `kind`, which kubectl writes last: is it truncated?")]
    UnfinishedList { line: u32 },
    #[error("line {line}: {limit}")]
    Limit { line: u32, limit: Exceeded },
    /// There is no document, as when the command that should have written the file has failed.
    #[error("it is empty")]
    Empty,
}
