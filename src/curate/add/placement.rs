//! Chooses the upgrade edges of a new entry in one channel.

use crate::check::{self, Findings};
use crate::curate::order::BundleIndex;
use crate::model::{Channel, Entry, Graph, Mode};
use crate::plan::Chain;

/// How one channel changes.
#[derive(Debug)]
pub struct Placement {
    pub channel: String,
    /// The new entry, which goes after the others.
    pub entry: Entry,
    /// An existing entry, with its index, as it changes to upgrade from the new one.
    pub successor: Option<(usize, Entry)>,
    /// Why the new entry is placed by its version, if its declared edges were asked for.
    pub by_version: Option<ByVersion>,
}

/// The reason that an entry's declared edges give it no place in a channel.
#[derive(Debug)]
pub enum ByVersion {
    ReplacesNothing,
    /// It replaces this bundle of the package, which is only in other channels.
    ReplacesOutsideChannel(String),
    /// It is promoted, and the edges that it has in its other channels would break this one.
    EdgesOfAnotherChannel,
}

impl Placement {
    pub(super) fn new(channel: &str, entry: Entry) -> Self {
        Self {
            channel: channel.to_owned(),
            entry,
            successor: None,
            by_version: None,
        }
    }

    /// Chooses the edges of a new entry. The channel need not be valid with them.
    pub(super) fn choose(
        declared: &Entry,
        mode: Mode,
        channel: &Channel,
        bundles: &BundleIndex<'_>,
    ) -> Self {
        let entry = match mode {
            Mode::Replaces => declared.clone(),
            Mode::Semver | Mode::SemverSkippatch => declared.without_edges(),
        };
        let mut placement = Self::new(&channel.name, entry);
        // A channel that is new or broken has no order to place it in.
        let Ok(chain) = Chain::new(&channel.entries) else {
            return placement;
        };
        if mode == Mode::Replaces {
            let Some(reason) = placement.reason_to_place_by_version(channel, bundles) else {
                return placement;
            };
            if let ByVersion::ReplacesOutsideChannel(replaced) = &reason
                && !placement.entry.skips.contains(replaced)
            {
                placement.entry.skips.push(replaced.clone());
            }
            placement.by_version = Some(reason);
        }
        placement.link_by_version(mode, channel, &chain, bundles);
        placement
    }

    /// Makes the change to the channel.
    pub(super) fn apply(&self, channel: &mut Channel) {
        if let Some((index, entry)) = &self.successor {
            channel.entries[*index] = entry.clone();
        }
        channel.entries.push(self.entry.clone());
    }

    /// Returns `None` if the declared edges stand. A declared `replaces` stands even where it forks
    /// the channel, since which release follows which is not ours to guess. Only one that names a
    /// release of another channel gives way.
    fn reason_to_place_by_version(
        &self,
        channel: &Channel,
        bundles: &BundleIndex<'_>,
    ) -> Option<ByVersion> {
        let reason = match &self.entry.replaces {
            None => ByVersion::ReplacesNothing,
            Some(replaced) => {
                let is_in_package = bundles.bundle(replaced).is_some();
                let is_in_channel = Graph::new(&channel.entries).find(replaced).is_some();
                if is_in_channel || !is_in_package {
                    return None;
                }
                ByVersion::ReplacesOutsideChannel(replaced.clone())
            }
        };
        if self.is_valid_in(channel) {
            return None;
        }
        Some(reason)
    }

    pub(super) fn is_valid_in(&self, channel: &Channel) -> bool {
        let mut changed = channel.clone();
        self.apply(&mut changed);
        let mut findings = Findings::default();
        check::channel(&changed, &mut findings);
        findings.errors() == 0
    }

    /// Makes the new entry replace the next older one, and the next newer one replace it.
    fn link_by_version(
        &mut self,
        mode: Mode,
        channel: &Channel,
        chain: &Chain,
        bundles: &BundleIndex<'_>,
    ) {
        let name = self.entry.name.clone();
        let is_older =
            |&index: &usize| bundles.compare(&channel.entries[index].name, &name).is_lt();
        let first_older = chain.order.iter().position(is_older);
        let (newer, older) = chain
            .order
            .split_at(first_older.unwrap_or(chain.order.len()));

        if mode == Mode::SemverSkippatch && newer.is_empty() {
            self.entry.skips = older_patches(&name, channel, bundles);
        }
        self.entry.replaces = older
            .iter()
            .map(|&index| &channel.entries[index].name)
            .find(|older| !self.entry.skips.contains(older))
            .cloned();
        self.inherit_skips(older.iter().map(|&index| &channel.entries[index]));

        // To replace an entry that is also skipped would cut the chain below it.
        if let Some(&index) = newer.last()
            && !channel.entries[index].skips.contains(&name)
        {
            let mut successor = channel.entries[index].clone();
            // In the oldest entry, a `replaces` names a release that has left the channel, and that
            // release still needs its edge.
            if older.is_empty() && successor.replaces.is_some() {
                successor.skips.push(name);
            } else {
                successor.replaces = Some(name);
            }
            self.successor = Some((index, successor));
        }
    }

    /// OLM never upgrades to a skipped entry, so the new one takes over the skips of those that it
    /// takes off the chain. `older` is the chain below the new entry.
    fn inherit_skips<'a>(&mut self, older: impl Iterator<Item = &'a Entry>) {
        let replaced = self.entry.replaces.clone();
        let passed_over = older.take_while(|entry| Some(&entry.name) != replaced.as_ref());
        for skip in passed_over.flat_map(|entry| &entry.skips) {
            let is_named = self.entry.predecessors().any(|name| name == skip);
            if !is_named && *skip != self.entry.name {
                self.entry.skips.push(skip.clone());
            }
        }
    }
}

/// Returns the entries that are older than a release and have its major and minor version.
fn older_patches(name: &str, channel: &Channel, bundles: &BundleIndex<'_>) -> Vec<String> {
    let minor_version = |name: &str| {
        let version = bundles.version(name)?;
        Some((version.major, version.minor))
    };
    channel
        .entries
        .iter()
        .map(|entry| &entry.name)
        .filter(|other| bundles.compare(other, name).is_lt())
        .filter(|other| minor_version(other) == minor_version(name))
        .cloned()
        .collect()
}
