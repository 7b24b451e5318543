//! Keeps the entries that a selection names.

use std::collections::{BTreeMap, BTreeSet};

use super::cluster;
use super::error::Error;
use super::installed::{channels_to_follow, keep_upgrade_path};
use super::result::FilterResult;
use super::selection::{Keep, Selection, VersionFilter};
use super::subset::{CatalogSubset, Matches, PackageSubset};
use super::trim::{EntryIndex, Role};
use crate::model::version::Version;
use crate::model::{Entry, Graph, NotFound};
use crate::plan::needs::Scenario;

/// Keeps what is selected, and returns the scenarios of the selection's cluster, if it has one.
pub fn keep_selected(
    selection: &Selection,
    subset: &mut CatalogSubset<'_>,
    result: &mut FilterResult,
) -> Result<Vec<Scenario>, Error> {
    let mut bad = BadSelections::default();
    let mut matches = match_rules(&selection.keeps, subset, &mut bad)?;
    let with_bad_rules = bad.packages.clone();
    for installed in &selection.installed {
        let package_matches = matches.get(&installed.package);
        for channel in channels_to_follow(installed, &selection.keeps) {
            if !with_bad_rules.contains(&installed.package) {
                let kept = keep_upgrade_path(installed, channel, package_matches, subset);
                let additions = bad.record(&installed.package, kept)?;
                result.additions.extend(additions.unwrap_or_default());
            }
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
    for entries in selection.entries.chunk_by(|a, b| a.package == b.package) {
        bad.record(&entries[0].package, subset.keep_entries(entries))?;
    }
    let mut scenarios = Vec::new();
    if let Some(scope) = &selection.cluster {
        match cluster::keep_needed(scope, &selection.keeps, subset) {
            Ok(needs) => {
                result.operators = needs.operators;
                scenarios = needs.scenarios;
            }
            Err(error) => bad.errors.push(error),
        }
    }
    for (name, channel) in &selection.default_channels {
        if !bad.packages.contains(name) {
            let package = subset.load(name);
            bad.record(
                name,
                package.and_then(|it| set_default_channel(it, channel)),
            )?;
        }
    }
    bad.into_result()?;

    subset.packages.retain(|_, it| !it.kept.is_empty());
    if !subset.packages.is_empty() {
        return Ok(scenarios);
    }
    if selection.cluster.is_none() {
        return Err(Error::EmptyCatalog);
    }
    let used: BTreeSet<&String> = result.operators.iter().map(|it| &it.package).collect();
    Err(Error::NothingUsed(used.into_iter().cloned().collect()))
}

/// Collects the errors of a selection, so that they are all reported at once.
#[derive(Default)]
struct BadSelections {
    errors: Vec<Error>,
    /// The packages that have an error. What follows from that is not reported too.
    packages: BTreeSet<String>,
}

impl BadSelections {
    /// Returns `None` for a bad selection. Any other error ends the work, and is passed on.
    fn record<T>(&mut self, package: &str, outcome: Result<T, Error>) -> Result<Option<T>, Error> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is_bad_selection() => {
                self.errors.push(error);
                self.packages.insert(package.to_owned());
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn into_result(mut self) -> Result<(), Error> {
        if self.errors.len() > 1 {
            return Err(Error::Several(self.errors));
        }
        self.errors.pop().map_or(Ok(()), Err)
    }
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
    bad: &mut BadSelections,
) -> Result<BTreeMap<String, Matches>, Error> {
    let mut unknown_packages = BTreeSet::new();
    let mut matches: BTreeMap<String, Matches> = BTreeMap::new();
    for rule in rules {
        let names = match &rule.package {
            Some(name) => vec![name.clone()],
            None => subset.source_package_names()?,
        };
        for name in names {
            if unknown_packages.contains(&name) {
                continue;
            }
            let Some(package) = bad.record(&name, subset.load(&name))? else {
                unknown_packages.insert(name);
                continue;
            };
            if package.first_named_channel.is_none() {
                package.first_named_channel.clone_from(&rule.channel);
            }
            let matching = bad.record(&name, match_rule(rule, package))?;
            let package_matches = matches.entry(name).or_default();
            for (channel, entries) in matching.unwrap_or_default() {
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
