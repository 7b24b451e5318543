//! What a plan across releases is asked: the releases with their catalogs, and which namespaces.

use super::error::{Error, Result};
use crate::plan::cluster::{KubeVersion, OpenShiftRelease};
use crate::plan::resolve::Source;

/// A plan covers at most this many releases, the cluster's own included.
pub const MAX_RELEASES: usize = 32;

/// A release of OpenShift, with the content that the cluster's catalogs have while it runs.
pub struct Release<'a> {
    pub version: OpenShiftRelease,
    pub sources: Vec<Source<'a>>,
}

/// The part of a cluster to plan for, and what its state may not say.
#[derive(Clone, Debug, Default)]
pub struct ReleasePlanRequest {
    /// Without a namespace, the plan covers all of them.
    pub namespace: Option<String>,
    pub global_namespace: Option<String>,
    /// The version of Kubernetes in the first release. Each later release implies its own.
    pub kube_version: Option<KubeVersion>,
}

/// Lists the releases that a cluster runs on its way to the target, with both ends.
pub fn releases_between(
    current: OpenShiftRelease,
    target: OpenShiftRelease,
) -> Result<Vec<OpenShiftRelease>> {
    if current == target {
        return Err(Error::TooFewReleases);
    }
    let all = std::iter::successors(Some(current), |release| Some(release.next().canonical()));
    let releases: Vec<OpenShiftRelease> = all
        .take(MAX_RELEASES)
        .take_while(|&release| release <= target)
        .collect();
    if releases.last() != Some(&target) {
        return Err(Error::TargetOutOfReach {
            current,
            target,
            limit: MAX_RELEASES - 1,
        });
    }
    Ok(releases)
}

/// Fails unless each release is the one that follows the one before it.
pub fn check_consecutive(releases: &[Release<'_>]) -> Result<()> {
    let [first, .., last] = releases else {
        return Err(Error::TooFewReleases);
    };
    let expected = releases_between(first.version, last.version)?;
    for (release, version) in releases.iter().zip(expected) {
        if release.version != version || release.sources.is_empty() {
            return Err(Error::ReleaseNotGiven(version));
        }
    }
    Ok(())
}
