//! Required entries that wait to be kept together.
//!
//! Where each release requires its own release of another package, keeping those one by one would
//! trim and read that package's channel as many times as it has entries.

use std::collections::{BTreeSet, HashMap};

use super::dependent::Dependent;
use super::result::Addition;
use super::subset::CatalogSubset;
use crate::model::version::Version;
use crate::plan::needs::EntryName;

/// Once this many plans in a row have needed nothing new, the batch is likely to serve the later
/// ones too. Those are quicker to find in the kept part than among all the source's candidates.
const MAX_REPEATS: usize = 16;

#[derive(Default)]
pub struct Batch {
    /// How many plans there have been since the last that added an entry.
    repeats: usize,
    additions: Vec<Addition>,
    /// The entries of `additions`.
    entries: BTreeSet<EntryName>,
    /// The channels of `additions`, by package.
    channel_names: HashMap<String, BTreeSet<String>>,
    /// Each plan of the batch needs one entry of each of these channels, in this order, and none
    /// needs a newer entry than the plan before it. This is empty once that no longer holds.
    channels: Vec<WaitingChannel>,
}

struct WaitingChannel {
    /// The entry that was added last.
    last: EntryName,
    /// The lowest version that is kept or waiting. It is `None` if some bundle has no version.
    oldest: Option<Version>,
}

impl Batch {
    /// Tells whether a dependent still needs these entries once the batch is kept. Its plan was made
    /// without the batch, and `subset` must have loaded their packages.
    ///
    /// It does in three cases:
    ///
    /// - It needs just what the last plan did.
    /// - Of each of the batch's channels, it needs an entry older than all that are kept or waiting
    ///   there. OLM prefers newer releases, so it has found those to be of no use.
    /// - No other release meets its ranges, and the batch cannot bring these in by another channel.
    pub fn can_take(
        &self,
        dependent: &Dependent,
        needed: &[Addition],
        subset: &CatalogSubset<'_>,
    ) -> bool {
        if self.additions.is_empty() {
            return true;
        }
        if needed.iter().all(|it| self.entries.contains(&it.entry())) && self.repeats >= MAX_REPEATS
        {
            return false;
        }
        self.is_last_plan(needed)
            || self.is_older(needed, subset)
            || needed
                .iter()
                .all(|it| dependent.pins(it, subset) && !self.has_other_channel(it))
    }

    /// Adds what one plan needs, which [`Self::can_take`] must have allowed.
    pub fn add(&mut self, needed: Vec<Addition>, subset: &CatalogSubset<'_>) {
        if self.additions.is_empty() {
            let channels = needed.iter().map(|it| WaitingChannel::new(it, subset));
            self.channels = channels.collect();
        } else if self.is_older(&needed, subset) {
            for (addition, waiting) in needed.iter().zip(&mut self.channels) {
                waiting.last = addition.entry();
                waiting.oldest = version_of(addition, subset).cloned();
            }
        } else if !self.is_last_plan(&needed) {
            self.channels.clear();
        }

        self.repeats += 1;
        for addition in needed {
            if self.entries.insert(addition.entry()) {
                let names = self.channel_names.entry(addition.package.clone());
                names.or_default().insert(addition.channel.clone());
                self.additions.push(addition);
                self.repeats = 0;
            }
        }
    }

    /// Empties the batch, and returns its entries in the order in which they were needed.
    pub fn take(&mut self) -> Vec<Addition> {
        std::mem::take(self).additions
    }

    fn has_other_channel(&self, addition: &Addition) -> bool {
        let names = self.channel_names.get(&addition.package);
        names.is_some_and(|names| names.iter().any(|name| *name != addition.channel))
    }

    fn is_last_plan(&self, needed: &[Addition]) -> bool {
        let last_plan = self.channels.iter().map(|waiting| waiting.last.clone());
        needed.iter().map(Addition::entry).eq(last_plan)
    }

    /// Tells whether a plan needs, of each of the batch's channels, an entry older than all others.
    fn is_older(&self, needed: &[Addition], subset: &CatalogSubset<'_>) -> bool {
        let mut pairs = needed.iter().zip(&self.channels);
        needed.len() == self.channels.len()
            && pairs.all(|(addition, WaitingChannel { last, oldest })| {
                let version = version_of(addition, subset);
                addition.package == last.package
                    && addition.channel == last.channel
                    && version.is_some()
                    && version < oldest.as_ref()
            })
    }
}

impl WaitingChannel {
    fn new(first: &Addition, subset: &CatalogSubset<'_>) -> Self {
        let package = &subset.packages[&first.package];
        let kept = package.kept.get(&first.channel).into_iter();
        let entries = kept.flat_map(|channel| &channel.entries);
        let versions = entries.map(|entry| package.version(&entry.name));
        Self {
            last: first.entry(),
            oldest: versions.fold(version_of(first, subset), Ord::min).cloned(),
        }
    }
}

fn version_of<'a>(addition: &Addition, subset: &'a CatalogSubset<'_>) -> Option<&'a Version> {
    subset.packages[&addition.package].version(&addition.bundle)
}
