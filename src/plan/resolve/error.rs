//! Why the resolver gives no prediction, and why a round ends early.

use super::cel::error::UnsupportedRule;
use super::outcome::abort::Abort;
use crate::model::CatalogError;
use crate::model::names::{Quoted, listed};
use crate::plan::error::{Error as PlanError, ErrorKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no prediction. That OLM fails to resolve is a prediction, and not an error.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not PACKAGE[/CHANNEL][@BUNDLE]", Quoted(.text))]
    InvalidSelector { text: String },
    #[error(
        "the state has nothing in namespace {}; it has {}",
        Quoted(.name),
        listed(.known.iter().map(String::as_str))
    )]
    NamespaceNotFound { name: String, known: Vec<String> },
    #[error(
        "the state has the namespaces {}: choose one with -n",
        listed(.namespaces.iter().map(String::as_str))
    )]
    AmbiguousNamespace { namespaces: Vec<String> },
    #[error(
        "there are catalogs in {}: choose the global namespace with --global-namespace",
        listed(.namespaces.iter().map(String::as_str))
    )]
    AmbiguousGlobalNamespace { namespaces: Vec<String> },
    #[error("there is no Subscription to resolve")]
    NoSubscription,
    #[error("catalog {} is given twice", Quoted(.name))]
    DuplicateCatalog { name: String },
    #[error(
        "subscription {} uses catalog {}, whose content was not given",
        Quoted(.subscription.as_deref().unwrap_or_default()),
        Quoted(.catalog)
    )]
    CatalogNotGiven {
        subscription: Option<String>,
        catalog: String,
    },
    #[error("the `olm.constraint` of {} cannot be evaluated: {problem}", Quoted(.bundle))]
    CelUnsupported {
        bundle: String,
        problem: UnsupportedRule,
    },
    #[error(
        "the CEL rule {} is over the limit of {limit_mib} MiB of values on {}",
        Quoted(.rule),
        Quoted(.bundle)
    )]
    CelTooCostly {
        rule: String,
        bundle: String,
        limit_mib: i64,
    },
    #[error(transparent)]
    Plan(#[from] PlanError),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NamespaceNotFound { .. } => ErrorKind::NotFound,
            Self::InvalidSelector { .. }
            | Self::AmbiguousNamespace { .. }
            | Self::AmbiguousGlobalNamespace { .. }
            | Self::NoSubscription
            | Self::DuplicateCatalog { .. }
            | Self::CatalogNotGiven { .. } => ErrorKind::InvalidRequest,
            Self::CelUnsupported {
                problem: UnsupportedRule::ParserFailed,
                ..
            } => ErrorKind::Internal,
            Self::CelUnsupported { .. } | Self::CelTooCostly { .. } => ErrorKind::LimitExceeded,
            Self::Plan(error) => error.kind(),
        }
    }
}

impl From<CatalogError> for Error {
    fn from(error: CatalogError) -> Self {
        Self::Plan(error.into())
    }
}

/// Why a round ends before it is solved.
#[derive(Debug, thiserror::Error)]
pub enum RoundError {
    /// OLM gives up here too, so this becomes part of the prediction.
    #[error(transparent)]
    Aborted(#[from] Abort),
    /// There is no prediction.
    #[error(transparent)]
    Failed(#[from] Error),
}

impl From<PlanError> for RoundError {
    fn from(error: PlanError) -> Self {
        Self::Failed(error.into())
    }
}
