//! Why planning gives no answer.

use std::fmt;
use std::time::Duration;

use super::version_constraint::ConstraintError;
use super::words::channels_instead_of;
use crate::model::names::{Quoted, did_you_mean};
use crate::model::{CatalogError, NotFound};

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a question has no answer. "Stuck" and "unsatisfiable" are answers, not errors.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(fmt = write_not_found)]
    UnknownName(NotFound),
    #[error(fmt = write_unknown_start)]
    UnknownStart {
        package: String,
        start: String,
        nearest: Option<String>,
    },
    #[error(fmt = write_unknown_bundle)]
    UnknownBundle {
        package: String,
        name: String,
        nearest: Option<String>,
    },
    #[error("{} is not a version of Kubernetes, such as 1.31.2", Quoted(.0))]
    InvalidKubeVersion(String),
    #[error("{} is not a version of OpenShift, such as 4.18", Quoted(.0))]
    InvalidOpenShiftVersion(String),
    #[error("{} is not a version range: {cause}", Quoted(.range))]
    InvalidVersionRange {
        range: String,
        cause: ConstraintError,
    },
    #[error("OLM v1 does not switch channels: give several channels, or none")]
    ChannelSwitchWithOlmV1,
    #[error("only OLM v1 takes a version range")]
    VersionRangeWithOlmV0,
    #[error(
        "no answer within the time limit of {} s: ask about fewer packages or rounds at once",
        .0.as_secs_f32()
    )]
    TimedOut(Duration),
    #[error("the request is over the limit of {limit} {what}")]
    TooMany { limit: usize, what: &'static str },
    #[error("cannot read the snapshot: {0}")]
    Catalog(CatalogError),
}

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
            Self::UnknownName(_) | Self::UnknownStart { .. } | Self::UnknownBundle { .. } => {
                ErrorKind::NotFound
            }
            Self::InvalidKubeVersion(_)
            | Self::InvalidOpenShiftVersion(_)
            | Self::InvalidVersionRange { .. }
            | Self::ChannelSwitchWithOlmV1
            | Self::VersionRangeWithOlmV0 => ErrorKind::InvalidRequest,
            Self::TimedOut(_) | Self::TooMany { .. } => ErrorKind::LimitExceeded,
            Self::Catalog(_) => ErrorKind::Internal,
        }
    }
}

// `#[from]` would also make it the source, and the message would be printed twice.
impl From<CatalogError> for Error {
    fn from(error: CatalogError) -> Self {
        Self::Catalog(error)
    }
}

/// gRPC clients get these messages too, so unlike `NotFound`'s own they name no command.
fn write_not_found(not_found: &NotFound, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match not_found {
        NotFound::Package { name, suggestions } => {
            write!(f, "the catalog has no package {}", Quoted(name))?;
            match did_you_mean(suggestions.iter().map(String::as_str)) {
                Some(question) => write!(f, "; {question}"),
                None => Ok(()),
            }
        }
        NotFound::Channel {
            package,
            name,
            known,
        } => {
            let others = channels_instead_of(name, known.iter().map(String::as_str));
            let package = Quoted(package);
            write!(
                f,
                "package {package} has no channel {}; {others}",
                Quoted(name)
            )
        }
    }
}

fn write_unknown_start(
    package: &str,
    start: &str,
    nearest: &Option<String>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(
        f,
        "package {} has no bundle {}; ",
        Quoted(package),
        Quoted(start)
    )?;
    match did_you_mean(nearest.as_deref()) {
        Some(question) => f.write_str(&question),
        None => f.write_str("give the installed version, such as 1.2.0"),
    }
}

fn write_unknown_bundle(
    package: &str,
    name: &str,
    nearest: &Option<String>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(
        f,
        "package {} has no bundle {}",
        Quoted(package),
        Quoted(name)
    )?;
    match did_you_mean(nearest.as_deref()) {
        Some(question) => write!(f, "; {question}"),
        None => Ok(()),
    }
}
