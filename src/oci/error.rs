//! Why an image cannot be read or written. Each message names the cure, and none holds a credential.

use std::io;
use std::path::PathBuf;

use super::limits::{self, MAX_LINKS, MAX_PATH_DEPTH};
use super::path::quoted;
use super::{credentials, mirrors, reference, registry, trust};
use crate::model::names::{self, Quoted, listed};
use crate::staging;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Mirrors(#[from] mirrors::Error),
    /// `registries.conf` has turned the reference into one that is not valid.
    #[error(transparent)]
    Reference(#[from] reference::Error),
    #[error("registries.conf blocks its registry; name a mirror there, or lift the block")]
    Blocked,
    #[error("registries.conf blocks its registry; push to another, or lift the block")]
    PushBlocked,
    #[error("no mirror serves it: {}", in_brackets(.0))]
    EveryMirror(Vec<MirrorError>),
    #[error(transparent)]
    Credentials(#[from] credentials::Error),
    #[error(transparent)]
    Registry(#[from] registry::Error),
    #[error(
        "the download of {digest} was cut short ({received} of {size} bytes{}); try again, and \
         check any proxy on the way",
        after_colon(.cause)
    )]
    Truncated {
        digest: String,
        received: u64,
        size: u64,
        cause: Option<String>,
    },
    #[error(
        "wrong digest: content that should be {expected} is {actual}; it was damaged or altered, \
         so push or copy the image again"
    )]
    Digest { expected: String, actual: String },
    #[error(transparent)]
    Trust(#[from] trust::Error),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Content(#[from] ContentError),
    #[error("{0}; split the catalog, or copy its files out and give their path")]
    Limit(limits::Error),
    #[error("cannot write a file of the image: {0}")]
    Write(io::Error),
}

/// One mirror, or the registry itself, did not serve the image.
#[derive(Debug, thiserror::Error)]
#[error("{reference}: {cause}")]
pub struct MirrorError {
    pub reference: String,
    pub cause: Error,
}

/// A folder is no OCI layout, does not tell which image is meant, or cannot take one.
#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("cannot read {}: {cause}; give the folder of a whole OCI layout", .path.display())]
    Open { path: PathBuf, cause: io::Error },
    #[error("cannot read its index.json: {0}")]
    ReadIndex(io::Error),
    #[error("it holds no image; copy one into it")]
    Empty,
    #[error("it holds no image named {}, only {}", Quoted(.name), list(.images))]
    NoSuchImage { name: String, images: Vec<String> },
    #[error(
        "it holds several images, {}; pick one with oci:{}:NAME",
        list(.images), .folder.display()
    )]
    SeveralImages {
        folder: PathBuf,
        images: Vec<String>,
    },
    #[error("{} is neither an OCI layout nor empty; name a new folder", .0.display())]
    Foreign(PathBuf),
    #[error("{} does not match its digest; remove it, and push again", .0.display())]
    DamagedBlob(PathBuf),
    #[error("cannot write {}: {cause}", .path.display())]
    Write {
        path: PathBuf,
        cause: staging::Error,
    },
}

/// The image arrived intact, and is not what an image must be.
#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error(
        "its {document} is not valid: {}; push or copy the image again",
        names::shown(&.cause.to_string())
    )]
    Json {
        /// This is `manifest`, `configuration` or `index.json`.
        document: &'static str,
        cause: serde_json::Error,
    },
    #[error(
        "its manifest is neither an OCI one nor Docker's schema 2; push it with a current tool"
    )]
    ManifestFormat,
    #[error("its index lists no Linux image; build the catalog for linux")]
    NoLinuxImage,
    #[error(
        "the layer {digest} has the media type {}, which cannot be built on; push it with a \
         current tool",
        Quoted(.media_type)
    )]
    LayerType { digest: String, media_type: String },
    #[error(
        "the layer {digest} is not a plain, gzip or zstd tar archive ({}); build the image again",
        Quoted(&.cause.to_string())
    )]
    Archive { digest: String, cause: io::Error },
    #[error(
        "{} is a device, a pipe or a link to something that the image lacks; put a file in its \
         place or remove it, and build the image again",
        quoted(.path)
    )]
    NotAFile { path: PathBuf },
    #[error(
        "{} is over {MAX_PATH_DEPTH} folders deep or passes through over {MAX_LINKS} links, which \
         may form a loop; remove it, and build the image again",
        quoted(.path)
    )]
    PathTooLong { path: PathBuf },
}

// `#[from]` would make the limit a source too, and then it would be printed twice.
impl From<limits::Error> for Error {
    fn from(limit: limits::Error) -> Self {
        Self::Limit(limit)
    }
}

/// What is worth doing after an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recovery {
    /// The same registry may do better in a moment. If it does not, another mirror may.
    Retry,
    /// Another try would get the same answer, but another mirror may give a better one.
    NextMirror,
    /// Every copy of the image would fail in the same way.
    GiveUp,
}

impl Error {
    /// Tells whether the registry, or one of its mirrors, was away or failing.
    pub fn is_outage(&self) -> bool {
        self.is_caused_by(|cause| cause.recovery() == Recovery::Retry)
    }

    /// Tells whether the registry, or one of its mirrors, sent something that fails its digest.
    pub fn is_damage(&self) -> bool {
        self.is_caused_by(|cause| matches!(cause, Self::Digest { .. }))
    }

    fn is_caused_by(&self, test: impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::EveryMirror(errors) => errors.iter().any(|error| test(&error.cause)),
            _ => test(self),
        }
    }

    pub(super) fn recovery(&self) -> Recovery {
        match self {
            Self::Registry(error) if error.is_transient() => Recovery::Retry,
            Self::Truncated { .. } => Recovery::Retry,
            Self::Reference(_) | Self::Credentials(_) | Self::Registry(_) | Self::Digest { .. } => {
                Recovery::NextMirror
            }
            Self::Trust(error) if error.is_unsigned() => Recovery::NextMirror,
            Self::Trust(_)
            | Self::Mirrors(_)
            | Self::Blocked
            | Self::PushBlocked
            | Self::EveryMirror(_)
            | Self::Layout(_)
            | Self::Content(_)
            | Self::Limit(_)
            | Self::Write(_) => Recovery::GiveUp,
        }
    }
}

fn in_brackets(errors: &[MirrorError]) -> String {
    let errors: Vec<_> = errors.iter().map(|error| format!("[{error}]")).collect();
    errors.join(" ")
}

fn after_colon(cause: &Option<String>) -> String {
    match cause {
        Some(cause) => format!(": {cause}"),
        None => String::new(),
    }
}

fn list(images: &[String]) -> String {
    listed(images.iter().map(String::as_str))
}
