//! Finds the releases that had a way to the head of their channel, and have none any more.

use std::collections::HashMap;

use super::changes::{StrandedCause, StrandedRelease};
use super::index::PackageIndex;
use crate::model::version::Version;
use crate::plan::HeadReachability;

pub fn stranded_releases(old: &PackageIndex<'_>, new: &PackageIndex<'_>) -> Vec<StrandedRelease> {
    let old_channels = Reachability::new(old);
    let new_channels = Reachability::new(new);
    let mut stranded = Vec::new();
    for channel in &old.channels {
        let mut entries = old.entries_oldest_first(channel);
        entries.dedup_by_key(|entry| &entry.name);
        for entry in entries {
            // A cluster goes by the version of the CSV that it installed, whatever the new catalog
            // says of that bundle.
            let release = Installed {
                bundle: &entry.name,
                version: old.bundles.version(&entry.name),
            };
            if !old_channels.reaches_head(&channel.name, release)
                || new_channels.reaches_head(&channel.name, release)
            {
                continue;
            }
            stranded.push(StrandedRelease {
                package: old.contents.name.clone(),
                channel: channel.name.clone(),
                bundle: entry.name.clone(),
                version: old.bundles.display_version(&entry.name),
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
