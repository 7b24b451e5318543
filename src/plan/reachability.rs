//! Which releases get to a channel's head, by the steps that OLM v0 takes.

use super::chain::{Chain, ChainError};
use crate::model::version::Version;
use crate::model::{Bundle, Entry};

/// Answers, for any release, whether OLM's upgrades lead it to the head of one channel.
pub struct HeadReachability<'a> {
    pub chain: Chain,
    head: &'a str,
    /// Whether each entry, by index, gets to the head.
    entry_reaches_head: Vec<bool>,
}

impl<'a> HeadReachability<'a> {
    /// Follows OLM's step from every entry. `bundle_of` finds the bundle that an entry names.
    pub fn of<'b>(
        entries: &'a [Entry],
        bundle_of: impl Fn(&str) -> Option<&'b Bundle>,
    ) -> Result<Self, ChainError> {
        let is_deprecated =
            |name: &str| bundle_of(name).is_some_and(Bundle::has_deprecated_property);
        let version_of = |name: &str| bundle_of(name)?.version.tolerant();
        let chain = Chain::without_upgrades_to(entries, is_deprecated)?;
        let head = chain.head();

        // For each entry, the entries whose next step it is.
        let mut upgraded_from = vec![Vec::new(); entries.len()];
        for (index, entry) in entries.iter().enumerate() {
            let next = chain
                .successors(&entry.name, version_of(&entry.name))
                .next();
            if let Some((next, _)) = next
                && index != head
            {
                upgraded_from[next].push(index);
            }
        }

        let mut entry_reaches_head = vec![false; entries.len()];
        let mut pending = vec![head];
        while let Some(index) = pending.pop() {
            entry_reaches_head[index] = true;
            pending.append(&mut upgraded_from[index]);
        }
        Ok(Self {
            chain,
            head: &entries[head].name,
            entry_reaches_head,
        })
    }

    /// Tells whether a release is the head or upgrades to it. It need not be in the channel.
    pub fn reaches_head(&self, name: &str, version: Option<&Version>) -> bool {
        if self.head == name {
            return true;
        }
        let next = self.chain.successors(name, version).next();
        next.is_some_and(|(next, _)| self.entry_reaches_head[next])
    }
}
