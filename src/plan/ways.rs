//! Which releases get to a channel's head, by the steps that OLM v0 takes.

use std::collections::HashSet;

use super::chain::{Chain, ChainError};
use crate::model::Entry;
use crate::model::version::Version;

pub struct Ways<'a> {
    pub chain: Chain,
    head: &'a str,
    /// For each entry.
    arrives: Vec<bool>,
}

impl<'a> Ways<'a> {
    /// `barred` are the bundles with the property `olm.deprecated`, which OLM never installs.
    pub fn new<'v>(
        entries: &'a [Entry],
        version_of: impl Fn(&str) -> Option<&'v Version>,
        barred: &HashSet<String>,
    ) -> Result<Self, ChainError> {
        let chain = Chain::barring(entries, |name| barred.contains(name))?;
        let mut sources = vec![Vec::new(); entries.len()];
        for (from, entry) in entries
            .iter()
            .enumerate()
            .filter(|&(from, _)| from != chain.head())
        {
            if let Some((to, _)) = chain
                .successors(&entry.name, version_of(&entry.name))
                .next()
            {
                sources[to].push(from);
            }
        }
        let (mut arrives, mut pending) = (vec![false; entries.len()], vec![chain.head()]);
        while let Some(index) = pending.pop() {
            arrives[index] = true;
            pending.append(&mut sources[index]);
        }
        Ok(Self {
            head: &entries[chain.head()].name,
            chain,
            arrives,
        })
    }

    /// The release need not be in the channel.
    pub fn reaches_head(&self, name: &str, version: Option<&Version>) -> bool {
        self.head == name
            || self
                .chain
                .successors(name, version)
                .next()
                .is_some_and(|(next, _)| self.arrives[next])
    }
}
