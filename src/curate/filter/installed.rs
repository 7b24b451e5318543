//! Keeps the fewest steps up from a release that the user names as installed.

use std::collections::BTreeSet;

use super::error::Error;
use super::result::Addition;
use super::selection::{InstalledRelease, Keep};
use super::subset::{CatalogSubset, Matches, PackageSubset};
use super::trim::{EntryIndex, Role};
use crate::model::names::Quoted;
use crate::model::version::parse_tolerant;
use crate::plan::{self, Budget, PathRequest, Step};

/// Returns the release's own channel, or else those that the rules name for its package, or else
/// `None`, which stands for the default channel.
pub fn channels_to_follow<'a>(
    installed: &'a InstalledRelease,
    rules: &'a [Keep],
) -> Vec<Option<&'a str>> {
    if let Some(channel) = &installed.channel {
        return vec![Some(channel)];
    }
    let named: BTreeSet<&str> = rules
        .iter()
        .filter(|rule| rule.package.as_ref() == Some(&installed.package))
        .filter_map(|rule| rule.channel.as_deref())
        .collect();
    if named.is_empty() {
        return vec![None];
    }
    named.into_iter().map(Some).collect()
}

/// Keeps the fewest steps from an installed release to the head, or to the top of what the rules
/// match in that channel. Returns the steps that must first be taken in other channels.
pub fn keep_upgrade_path(
    installed: &InstalledRelease,
    channel: Option<&str>,
    matches: Option<&Matches>,
    subset: &mut CatalogSubset<'_>,
) -> Result<Vec<Addition>, Error> {
    let source = subset.source;
    let package = subset.load(&installed.package)?;
    let request = PathRequest {
        package: installed.package.clone(),
        from: installed.release.clone(),
        channels: channel.into_iter().map(str::to_owned).collect(),
        switch_channels: true,
        skip_crds: true,
        ..PathRequest::default()
    };
    let path = plan::path(source, &request, &Budget::default())?;
    let matching = matches.and_then(|matches| matches.get(&path.channel));

    // The route begins at the first release of OLM's path that has one in the channel.
    let mut releases = vec![(&path.from.bundle, &path.from.version)];
    releases.extend(path.steps.iter().map(|step| (&step.bundle, &step.version)));
    let found = releases
        .into_iter()
        .enumerate()
        .find_map(|(taken, (bundle, version))| {
            let route = shortest_route(package, &path.channel, bundle, version, matching)?;
            Some((&path.steps[..taken], bundle, route))
        });
    let Some((detour, first, route)) = found else {
        return Err(Error::NoRoute(Box::new(path)));
    };

    let mut entries = Vec::new();
    if let Some(start) = package.find_entry(&path.channel, first) {
        let role = if route.is_empty() {
            Role::Target
        } else {
            Role::Start
        };
        entries.push((start, role));
    }
    entries.extend(route.into_iter().map(|step| (step, Role::Target)));
    package.keep(&path.channel, entries);
    let additions = keep_detour(package, &path.from.bundle, detour, &path.channel);
    package.first_named_channel.get_or_insert(path.channel);
    Ok(additions)
}

/// Keeps the steps by which an installed bundle gets into the channel `goal`, and that bundle.
fn keep_detour(
    package: &mut PackageSubset,
    installed: &str,
    steps: &[Step],
    goal: &str,
) -> Vec<Addition> {
    let mut additions = Vec::new();
    for step in steps {
        let entry = package.find_entry(&step.channel, &step.bundle);
        package.keep(&step.channel, entry.map(|id| (id, Role::Target)));
        if step.channel != goal {
            additions.push(Addition {
                package: package.name.clone(),
                channel: step.channel.clone(),
                bundle: step.bundle.clone(),
                reason: format!(
                    "{} must upgrade through it before a switch to {}",
                    Quoted(installed),
                    Quoted(goal)
                ),
            });
        }
    }
    if let Some(first) = steps.first() {
        package.keep_installed(installed, Some(&first.channel));
    }
    additions
}

/// Finds a route within one channel. It may differ from the one that OLM takes in the source.
fn shortest_route(
    package: &PackageSubset,
    channel: &str,
    bundle: &str,
    version: &str,
    matching: Option<&BTreeSet<EntryIndex>>,
) -> Option<Vec<EntryIndex>> {
    let channel = package.source_channel(channel);
    let goal = match matching {
        Some(entries) => channel.nearest_to_head(entries.iter().copied())?,
        None => channel.head()?,
    };
    channel.shortest_route(bundle, parse_tolerant(version).as_ref(), goal)
}
