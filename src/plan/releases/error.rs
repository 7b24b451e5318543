//! Why there is no plan across releases.

use crate::model::CatalogError;
use crate::model::names::Quoted;
use crate::plan::cluster::OpenShiftRelease;
use crate::plan::error::Error as PlanError;
use crate::plan::resolve::Error as ResolveError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no plan. That an operator is blocked is part of a plan, and not an error.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("a plan needs the release that the cluster runs, and at least one after it")]
    TooFewReleases,
    #[error("{target} is not within the next {limit} releases after the cluster's {current}")]
    TargetOutOfReach {
        current: OpenShiftRelease,
        target: OpenShiftRelease,
        limit: usize,
    },
    #[error("no catalog is given for {0}, and a cluster cannot skip a release")]
    ReleaseNotGiven(OpenShiftRelease),
    #[error(
        "package {} comes from catalog {}, whose content for {release} was not given",
        Quoted(.package),
        Quoted(.catalog)
    )]
    CatalogNotGiven {
        package: String,
        catalog: String,
        release: OpenShiftRelease,
    },
    #[error(transparent)]
    Resolve(#[from] ResolveError),
    #[error(transparent)]
    Plan(#[from] PlanError),
}

impl From<CatalogError> for Error {
    fn from(error: CatalogError) -> Self {
        Self::Plan(error.into())
    }
}
