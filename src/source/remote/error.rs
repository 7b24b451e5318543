//! Why a remote source cannot be read. Each message names the cure, and none holds a credential.

use std::error::Error;
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Spelling(String),
    #[error("cannot use {}: {problem}", .path.display())]
    Settings { path: PathBuf, problem: String },
    #[error("{0}")]
    Setup(String),
    #[error("cannot write a scratch copy: {0}; point TMPDIR at a writable folder that has room")]
    Scratch(io::Error),
    #[error("no answer from {host}: {problem}; check the address, the network and HTTPS_PROXY")]
    Unreachable { host: String, problem: String },
    #[error("{0} does not speak TLS; if plain HTTP is intended, give --use-http")]
    NoTls(String),
    #[error("{host} is failing or busy ({problem}); try again later")]
    Busy { host: String, problem: String },
    #[error(
        "the download of {what} was cut short ({problem}); try again, and check any proxy on the way"
    )]
    Cut { what: String, problem: String },
    /// Another try would get the same answer, but a mirror may give a better one.
    #[error("{0}")]
    Refused(String),
    #[error(
        "wrong digest: content that should be {expected} is {actual}; it was damaged or altered, \
         so push or copy the image again"
    )]
    Digest { expected: String, actual: String },
    #[error(
        "{what} is over the limit of {limit}; split the catalog, or copy its files out and give their path"
    )]
    Limit { what: String, limit: String },
    /// The source was read, and is not what it must be.
    #[error("{0}")]
    Content(String),
}

impl Cause {
    pub(super) fn is_worth_retrying(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. } | Self::Busy { .. } | Self::Cut { .. }
        )
    }

    /// Whether another copy of the same image could do better.
    pub(super) fn is_of_this_copy(&self) -> bool {
        !matches!(
            self,
            Self::Scratch(_) | Self::Limit { .. } | Self::Content(_)
        )
    }

    pub(super) fn too_large(what: impl Into<String>, limit: u64) -> Self {
        let limit = if limit >= 1 << 30 {
            format!("{} GiB", limit >> 30)
        } else {
            format!("{} MiB", limit >> 20)
        };
        Self::Limit {
            what: what.into(),
            limit,
        }
    }
}

/// The innermost cause of an error. The outer ones name the URL, which after a redirect may be a signed one.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}
