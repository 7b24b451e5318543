//! A channel that the resolver has loaded. Its order and its indexes are made when first wanted,
//! and kept, so that a round or a requirement costs no more for a longer channel.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::catalogs::CatalogId;
use super::matcher::versions_of;
use super::outcome::abort::Abort;
use crate::model::{Bundle, Point, Range, Requirement};
use crate::plan::chain::{self, ChainError};
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::successors::Successors;

/// Identifies a channel among those of all catalogs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChannelId(pub usize);

/// An entry's index in its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryIndex(usize);

/// A channel of one package in one catalog, with indexes over its entries.
pub struct IndexedChannel {
    pub id: ChannelId,
    pub catalog: CatalogId,
    package: Rc<PackageView>,
    index_in_package: usize,
    order: OnceCell<Result<Order, ChainError>>,
    /// The edges into the ordered entries, which it names by their position in the order.
    successors: OnceCell<Successors>,
    by_name: OnceCell<HashMap<String, Vec<EntryIndex>>>,
    by_version: OnceCell<Vec<(Point, EntryIndex)>>,
}

/// The entries that OLM may choose, from the head down.
struct Order {
    entries: Vec<EntryIndex>,
    /// For each entry of the channel, its position in `entries`.
    positions: Vec<Option<usize>>,
}

/// One entry of one channel. To OLM, a bundle that is in two channels is two rival entries.
#[derive(Clone)]
pub struct ChannelEntry {
    pub channel: Rc<IndexedChannel>,
    pub index: EntryIndex,
}

impl ChannelEntry {
    pub fn new(channel: &Rc<IndexedChannel>, index: EntryIndex) -> Self {
        Self {
            channel: Rc::clone(channel),
            index,
        }
    }
}

impl IndexedChannel {
    pub fn new(
        id: ChannelId,
        catalog: CatalogId,
        package: &Rc<PackageView>,
        index_in_package: usize,
    ) -> Self {
        Self {
            id,
            catalog,
            package: Rc::clone(package),
            index_in_package,
            order: OnceCell::new(),
            successors: OnceCell::new(),
            by_name: OnceCell::new(),
            by_version: OnceCell::new(),
        }
    }

    pub fn view(&self) -> &ChannelView {
        &self.package.channels[self.index_in_package]
    }

    pub fn name(&self) -> &str {
        &self.view().name
    }

    pub fn package(&self) -> &str {
        &self.package.name
    }

    pub fn is_default(&self) -> bool {
        self.package.is_default(self.view())
    }

    pub fn bundle(&self, entry: EntryIndex) -> &Arc<Bundle> {
        &self.view().bundles[entry.0]
    }

    /// Returns the entries that OLM may choose, the head first.
    pub fn ordered_entries(&self) -> Result<&[EntryIndex], Abort> {
        Ok(&self.order()?.entries)
    }

    /// Counts from 0 at the head. An entry that the order leaves out has no position.
    pub fn position(&self, entry: EntryIndex) -> Result<Option<usize>, Abort> {
        Ok(self.order()?.positions[entry.0])
    }

    /// Returns the head, if the channel can be ordered.
    pub fn head(&self) -> Option<&Arc<Bundle>> {
        let first = self.ordered_entries().ok()?.first()?;
        Some(self.bundle(*first))
    }

    /// Returns the entries that may follow an installed bundle, nearest the head first.
    pub fn successors(&self, installed: &Bundle) -> Result<Vec<EntryIndex>, Abort> {
        let ordered = self.ordered_entries()?;
        let successors = self.successors.get_or_init(|| {
            let entries = ordered.iter().map(|entry| &self.view().entries[entry.0]);
            Successors::new(entries.enumerate())
        });
        let edges = successors.of(&installed.name, installed.version.tolerant());
        Ok(edges.map(|(position, _)| ordered[position]).collect())
    }

    /// Returns the entries of a bundle. A valid channel has one at most.
    pub fn entries_named(&self, bundle: &str) -> &[EntryIndex] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<EntryIndex>> = HashMap::new();
            for entry in self.entries() {
                let name = self.bundle(entry).name.clone();
                by_name.entry(name).or_default().push(entry);
            }
            by_name
        });
        by_name.get(bundle).map_or(&[], Vec::as_slice)
    }

    /// Returns what a bundle's entry names in `replaces`.
    pub fn replaced_by(&self, bundle: &str) -> Option<&str> {
        let entry = self.entries_named(bundle).first()?;
        self.view().entries[entry.0].replaces.as_deref()
    }

    /// Returns the entries that are worth testing against a requirement. No other meets it.
    pub fn entries_to_test(&self, requirement: &Requirement) -> Vec<EntryIndex> {
        if let Requirement::Package { range, .. } = requirement
            && let Ok(range) = range.parsed()
        {
            self.entries_within(range)
        } else {
            self.entries().collect()
        }
    }

    fn entries(&self) -> impl Iterator<Item = EntryIndex> {
        (0..self.view().entries.len()).map(EntryIndex)
    }

    fn entries_within(&self, range: &Range) -> Vec<EntryIndex> {
        let by_version = self.by_version.get_or_init(|| {
            let mut by_version = Vec::new();
            for entry in self.entries() {
                for version in versions_of(self.bundle(entry)) {
                    by_version.push((Point::at(version), entry));
                }
            }
            by_version.sort();
            by_version.dedup();
            by_version
        });
        let mut entries = Vec::new();
        for (low, high) in range.spans() {
            let start = by_version.partition_point(|(version, _)| *version < low);
            let end = by_version.partition_point(|(version, _)| *version < high);
            entries.extend(by_version[start..end].iter().map(|&(_, entry)| entry));
        }
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    /// OLM gives up the whole round for a channel that it has to order and cannot.
    fn order(&self) -> Result<&Order, Abort> {
        let order = self.order.get_or_init(|| Order::of(self.view()));
        order.as_ref().map_err(|error| Abort::UnorderedChannel {
            package: self.package().to_owned(),
            channel: self.name().to_owned(),
            error: error.clone(),
        })
    }
}

impl Order {
    fn of(channel: &ChannelView) -> Result<Self, ChainError> {
        let indexes = chain::order(&channel.entries)?;
        let mut positions = vec![None; channel.entries.len()];
        for (position, &index) in indexes.iter().enumerate() {
            positions[index] = Some(position);
        }
        let entries = indexes.into_iter().map(EntryIndex).collect();
        Ok(Self { entries, positions })
    }
}
