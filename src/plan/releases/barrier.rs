//! The rule by which an operator may enter a release.

use std::fmt;

use super::catalogs::ReleaseCatalogs;
use super::error::Result;
use super::state::Operator;
use crate::model::Bundle;
use crate::model::names::shown;
use crate::plan::cluster::OpenShiftRelease;
use crate::plan::compatibility::OpenShiftLimit;

/// What keeps an installed bundle out of a release.
#[derive(Clone, Debug)]
pub struct Barrier {
    pub release: OpenShiftRelease,
    /// The version of the bundle.
    version: String,
    pub kind: BarrierKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BarrierKind {
    /// The release's catalog does not have the package.
    PackageMissing,
    /// The bundle's `olm.maxOpenShiftVersion` is below the release, or cannot be read.
    Limit(OpenShiftLimit),
    /// The bundle is no channel's head there, and nothing upgrades from it.
    NoUpgrade,
    /// It has upgrades there, but they end before any head.
    NoWayToHead,
}

impl Barrier {
    /// Returns what keeps an operator, as it stands, out of a release.
    pub fn find(operator: &Operator, release: &ReleaseCatalogs<'_>) -> Result<Option<Self>> {
        let bundle = &operator.bundle;
        let graph = release.graph_of(&operator.subscription)?;
        let kind = if !graph.exists() {
            BarrierKind::PackageMissing
        } else if let Some(barrier) = Self::of_limit(bundle, release.version) {
            return Ok(Some(barrier));
        } else if graph.leads_to_head(bundle) {
            return Ok(None);
        } else if graph.successors(None, bundle).next().is_none() {
            BarrierKind::NoUpgrade
        } else {
            BarrierKind::NoWayToHead
        };
        Ok(Some(Self::new(bundle, release.version, kind)))
    }

    /// Holds a bundle's `olm.maxOpenShiftVersion` against a release, which needs no catalog.
    pub fn of_limit(bundle: &Bundle, release: OpenShiftRelease) -> Option<Self> {
        let limit = OpenShiftLimit::of(bundle).filter(|limit| limit.release() < Some(release))?;
        Some(Self::new(bundle, release, BarrierKind::Limit(limit)))
    }

    fn new(bundle: &Bundle, release: OpenShiftRelease, kind: BarrierKind) -> Self {
        Self {
            release,
            version: bundle.version.to_string(),
            kind,
        }
    }
}

impl fmt::Display for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let release = self.release;
        let version = shown(&self.version);
        match &self.kind {
            BarrierKind::PackageMissing => write!(f, "the package is not in the {release} catalog"),
            BarrierKind::Limit(limit) => write!(f, "{version} does not allow {release}: {limit}"),
            BarrierKind::NoUpgrade => {
                write!(f, "the {release} catalog has no upgrade from {version}")
            }
            BarrierKind::NoWayToHead => {
                write!(
                    f,
                    "the {release} catalog has no upgrade path from {version} to a channel head"
                )
            }
        }
    }
}
