//! Which releases get to a channel's head, by the steps that `plan` allows.

use std::collections::HashSet;

use crate::model::Entry;
use crate::model::version::Version;
use crate::plan::Chain;

/// Entries are named by their index in the channel.
pub(super) struct Ways<'a> {
    entries: &'a [Entry],
    pub chain: Chain<'a>,
    /// The bundles with the property `olm.deprecated`, which OLM never installs.
    barred: &'a HashSet<String>,
    arrives: Vec<bool>,
}

impl<'a> Ways<'a> {
    /// `None` if OLM cannot put the channel in order.
    pub fn new<'v>(
        entries: &'a [Entry],
        version_of: impl Fn(&str) -> Option<&'v Version>,
        barred: &'a HashSet<String>,
    ) -> Option<Self> {
        let mut ways = Self { entries, chain: Chain::new(entries).ok()?, barred, arrives: vec![false; entries.len()] };
        let mut sources = vec![Vec::new(); entries.len()];
        for (from, entry) in entries.iter().enumerate().filter(|&(from, _)| from != ways.chain.head()) {
            if let Some(to) = ways.successors(&entry.name, version_of(&entry.name)).next() {
                sources[to].push(from);
            }
        }
        let mut pending = vec![ways.chain.head()];
        while let Some(index) = pending.pop() {
            ways.arrives[index] = true;
            pending.append(&mut sources[index]);
        }
        Some(ways)
    }

    /// Nearest the head first. OLM takes the first.
    pub fn successors(&self, name: &str, version: Option<&Version>) -> impl Iterator<Item = usize> {
        let all = self.chain.successors(name, version).map(|(index, _)| index);
        all.filter(|&index| !self.barred.contains(&self.entries[index].name))
    }

    /// The release need not be in the channel.
    pub fn reaches_head(&self, name: &str, version: Option<&Version>) -> bool {
        self.entries[self.chain.head()].name == name
            || self.successors(name, version).next().is_some_and(|next| self.arrives[next])
    }
}
