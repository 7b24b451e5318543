//! Finds the releases that had a way to the head of their channel, and have none any more.

use std::collections::{BTreeSet, HashMap};

use super::changes::{StrandedCause, StrandedRelease};
use super::index::PackageIndex;
use crate::check::version_in_name;
use crate::model::version::Version;
use crate::model::{Channel, Entry};
use crate::plan::HeadReachability;

/// Looks at the releases that the old catalog's channels list.
pub fn stranded_releases(old: &PackageIndex<'_>, new: &PackageIndex<'_>) -> Vec<StrandedRelease> {
    stranded_among(old, new, |channel| {
        let mut entries = old.entries_oldest_first(channel);
        entries.dedup_by_key(|entry| &entry.name);
        entries
            .into_iter()
            .map(|entry| entry.name.as_str())
            .collect()
    })
}

/// Looks at the releases that an old channel names only in `replaces` or `skips`. They have been
/// withdrawn or pruned, and clusters may still run them.
pub fn stranded_unlisted(old: &PackageIndex<'_>, new: &PackageIndex<'_>) -> Vec<StrandedRelease> {
    stranded_among(old, new, |channel| {
        let entries = channel.entries.iter();
        let mut names: BTreeSet<_> = entries.clone().flat_map(Entry::predecessors).collect();
        for entry in entries {
            names.remove(entry.name.as_str());
        }
        names.into_iter().collect()
    })
}

fn stranded_among<'a>(
    old: &'a PackageIndex<'_>,
    new: &PackageIndex<'_>,
    releases_of: impl Fn(&'a Channel) -> Vec<&'a str>,
) -> Vec<StrandedRelease> {
    let old_channels = Reachability::new(old);
    let new_channels = Reachability::new(new);
    let mut stranded = Vec::new();
    for channel in &old.channels {
        for bundle in releases_of(channel) {
            // A cluster goes by the version of the CSV that it installed, whatever the new catalog
            // says of that bundle.
            let is_unlisted = old.bundles.bundle(bundle).is_none();
            let named_version = is_unlisted.then(|| version_in_name(bundle)).flatten();
            let release = Installed {
                bundle,
                version: old.bundles.version(bundle).or(named_version.as_ref()),
            };
            if !old_channels.reaches_head(&channel.name, release)
                || new_channels.reaches_head(&channel.name, release)
            {
                continue;
            }
            stranded.push(StrandedRelease {
                package: old.contents.name.clone(),
                channel: channel.name.clone(),
                bundle: bundle.to_owned(),
                version: old.bundles.display_version(bundle),
                cause: new_channels.why_stranded(&channel.name, release),
                other_channels: new_channels.channels_with_a_way(release),
            });
        }
    }
    stranded
}

/// A release as a cluster that runs it knows it.
#[derive(Clone, Copy)]
struct Installed<'a> {
    bundle: &'a str,
    version: Option<&'a Version>,
}

/// Which releases reach the head, in each channel of one side of a package.
struct Reachability<'a> {
    package: &'a PackageIndex<'a>,
    /// A channel that OLM cannot put in order is left out.
    by_channel: HashMap<&'a str, HeadReachability<'a>>,
}

impl<'a> Reachability<'a> {
    fn new(package: &'a PackageIndex<'a>) -> Self {
        let bundle_of = |name: &str| package.bundles.bundle(name);
        let mut by_channel = HashMap::new();
        for channel in &package.channels {
            if let Ok(reachability) = HeadReachability::of(&channel.entries, bundle_of) {
                by_channel.insert(channel.name.as_str(), reachability);
            }
        }
        Self {
            package,
            by_channel,
        }
    }

    fn reaches_head(&self, channel: &str, release: Installed<'_>) -> bool {
        self.by_channel
            .get(channel)
            .is_some_and(|channel| channel.reaches_head(release.bundle, release.version))
    }

    /// Explains why a release does not reach the head of a channel.
    fn why_stranded(&self, channel: &str, release: Installed<'_>) -> StrandedCause {
        if self.package.channel(channel).is_none() {
            return StrandedCause::ChannelRemoved;
        }
        let Some(reachability) = self.by_channel.get(channel) else {
            return StrandedCause::ChannelBroken;
        };
        let mut successors = reachability
            .chain
            .successors(release.bundle, release.version);
        match successors.next() {
            Some(_) => StrandedCause::DeadEnd,
            None => StrandedCause::NoSuccessor,
        }
    }

    fn channels_with_a_way(&self, release: Installed<'_>) -> Vec<String> {
        let channels = self.package.channel_names().into_iter();
        channels
            .filter(|channel| self.reaches_head(channel, release))
            .map(str::to_owned)
            .collect()
    }
}
