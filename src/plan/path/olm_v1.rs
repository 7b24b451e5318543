//! The path that OLM v1 takes through one catalog, and advice if it is stuck. If OLM v1 refuses the
//! bundle that it has chosen, it tries no other.

use super::reasons::{Cause, Hint};
use super::route::Route;
use super::step::{BundleRef, Step, StepVia};
use super::trial::Trial;
use crate::model::version::Version;
use crate::plan::error::{Error, Result};
use crate::plan::olm_v1::{Candidate, Candidates, range};
use crate::plan::version_constraint::VersionConstraint;

/// Upgrades within `channels`, or within all channels if there are none, until OLM v1 stays put.
pub fn route<'a>(start: &Trial<'a>, channels: &[&str], range: Option<&str>) -> Result<Route<'a>> {
    let constraint = range.map(parse_constraint).transpose()?;
    let candidates = Candidates::new(start.package, channels, constraint.as_ref(), start.budget)?;
    let mut route = follow(&candidates, start)?;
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
        let unrestricted = follow_within(start, &[], constraint.as_ref())?;
        if is_upgrade(&unrestricted, start)
            && unrestricted.trial.current.bundle != route.trial.current.bundle
        {
            let bundle = unrestricted.trial.current.bundle;
            route.hints.push(Hint::UseAllChannels { bundle });
        }
    }
    if let Some(best) = candidates.best()
        && best.bundle.name != start.current.bundle
        && start.would_succeed(vec![step_to(best, StepVia::SameVersion)])?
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
        Ok(constraint) => follow_within(start, channels, Some(&constraint)).map(Some),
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
        let range = range::excluding(excluding.as_deref(), &version);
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
    let range = range::up_to(given_range, &last_running);
    let route = try_range(&range)?.filter(|route| is_upgrade(route, start));
    Ok(route.map(|route| hint(range, route)))
}

/// Returns the version of the bundle that OLM v1 chooses and cannot install, if there is one.
fn failed_version(route: &Route<'_>) -> Option<Version> {
    let bundle = route.trial.bundle(route.cause.as_ref()?.failed_bundle()?);
    bundle.version.tolerant().cloned()
}

fn follow_within<'a>(
    start: &Trial<'a>,
    channels: &[&str],
    constraint: Option<&VersionConstraint>,
) -> Result<Route<'a>> {
    let candidates = Candidates::new(start.package, channels, constraint, start.budget)?;
    follow(&candidates, start)
}

/// Takes OLM's steps. Each but the first leads to a more preferred candidate, so they end.
fn follow<'a>(candidates: &Candidates<'a>, start: &Trial<'a>) -> Result<Route<'a>> {
    let mut route = Route::new(start.clone());
    let Some(best) = candidates.best() else {
        route.cause = Some(Cause::NoBundleAllowed);
        return Ok(route);
    };
    route.head = Some(best.bundle.name.clone());
    while route.cause.is_none() {
        let current = route.trial.current.clone();
        let version = current.parsed_version();
        let Some((winner, edge)) = candidates.winner(&current.bundle, version.as_ref()) else {
            let bundle = current.bundle;
            route.cause = Some(Cause::NoCandidate { bundle });
            break;
        };
        if winner.bundle.name == current.bundle {
            // The installed bundle is validated like any other, when it wins.
            route.cause = route.trial.judge(&current.bundle)?;
            if route.cause.is_none() && winner.rank != best.rank {
                route.cause = Some(why_it_stays(candidates, current));
            }
            break;
        }
        let via = edge.map_or(StepVia::SameVersion, StepVia::from);
        route.cause = route.trial.take(step_to(winner, via))?;
    }
    Ok(route)
}

fn step_to(candidate: &Candidate<'_>, via: StepVia) -> Step {
    Step::new(candidate.bundle, candidate.channel.unwrap_or_default(), via)
}

fn why_it_stays(candidates: &Candidates<'_>, current: BundleRef) -> Cause {
    let version = current.parsed_version();
    let bundle = current.bundle;
    if candidates.has_deprecated_upgrade(&bundle, version.as_ref()) {
        Cause::SuccessorsDeprecated { bundle }
    } else {
        Cause::NoHigherSuccessor { bundle }
    }
}
