//! Required entries that wait to be kept together.
//!
//! Where each release requires its own release of another package, keeping those one by one would
//! trim and read that package's channel as many times as it has entries.

use super::error::Error;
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
    /// Each plan of the batch needs one entry of each of these channels, in this order.
    channels: Vec<WaitingChannel>,
}

struct WaitingChannel {
    /// The entry that was added last.
    last: EntryName,
    /// The lowest version that is kept or waiting. It is `None` if some bundle has no version.
    oldest: Option<Version>,
}

impl Batch {
    /// Tells whether a plan that was made without the batch would be the same with it.
    ///
    /// It would if it needs just what the last plan did. It also would if, of each of the batch's
    /// channels, it needs an entry older than all that are kept or waiting there: OLM prefers newer
    /// releases, so it has found those to be of no use.
    pub fn can_take(&self, needed: &[Addition], subset: &CatalogSubset<'_>) -> bool {
        if self.channels.is_empty() {
            return true;
        }
        if needed.len() != self.channels.len() {
            return false;
        }
        let mut pairs = needed.iter().zip(&self.channels);
        if pairs
            .clone()
            .all(|(addition, waiting)| addition.entry() == waiting.last)
        {
            return self.repeats < MAX_REPEATS;
        }
        pairs.all(|(addition, WaitingChannel { last, oldest })| {
            let version = subset.packages[&last.package].version(&addition.bundle);
            addition.package == last.package
                && addition.channel == last.channel
                && version.is_some()
                && version < oldest.as_ref()
        })
    }

    /// Adds what one plan needs, which [`Self::can_take`] must have allowed.
    pub fn add(
        &mut self,
        needed: Vec<Addition>,
        subset: &mut CatalogSubset<'_>,
    ) -> Result<(), Error> {
        self.repeats += 1;
        for (index, addition) in needed.into_iter().enumerate() {
            let package = subset.load(&addition.package)?;
            let version = package.version(&addition.bundle);
            let last = addition.entry();
            match self.channels.get_mut(index) {
                Some(waiting) if waiting.last == last => continue,
                Some(waiting) => {
                    waiting.last = last;
                    waiting.oldest = version.cloned();
                }
                None => {
                    let kept = package.kept.get(&addition.channel).into_iter();
                    let entries = kept.flat_map(|channel| &channel.entries);
                    let versions = entries.map(|entry| package.version(&entry.name));
                    let oldest = versions.fold(version, Ord::min).cloned();
                    self.channels.push(WaitingChannel { last, oldest });
                }
            }
            self.additions.push(addition);
            self.repeats = 0;
        }
        Ok(())
    }

    /// Empties the batch, and returns its entries in the order in which they were needed.
    pub fn take(&mut self) -> Vec<Addition> {
        std::mem::take(self).additions
    }
}
