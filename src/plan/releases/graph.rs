//! The upgrades of one package in one catalog, across its channels and by its edges alone.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use crate::model::Bundle;
use crate::plan::chain::Chain;
use crate::plan::package::{ChannelView, PackageView};

/// A package whose channels have been put in order. A channel of `None` stands for a Subscription
/// that names none, and so follows all.
pub struct PackageGraph {
    pub package: Rc<PackageView>,
    /// The chain of each channel, at the same index. One that OLM cannot order has none.
    chains: Vec<Option<Chain>>,
    /// The answers of `leads_to_head`, by a bundle's name and version.
    known_ways: RefCell<HashMap<(String, String), bool>>,
}

impl PackageGraph {
    pub fn new(package: Rc<PackageView>) -> Self {
        let channels = package.channels.iter();
        let chains = channels
            .map(|channel| Chain::new(&channel.entries).ok())
            .collect();
        Self {
            package,
            chains,
            known_ways: RefCell::default(),
        }
    }

    /// Tells whether the catalog has the package.
    pub fn exists(&self) -> bool {
        !self.package.channels.is_empty()
    }

    /// Returns each channel that OLM can order, with its head. The default channel comes first.
    pub fn heads(&self) -> impl Iterator<Item = (&str, &Bundle)> {
        self.ordered()
            .map(|(channel, chain)| (channel.name.as_str(), &*channel.bundles[chain.head()]))
    }

    /// Tells whether a Subscription to this channel can resolve.
    pub fn can_follow(&self, channel: Option<&str>) -> bool {
        match channel {
            Some(wanted) => self.heads().any(|(name, _)| name == wanted),
            None => self.exists() && self.chains.iter().all(Option::is_some),
        }
    }

    /// Returns the channels that a Subscription could follow, with its own first if that is one.
    pub fn choices(&self, own: Option<&str>) -> Vec<Option<String>> {
        let names = self.heads().map(|(name, _)| Some(name));
        let others = names.filter(|&name| name != own);
        let all = self
            .can_follow(own)
            .then_some(own)
            .into_iter()
            .chain(others);
        all.map(|name| name.map(str::to_owned)).collect()
    }

    /// Returns the bundles that OLM may upgrade to in a channel. It takes the first that resolves.
    pub fn successors<'g>(
        &'g self,
        channel: Option<&'g str>,
        from: &'g Bundle,
    ) -> impl Iterator<Item = &'g Arc<Bundle>> {
        self.ordered()
            .filter(move |(view, _)| channel.is_none_or(|name| name == view.name))
            .flat_map(move |(view, chain)| {
                let edges = chain.successors(&from.name, from.version.tolerant());
                edges.map(move |(index, _)| &view.bundles[index])
            })
            .filter(|bundle| !bundle.has_deprecated_property())
            .take_while(move |bundle| bundle.name != from.name)
    }

    /// Tells whether a bundle is a channel's head, or gets to one by upgrades and channel switches.
    pub fn leads_to_head(&self, from: &Bundle) -> bool {
        let key = (from.name.clone(), from.version.to_string());
        let mut known_ways = self.known_ways.borrow_mut();
        *known_ways
            .entry(key)
            .or_insert_with(|| self.search_for_head(from))
    }

    /// Returns the channels of which a bundle is the head, or in which its way to one starts.
    pub fn channels_that_lead_on(&self, from: &Bundle) -> Vec<&str> {
        let leading_on = self.heads().filter(|&(channel, head)| {
            let next = self.successors(Some(channel), from).next();
            head.name == from.name || next.is_some_and(|next| self.leads_to_head(next))
        });
        leading_on.map(|(channel, _)| channel).collect()
    }

    fn search_for_head(&self, from: &Bundle) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![from];
        while let Some(bundle) = pending.pop() {
            for (channel, head) in self.heads() {
                if head.name == bundle.name {
                    return true;
                }
                if let Some(next) = self.successors(Some(channel), bundle).next()
                    && seen.insert(&next.name)
                {
                    pending.push(next);
                }
            }
        }
        false
    }

    fn ordered(&self) -> impl Iterator<Item = (&ChannelView, &Chain)> {
        let channels = self.package.channels.iter().zip(&self.chains);
        channels.filter_map(|(channel, chain)| Some((channel, chain.as_ref()?)))
    }
}
