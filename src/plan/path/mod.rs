//! The upgrades that OLM would make from an installed bundle, by one package's edges.
//!
//! `start` works out which bundle the user means, `olm_v0` and `olm_v1` each find the route by
//! their rules, and [`path`] then checks each step against the cluster.

mod answer;
mod olm_v0;
mod olm_v1;
mod reasons;
mod start;

pub use answer::{BundleRef, Outcome, Step, UpgradePath};
pub use reasons::{Cause, Hint};

use super::budget::{Budget, at_most};
use super::cluster::Cluster;
use super::crd::{CrdTracker, OlmVersion};
use super::error::{Error, Result};
use super::package::PackageView;
use crate::model::{Bundle, Catalog, Detail};

const MAX_CHANNELS: usize = 100;

/// The question that `opshelf path` asks.
#[derive(Clone, Debug, Default)]
pub struct PathRequest {
    pub package: String,
    /// The installed version, or the name of its bundle. The catalog need not have it.
    pub from: String,
    /// OLM v0 follows each of these in turn, or the default channel if there are none. OLM v1
    /// chooses from all of them, or from every channel if there are none.
    pub channels: Vec<String>,
    /// Whether the way to a channel's head may lead through other channels.
    pub switch_channels: bool,
    pub olm_v1: bool,
    /// The `version` of the ClusterExtension.
    pub version_range: String,
    pub skip_crds: bool,
    pub cluster: Cluster,
}

/// Finds each upgrade that OLM would make, or why it is stuck.
pub fn path(catalog: &dyn Catalog, request: &PathRequest, budget: &Budget) -> Result<UpgradePath> {
    let version_range = Some(request.version_range.as_str()).filter(|range| !range.is_empty());
    at_most(MAX_CHANNELS, request.channels.len(), "channels")?;
    if request.olm_v1 && request.switch_channels {
        return Err(Error::ChannelSwitchWithOlmV1);
    }
    if !request.olm_v1 && version_range.is_some() {
        return Err(Error::VersionRangeWithOlmV0);
    }

    let package = PackageView::load_existing(catalog, &request.package, Detail::Properties)?;
    let mut channels = Vec::new();
    for name in &request.channels {
        // gRPC and HTTP clients send an empty name for the default channel.
        let name = Some(name.as_str()).filter(|name| !name.is_empty());
        channels.push(package.channel(name)?);
    }
    let (from, guess) = start::find(&package, &request.from)?;

    let mut route = if request.olm_v1 {
        olm_v1::route(&package, &from, &channels, version_range, budget)?
    } else {
        if channels.is_empty() {
            channels.push(package.channel(None)?);
        }
        olm_v0::route(&package, &from, &channels, request.switch_channels, budget)?
    };
    if let Some(guess) = guess {
        route.hints.push(guess);
    }
    check_steps(catalog, &package, request, &from, &mut route.steps, budget)?;
    Ok(UpgradePath::new(&package.name, from, route))
}

/// Fills in what each step means for the cluster: its CRDs, and its limits on versions.
fn check_steps(
    catalog: &dyn Catalog,
    package: &PackageView,
    request: &PathRequest,
    from: &BundleRef,
    steps: &mut [Step],
    budget: &Budget,
) -> Result<()> {
    let olm_version = if request.olm_v1 {
        OlmVersion::V1
    } else {
        OlmVersion::V0
    };
    let mut crds = CrdTracker::new(&request.cluster.crds, olm_version, budget);
    if !request.skip_crds && !steps.is_empty() {
        let not_in_catalog = Bundle {
            package: package.name.clone(),
            name: from.bundle.clone(),
            ..Bundle::default()
        };
        let installed = package
            .bundle(&from.bundle)
            .map_or(&not_in_catalog, AsRef::as_ref);
        crds.start_from(catalog, installed)?;
    }
    for step in steps {
        budget.check()?;
        let bundle = package
            .bundle(&step.bundle)
            .expect("a step leads to a bundle of the package");
        step.notes = request
            .cluster
            .check(catalog, bundle)?
            .iter()
            .map(ToString::to_string)
            .collect();
        if !request.skip_crds {
            step.crds = crds.install(catalog, bundle)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;

// TRANSITIONAL
pub(super) fn why_stuck(
    name: &str,
    listed: &super::Listed,
    chain: &super::Chain,
    place: (&str, Option<&semver::Version>),
    is_deprecated: impl Fn(&str) -> bool,
) -> (String,) {
    let bundles = listed
        .versions
        .iter()
        .map(|v| {
            Bundle {
                version: v.clone().into(),
                ..Bundle::default()
            }
            .into()
        })
        .collect();
    let view = super::ChannelView {
        name: name.to_owned(),
        entries: listed.entries.clone(),
        bundles,
    };
    (super::Stuck::diagnose(&view, chain, place.0, place.1, is_deprecated).to_string(),)
}
