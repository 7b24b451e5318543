//! OLM v1 has no channel order and no head: of the installed bundle's successors, the highest version wins.

use std::collections::HashSet;

use semver::{BuildMetadata, Prerelease};

use super::selector::Selector;
use super::{Route, Start, Step, Subject};
use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::model::{Entry, property_type};
use crate::plan::{Result, Successors, tolerant};

const UNSUPPORTED: [&str; 3] = [
    property_type::GVK_REQUIRED,
    property_type::PACKAGE_REQUIRED,
    property_type::CONSTRAINT,
];

/// Not deprecated, then the version, then the release.
type Rank = (bool, Version, Option<Prerelease>);

struct Offer<'a> {
    channel: &'a str,
    entry: Entry,
    version: String,
    rank: Rank,
}

pub fn route(
    subject: Subject<'_>,
    from: &Start,
    channels: &[usize],
    version_range: &str,
) -> Result<Route> {
    let offers = offers(subject, channels, version_range)?;
    let channel = if let [only] = channels {
        subject.outline.channels[*only].clone()
    } else {
        String::new()
    };
    let mut route = Route {
        channel,
        head: offers.first().map(|best| best.entry.name.clone()),
        ..Route::default()
    };
    let Some(best) = offers.first() else {
        route.cause = Some(format!(
            "no bundle of those channels is in the range {}",
            Quoted(version_range)
        ));
        return Ok(route);
    };
    let edges = Successors::new(offers.iter().map(|offer| &offer.entry).enumerate());
    let mut at = from.clone();
    // Each step but the first rises in rank, so this ends.
    loop {
        subject.budget.check()?;
        let version = tolerant(&at.version);
        // To stay is an offer too, if one has the installed version and release.
        let own = [true, false]
            .map(|is_current| version.as_ref().map(|version| rank(is_current, version)));
        let is_own = |place: usize| own.iter().flatten().any(|own| *own == offers[place].rank);
        let first_with = |rank: &Rank| offers.partition_point(|offer| offer.rank > *rank);
        let stay = own
            .iter()
            .flatten()
            .map(first_with)
            .find(|&place| place < offers.len() && is_own(place));
        let mut successors = edges.of(&at.bundle, version.as_ref()).peekable();
        let Some((next, via)) =
            successors.next_if(|&(place, _)| stay.is_none_or(|stay| place < stay))
        else {
            if stay.is_none_or(|stay| offers[stay].rank != best.rank) {
                let (bundle, best) = (Quoted(&at.bundle), Quoted(&best.entry.name));
                let is_outranked =
                    successors.any(|(place, _)| !offers[place].rank.0 && !is_own(place));
                route.cause = Some(if is_outranked {
                    format!("what follows {bundle} is deprecated, so OLM v1 prefers to stay")
                } else {
                    format!(
                        "no higher bundle on offer replaces or skips {bundle}, or has a `skipRange` that holds it"
                    )
                });
                route.hints.push(format!(
                    "`upgradeConstraintPolicy: SelfCertified` ignores the edges, and goes to {best}"
                ));
            }
            return Ok(route);
        };
        let (next, mut unsupported) = (&offers[next], None);
        subject.catalog.properties(
            subject.package,
            Some(&next.entry.name),
            &mut |_, kind, _| {
                unsupported = unsupported.or(UNSUPPORTED.into_iter().find(|&known| known == kind));
            },
        )?;
        if let Some(kind) = unsupported {
            let next = Quoted(&next.entry.name);
            route.cause = Some(format!(
                "OLM v1 picks {next}, refuses it for its `{kind}` property, and tries no other"
            ));
            route.hints.push(format!(
                "a version range that leaves out {next} lets it pick another"
            ));
            return Ok(route);
        }
        let step = Step::new(&next.entry.name, &next.version, next.channel, via);
        at = step.place();
        route.steps.push(step);
    }
}

/// The entries of the channels, or of all, that are in the range. The best comes first.
fn offers<'a>(
    subject: Subject<'a>,
    channels: &[usize],
    version_range: &str,
) -> Result<Vec<Offer<'a>>> {
    let Subject {
        catalog,
        package,
        outline,
        budget,
    } = subject;
    let selector = (!version_range.is_empty())
        .then(|| Selector::parse(version_range))
        .transpose()?;
    let discouraged: HashSet<String> = catalog.discouraged(package)?.into_iter().collect();
    let mut offers = Vec::new();
    for (_, channel) in outline
        .channels
        .iter()
        .enumerate()
        .filter(|(at, _)| channels.is_empty() || channels.contains(at))
    {
        budget.check()?;
        let listed = catalog.listed(package, channel)?;
        for (entry, version) in listed.entries.into_iter().zip(listed.versions) {
            if let Some(parsed) = tolerant(&version)
                .filter(|it| selector.as_ref().is_none_or(|range| range.contains(it)))
            {
                let rank = rank(!discouraged.contains(&entry.name), &parsed);
                offers.push(Offer {
                    channel,
                    entry,
                    version,
                    rank,
                });
            }
        }
    }
    offers.sort_by(|a, b| b.rank.cmp(&a.rank));
    Ok(offers)
}

/// Short build metadata is a release, which compares as a pre-release does, except that having none is lowest.
fn rank(is_current: bool, version: &Version) -> Rank {
    let release = Prerelease::new(&version.build)
        .ok()
        .filter(|release| (1..=20).contains(&release.len()));
    (
        is_current,
        Version {
            build: BuildMetadata::EMPTY,
            ..version.clone()
        },
        release,
    )
}
