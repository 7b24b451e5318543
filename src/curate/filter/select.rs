//! Keeps the entries that a selection names.

use std::collections::{BTreeMap, BTreeSet};

use super::error::Error;
use super::selection::{InstalledRelease, Keep, Selection, VersionFilter};
use super::subset::{CatalogSubset, PackageSubset};
use super::trim::{EntryIndex, Role};
use crate::model::version::{Version, parse_tolerant};
use crate::model::{Entry, Graph, NotFound};
use crate::plan::{self, Budget, PathRequest, UpgradePath};

/// The matching entries of each channel of a package that has any.
type Matches = BTreeMap<String, BTreeSet<EntryIndex>>;

pub fn keep_selected(selection: &Selection, subset: &mut CatalogSubset<'_>) -> Result<(), Error> {
    let mut matches = match_rules(&selection.keeps, subset)?;
    for installed in &selection.installed {
        let package_matches = matches.get(&installed.package);
        for channel in channels_to_follow(installed, &selection.keeps) {
            keep_upgrade_path(installed, channel, package_matches, subset)?;
        }
    }
    // For a package with an installed release, the rules only say where its paths end.
    for installed in &selection.installed {
        matches.remove(&installed.package);
    }
    for (name, package_matches) in matches {
        let package = subset.load(&name)?;
        for (channel, entries) in package_matches {
            package.keep(&channel, entries.into_iter().map(|id| (id, Role::Target)));
        }
    }

    for (name, channel) in &selection.default_channels {
        set_default_channel(subset.load(name)?, channel)?;
    }
    if subset.packages.is_empty() {
        return Err(Error::EmptyCatalog);
    }
    Ok(())
}

/// Returns the bundles that are not kept, and are pre-releases of a rule's minimum. Whoever asks
/// for 4.14.0 and above may not know that the dated build 4.14.0-20240101 is below that.
pub fn just_below_minimum(
    selection: &Selection,
    subset: &CatalogSubset<'_>,
) -> Result<BTreeSet<String>, Error> {
    let mut bundles = BTreeSet::new();
    for rule in &selection.keeps {
        if let VersionFilter::Between(Some(minimum), _) = &rule.versions
            && let Some(package) = rule
                .package
                .as_ref()
                .and_then(|name| subset.packages.get(name))
        {
            let kept: BTreeSet<&str> = package.kept_bundles().collect();
            let channels = channels_in_scope(rule, package)?;
            for entry in channels.iter().flat_map(|&(_, entries)| entries) {
                if let Some(version) = package.version(&entry.name)
                    && minimum.is_just_above(version)
                    && !kept.contains(entry.name.as_str())
                {
                    bundles.insert(entry.name.clone());
                }
            }
        }
    }
    Ok(bundles)
}

/// Returns what the rules match together, by package.
fn match_rules(
    rules: &[Keep],
    subset: &mut CatalogSubset<'_>,
) -> Result<BTreeMap<String, Matches>, Error> {
    let mut matches: BTreeMap<String, Matches> = BTreeMap::new();
    for rule in rules {
        let names = match &rule.package {
            Some(name) => vec![name.clone()],
            None => subset.source_package_names()?,
        };
        for name in names {
            let package = subset.load(&name)?;
            if package.first_named_channel.is_none() {
                package.first_named_channel.clone_from(&rule.channel);
            }
            let package_matches = matches.entry(name).or_default();
            for (channel, entries) in match_rule(rule, package)? {
                package_matches.entry(channel).or_default().extend(entries);
            }
        }
    }
    Ok(matches)
}

/// Returns what one rule matches in one package. To match nothing is an error.
fn match_rule(rule: &Keep, package: &PackageSubset) -> Result<Matches, Error> {
    let channels = channels_in_scope(rule, package)?;
    let mut matches = Matches::new();
    for &(channel, entries) in &channels {
        let matching = matching_entries(&rule.versions, entries, package);
        if !matching.is_empty() {
            matches.insert(channel.clone(), matching);
        } else if matches!(rule.versions, VersionFilter::Head) {
            return Err(Error::NoHead {
                package: package.name.clone(),
                channel: channel.clone(),
            });
        }
    }
    if matches.is_empty() {
        let entries = channels.iter().flat_map(|&(_, entries)| entries);
        let versions: BTreeSet<&Version> = entries
            .filter_map(|entry| package.version(&entry.name))
            .collect();
        return Err(Error::NoMatchingVersion {
            package: package.name.clone(),
            channel: rule.channel.clone(),
            wanted: Box::new(rule.versions.clone()),
            available: versions.into_iter().rev().cloned().collect(),
        });
    }
    Ok(matches)
}

fn channels_in_scope<'a>(
    rule: &Keep,
    package: &'a PackageSubset,
) -> Result<Vec<(&'a String, &'a Vec<Entry>)>, NotFound> {
    let channels = &package.source_channels;
    let Some(name) = &rule.channel else {
        return Ok(channels.iter().collect());
    };
    match channels.get_key_value(name) {
        Some(channel) => Ok(vec![channel]),
        None => {
            let known = channels.keys().map(String::as_str);
            Err(NotFound::channel(&package.name, name, known))
        }
    }
}

fn matching_entries(
    filter: &VersionFilter,
    entries: &[Entry],
    package: &PackageSubset,
) -> BTreeSet<EntryIndex> {
    let graph = Graph::new(entries);
    let heads: BTreeSet<usize> = graph.heads().into_iter().collect();
    let mut matching = BTreeSet::new();
    for index in graph.members() {
        let version = package.version(&entries[index].name);
        if filter.matches(version, heads.contains(&index)) {
            matching.insert(EntryIndex(index));
        }
    }
    matching
}

/// Returns the release's own channel, or else those that the rules name for its package, or else
/// `None`, which stands for the default channel.
fn channels_to_follow<'a>(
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
/// match in that channel.
fn keep_upgrade_path(
    installed: &InstalledRelease,
    channel: Option<&str>,
    matches: Option<&Matches>,
    subset: &mut CatalogSubset<'_>,
) -> Result<(), Error> {
    let source = subset.source;
    let package = subset.load(&installed.package)?;
    let request = PathRequest {
        package: installed.package.clone(),
        from: installed.release.clone(),
        channels: channel.into_iter().map(str::to_owned).collect(),
        skip_crds: true,
        ..PathRequest::default()
    };
    let path = plan::path(source, &request, &Budget::default())?;
    let matching = matches.and_then(|matches| matches.get(&path.channel));
    let Some(route) = shortest_route(package, &path, matching) else {
        return Err(Error::NoRoute(Box::new(path)));
    };

    let mut entries = Vec::new();
    if let Some(start) = package.find_entry(&path.channel, &path.from.bundle) {
        let role = if route.is_empty() {
            Role::Target
        } else {
            Role::Start
        };
        entries.push((start, role));
    }
    entries.extend(route.into_iter().map(|step| (step, Role::Target)));
    package.keep(&path.channel, entries);
    package.first_named_channel.get_or_insert(path.channel);
    Ok(())
}

/// Finds a route from the start of `path`. It may differ from the one that OLM takes in the source.
fn shortest_route(
    package: &PackageSubset,
    path: &UpgradePath,
    matching: Option<&BTreeSet<EntryIndex>>,
) -> Option<Vec<EntryIndex>> {
    let channel = package.source_channel(&path.channel);
    let goal = match matching {
        Some(entries) => channel.nearest_to_head(entries.iter().copied())?,
        None => channel.head()?,
    };
    let version = parse_tolerant(&path.from.version);
    channel.shortest_route(&path.from.bundle, version.as_ref(), goal)
}

fn set_default_channel(package: &mut PackageSubset, channel: &str) -> Result<(), Error> {
    if !package.kept.contains_key(channel) {
        return Err(Error::DefaultChannelNotKept {
            package: package.name.clone(),
            channel: channel.to_owned(),
            kept: package.kept.keys().cloned().collect(),
        });
    }
    package.requested_default_channel = Some(channel.to_owned());
    Ok(())
}
