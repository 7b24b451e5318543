//! The upgrades that OLM would make from an installed bundle, by one package's edges.
//!
//! `start` works out which bundle the user means. `olm_v0` and `olm_v1` each choose the steps by
//! their rules, and take them on a `trial`, which stops at the first bundle that cannot run. Advice
//! gets a trial of its own before it is given.

mod answer;
mod olm_v0;
mod olm_v1;
mod reasons;
mod request;
mod route;
mod start;
mod step;
mod switching;
mod trial;

pub use answer::{Outcome, UpgradePath};
pub use request::PathRequest;
pub(super) use step::BundleRef;
pub use step::{Step, StepVia};

use super::budget::{Budget, at_most};
use super::crd::OlmVersion;
use super::error::{Error, Result};
use super::package::PackageView;
use crate::model::{Catalog, Detail};
use trial::Trial;

const MAX_CHANNELS: usize = 100;

/// Finds each upgrade that OLM would make, or why it is stuck.
pub fn path(catalog: &dyn Catalog, request: &PathRequest, budget: &Budget) -> Result<UpgradePath> {
    at_most(MAX_CHANNELS, request.channels.len(), "channels")?;
    if request.olm_v1 && request.switch_channels {
        return Err(Error::ChannelSwitchWithOlmV1);
    }
    if !request.olm_v1 && request.version_range.is_some() {
        return Err(Error::VersionRangeWithOlmV0);
    }

    let package = PackageView::load_existing(catalog, &request.package, Detail::Properties)?;
    let mut channels = Vec::new();
    for name in &request.channels {
        channels.push(match name.as_str() {
            // gRPC and HTTP clients send an empty name for the default channel.
            "" => package.channel(None)?.name.as_str(),
            name => name,
        });
    }
    let (from, guess) = start::find(&package, &request.from)?;
    let start = Trial::new(catalog, &package, request, from.clone(), budget);
    let mut route = match request.olm_version() {
        OlmVersion::V0 => olm_v0::route(start, &channels, request.switch_channels)?,
        OlmVersion::V1 => olm_v1::route(&start, &channels, request.version_range.as_deref())?,
    };
    if let Some(guess) = guess {
        route.hints.push(guess);
    }
    Ok(route.into_answer(from))
}

/// Finds OLM v0's way from a known bundle to the head of a channel, by the edges alone.
pub(super) fn path_from(
    catalog: &dyn Catalog,
    package: &PackageView,
    from: BundleRef,
    channel: &str,
    may_switch: bool,
    budget: &Budget,
) -> Result<UpgradePath> {
    let request = PathRequest {
        skip_crds: true,
        ..PathRequest::default()
    };
    let start = Trial::new(catalog, package, &request, from.clone(), budget);
    Ok(olm_v0::route(start, &[channel], may_switch)?.into_answer(from))
}

#[cfg(test)]
mod tests;
