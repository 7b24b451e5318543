//! OLM v1 has no channel order and no head: of the installed bundle's successors, the highest
//! version wins.

use semver::{BuildMetadata, Prerelease};

use super::answer::{BundleRef, Route, Step};
use super::reasons::{Cause, Hint};
use crate::model::version::Version;
use crate::model::{Bundle, Entry, property_type};
use crate::plan::budget::Budget;
use crate::plan::error::{Error, Result};
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::successors::Successors;
use crate::plan::version_constraint::VersionConstraint;

const UNSUPPORTED_PROPERTIES: [&str; 3] = [
    property_type::GVK_REQUIRED,
    property_type::PACKAGE_REQUIRED,
    property_type::CONSTRAINT,
];

/// Longer build metadata is not taken for a release.
const MAX_RELEASE_LENGTH: usize = 20;

/// An entry that OLM v1 may choose.
struct Candidate<'a> {
    channel: &'a str,
    entry: &'a Entry,
    bundle: &'a Bundle,
    rank: Rank,
}

/// OLM v1 prefers the highest rank, in the derived order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_not_deprecated: bool,
    version: Version,
    /// Short build metadata. It compares as a pre-release does, except that having none is lowest.
    release: Option<Prerelease>,
}

impl Rank {
    fn new(is_deprecated: bool, version: &Version) -> Self {
        let is_release = |release: &Prerelease| (1..=MAX_RELEASE_LENGTH).contains(&release.len());
        Self {
            is_not_deprecated: !is_deprecated,
            version: Version {
                build: BuildMetadata::EMPTY,
                ..version.clone()
            },
            release: Prerelease::new(&version.build).ok().filter(is_release),
        }
    }
}

/// Upgrades within `channels`, or within all channels if there are none, until OLM v1 stays put.
pub fn route(
    package: &PackageView,
    from: &BundleRef,
    channels: &[&ChannelView],
    version_range: Option<&str>,
    budget: &Budget,
) -> Result<Route> {
    let candidates = candidates(package, channels, version_range, budget)?;
    let mut route = Route::default();
    if let [only] = channels {
        route.channel = Some(only.name.clone());
    }
    let Some(best) = candidates.first() else {
        let range = version_range.map(str::to_owned);
        route.cause = Some(Cause::NothingInRange { range });
        return Ok(route);
    };
    route.head = Some(best.bundle.name.clone());

    let edges = Successors::new(
        candidates
            .iter()
            .map(|candidate| candidate.entry)
            .enumerate(),
    );
    // Each step but the first rises in rank, so this ends.
    loop {
        budget.check()?;
        let current = route.end(from);
        let version = current.parsed_version();
        // A candidate with the installed version and release lets OLM stay where it is.
        let same_version = with_version(&candidates, version.as_ref());
        let stay = same_version.first().copied();
        let mut successors = edges.of(&current.bundle, version.as_ref()).peekable();
        let upgrade = successors.next_if(|&(index, _)| stay.is_none_or(|stay| index < stay));

        let Some((index, via)) = upgrade else {
            if stay.is_some_and(|stay| candidates[stay].rank == best.rank) {
                return Ok(route);
            }
            let has_deprecated_successor = successors.any(|(index, _)| {
                let rank = &candidates[index].rank;
                let is_same = same_version
                    .iter()
                    .any(|&same| candidates[same].rank == *rank);
                !rank.is_not_deprecated && !is_same
            });
            let bundle = current.bundle;
            route.cause = Some(if has_deprecated_successor {
                Cause::SuccessorsDeprecated { bundle }
            } else {
                Cause::NoHigherSuccessor { bundle }
            });
            let bundle = best.bundle.name.clone();
            route.hints.push(Hint::UseSelfCertified { bundle });
            return Ok(route);
        };

        let next = &candidates[index];
        if let Some(kind) = unsupported_property(next.bundle) {
            let bundle = next.bundle.name.clone();
            route.hints.push(Hint::ExcludeFromRange {
                bundle: bundle.clone(),
            });
            route.cause = Some(Cause::UnsupportedProperty {
                bundle,
                kind: kind.to_owned(),
            });
            return Ok(route);
        }
        route.steps.push(Step::new(next.bundle, next.channel, via));
    }
}

/// Collects the entries whose versions are in the range, the most preferred first.
fn candidates<'a>(
    package: &'a PackageView,
    channels: &[&ChannelView],
    version_range: Option<&str>,
    budget: &Budget,
) -> Result<Vec<Candidate<'a>>> {
    let constraint = version_range.map(parse_constraint).transpose()?;
    let mut candidates = Vec::new();
    for channel in &package.channels {
        if !channels.is_empty() && !channels.iter().any(|wanted| wanted.name == channel.name) {
            continue;
        }
        budget.check()?;
        for (entry, bundle) in channel.entries.iter().zip(&channel.bundles) {
            let Some(version) = bundle.version.tolerant() else {
                continue;
            };
            if constraint
                .as_ref()
                .is_none_or(|constraint| constraint.contains(version))
            {
                candidates.push(Candidate {
                    channel: &channel.name,
                    entry,
                    bundle,
                    rank: Rank::new(package.has_deprecation_notice(&bundle.name), version),
                });
            }
        }
    }
    candidates.sort_by(|a, b| b.rank.cmp(&a.rank));
    Ok(candidates)
}

fn parse_constraint(range: &str) -> Result<VersionConstraint> {
    VersionConstraint::parse(range).map_err(|cause| Error::InvalidVersionRange {
        range: range.to_owned(),
        cause,
    })
}

/// Finds the first candidate with this version and release that is not deprecated, and the first
/// that is.
fn with_version(candidates: &[Candidate<'_>], version: Option<&Version>) -> Vec<usize> {
    let Some(version) = version else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for is_deprecated in [false, true] {
        let rank = Rank::new(is_deprecated, version);
        let index = candidates.partition_point(|candidate| candidate.rank > rank);
        if candidates
            .get(index)
            .is_some_and(|candidate| candidate.rank == rank)
        {
            found.push(index);
        }
    }
    found
}

fn unsupported_property(bundle: &Bundle) -> Option<&str> {
    let mut kinds = bundle
        .properties
        .iter()
        .map(|property| property.kind.as_str());
    kinds.find(|kind| UNSUPPORTED_PROPERTIES.contains(kind))
}
