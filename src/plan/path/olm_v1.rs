//! OLM v1 has no channel order and no head: of the installed bundle and its successors, the highest
//! version wins. If it then refuses the winner, it tries no other.

use std::collections::HashMap;

use semver::{BuildMetadata, Prerelease};

use super::reasons::{Cause, Hint};
use super::route::Route;
use super::step::{BundleRef, Step, StepVia};
use super::trial::Trial;
use crate::model::version::Version;
use crate::model::{Bundle, Entry};
use crate::plan::error::{Error, Result};
use crate::plan::successors::Successors;
use crate::plan::version_constraint::VersionConstraint;

/// Longer build metadata is not taken for a release.
const MAX_RELEASE_LENGTH: usize = 20;

/// Upgrades within `channels`, or within all channels if there are none, until OLM v1 stays put.
pub fn route<'a>(start: &Trial<'a>, channels: &[&str], range: Option<&str>) -> Result<Route<'a>> {
    let constraint = range.map(parse_constraint).transpose()?;
    let candidates = Candidates::new(start, channels, constraint.as_ref())?;
    let mut route = candidates.follow(start)?;
    if let [only] = channels {
        route.channel = Some((*only).to_owned());
    }
    for &channel in channels {
        route.trial.follow_channel(channel);
        if !start.package.channel_names().any(|name| name == channel) {
            route.hints.push(Hint::UnknownChannel(channel.to_owned()));
        }
    }
    if route.cause.is_none() {
        return Ok(route);
    }

    let start = &start.for_advice();
    if let Some(hint) = try_version_ranges(start, channels, range, &route)? {
        route.hints.push(hint);
    }
    if !channels.is_empty() {
        let unrestricted = Candidates::new(start, &[], constraint.as_ref())?.follow(start)?;
        if is_upgrade(&unrestricted, start)
            && unrestricted.trial.current.bundle != route.trial.current.bundle
        {
            let bundle = unrestricted.trial.current.bundle;
            route.hints.push(Hint::UseAllChannels { bundle });
        }
    }
    if let Some(best) = candidates.entries.first()
        && best.bundle.name != start.current.bundle
        && start.would_succeed(vec![best.step(StepVia::SameVersion)])?
    {
        let bundle = best.bundle.name.clone();
        route.hints.push(Hint::UseSelfCertified { bundle });
    }
    Ok(route)
}

fn parse_constraint(range: &str) -> Result<VersionConstraint> {
    VersionConstraint::parse(range).map_err(|cause| Error::InvalidVersionRange {
        range: range.to_owned(),
        cause,
    })
}

/// Tells whether a route leaves its start, and comes to rest with no error.
fn is_upgrade(route: &Route<'_>, start: &Trial<'_>) -> bool {
    let has_error = route.cause.as_ref().is_some_and(Cause::is_reported_by_olm);
    !has_error && route.trial.current.bundle != start.current.bundle
}

/// Looks for a range that gets past a bundle that fails: first by leaving out each that fails, and
/// then by stopping at the last that runs.
fn try_version_ranges(
    start: &Trial<'_>,
    channels: &[&str],
    given_range: Option<&str>,
    stuck: &Route<'_>,
) -> Result<Option<Hint>> {
    let try_range = |range: &str| match VersionConstraint::parse(range) {
        Ok(constraint) => {
            let candidates = Candidates::new(start, channels, Some(&constraint))?;
            candidates.follow(start).map(Some)
        }
        // The range has grown too long for a ClusterExtension, which also ends the loop below.
        Err(_) => Ok(None),
    };
    let hint = |range, route: Route<'_>| Hint::UseVersionRange {
        range,
        bundle: route.trial.current.bundle,
    };

    let mut failed = failed_version(stuck);
    if failed.is_none() {
        return Ok(None);
    }
    let mut excluding = given_range.map(str::to_owned);
    while let Some(version) = failed {
        let range = narrowed(excluding.as_deref(), &format!("!={version}"));
        let Some(route) = try_range(&range)? else {
            break;
        };
        if is_upgrade(&route, start) && route.trial.current.bundle != stuck.trial.current.bundle {
            return Ok(Some(hint(range, route)));
        }
        failed = failed_version(&route);
        excluding = Some(range);
    }

    let Some(last_running) = stuck.trial.current.parsed_version() else {
        return Ok(None);
    };
    let range = narrowed(given_range, &format!("<={}", without_build(&last_running)));
    let route = try_range(&range)?.filter(|route| is_upgrade(route, start));
    Ok(route.map(|route| hint(range, route)))
}

/// Returns the version of the bundle that OLM v1 chooses and cannot install, if there is one.
fn failed_version(route: &Route<'_>) -> Option<Version> {
    let bundle = route.trial.bundle(route.cause.as_ref()?.failed_bundle()?);
    bundle.version.tolerant().map(without_build)
}

/// Adds a term to each alternative of a range.
fn narrowed(range: Option<&str>, term: &str) -> String {
    let Some(range) = range else {
        return term.to_owned();
    };
    let alternatives: Vec<String> = range
        .split("||")
        .map(|terms| format!("{}, {term}", terms.trim()))
        .collect();
    alternatives.join(" || ")
}

fn without_build(version: &Version) -> Version {
    Version {
        build: BuildMetadata::EMPTY,
        ..version.clone()
    }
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
            version: without_build(version),
            release: Prerelease::new(&version.build).ok().filter(is_release),
        }
    }
}

/// An entry that OLM v1 may choose.
struct Candidate<'a> {
    channel: &'a str,
    entry: &'a Entry,
    bundle: &'a Bundle,
    rank: Rank,
}

impl Candidate<'_> {
    fn step(&self, via: StepVia) -> Step {
        Step::new(self.bundle, self.channel, via)
    }
}

/// The entries that a ClusterExtension's channels and range allow.
struct Candidates<'a> {
    /// The most preferred comes first. Of bundles that rank equally, that is the first document.
    entries: Vec<Candidate<'a>>,
    edges: Successors,
}

impl<'a> Candidates<'a> {
    fn new(
        trial: &Trial<'a>,
        channels: &[&str],
        constraint: Option<&VersionConstraint>,
    ) -> Result<Self> {
        let package = trial.package;
        let mut entries = Vec::new();
        for channel in &package.channels {
            if !channels.is_empty() && !channels.contains(&channel.name.as_str()) {
                continue;
            }
            trial.budget.check()?;
            for (entry, bundle) in channel.entries.iter().zip(&channel.bundles) {
                if let Some(version) = bundle.version.tolerant()
                    && constraint.is_none_or(|constraint| constraint.contains(version))
                {
                    entries.push(Candidate {
                        channel: &channel.name,
                        entry,
                        bundle,
                        rank: Rank::new(package.has_deprecation_notice(&bundle.name), version),
                    });
                }
            }
        }
        let mut positions: HashMap<&str, usize> = HashMap::new();
        for (position, bundle) in package.bundles_in_catalog_order.iter().enumerate() {
            positions.entry(&bundle.name).or_insert(position);
        }
        let position = |candidate: &Candidate<'_>| positions[candidate.bundle.name.as_str()];
        entries.sort_by(|a, b| {
            let by_rank = b.rank.cmp(&a.rank);
            by_rank.then_with(|| position(a).cmp(&position(b)))
        });
        let edges = Successors::new(entries.iter().map(|candidate| candidate.entry).enumerate());
        Ok(Self { entries, edges })
    }

    /// Takes OLM's steps. Each but the first leads to an earlier candidate, so they end.
    fn follow(&self, start: &Trial<'a>) -> Result<Route<'a>> {
        let mut route = Route::new(start.clone());
        let Some(best) = self.entries.first() else {
            route.cause = Some(Cause::NoBundleAllowed);
            return Ok(route);
        };
        route.head = Some(best.bundle.name.clone());
        while route.cause.is_none() {
            let current = route.trial.current.clone();
            let Some((winner, via)) = self.winner(&current) else {
                let bundle = current.bundle;
                route.cause = Some(Cause::NoCandidate { bundle });
                break;
            };
            if winner.bundle.name == current.bundle {
                // The installed bundle is validated like any other, when it wins.
                route.cause = route.trial.judge(&current.bundle)?;
                if route.cause.is_none() && winner.rank != best.rank {
                    route.cause = Some(self.why_it_stays(current));
                }
                break;
            }
            route.cause = route.trial.take(winner.step(via))?;
        }
        Ok(route)
    }

    /// Chooses among the successors of a bundle and the bundles of its version and release.
    fn winner(&self, current: &BundleRef) -> Option<(&Candidate<'a>, StepVia)> {
        let version = current.parsed_version();
        let same_version = version
            .as_ref()
            .and_then(|version| self.first_with(version));
        let successor = self.edges.of(&current.bundle, version.as_ref()).next();
        let name = |index: usize| &self.entries[index].bundle.name;
        match (successor, same_version) {
            (Some((index, _)), Some(same)) if same < index && name(same) != name(index) => {
                Some((&self.entries[same], StepVia::SameVersion))
            }
            (Some((index, via)), _) => Some((&self.entries[index], via.into())),
            (None, Some(same)) => Some((&self.entries[same], StepVia::SameVersion)),
            (None, None) => None,
        }
    }

    /// Finds the most preferred candidate with this version and release.
    fn first_with(&self, version: &Version) -> Option<usize> {
        [false, true].into_iter().find_map(|is_deprecated| {
            let rank = Rank::new(is_deprecated, version);
            let index = self.entries.partition_point(|other| other.rank > rank);
            (self.entries.get(index)?.rank == rank).then_some(index)
        })
    }

    fn why_it_stays(&self, current: BundleRef) -> Cause {
        let version = current.parsed_version();
        let mut successors = self.edges.of(&current.bundle, version.as_ref());
        let has_deprecated_upgrade = successors.any(|(index, _)| {
            let rank = &self.entries[index].rank;
            !rank.is_not_deprecated
                && version
                    .as_ref()
                    .is_some_and(|own| *rank > Rank::new(true, own))
        });
        let bundle = current.bundle;
        if has_deprecated_upgrade {
            Cause::SuccessorsDeprecated { bundle }
        } else {
            Cause::NoHigherSuccessor { bundle }
        }
    }
}
