//! A channel that a resolution has reached. Its indexes are made when first wanted, so that a round, or a requirement,
//! costs no more for a longer channel.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::property::Bundle;
use super::requirement::Test;
use super::{Stop, olm_words};
use crate::model::Point;
use crate::plan::chain::{ChainError, order};
use crate::plan::{Listed, Successors};

/// Entries are named by their index.
pub struct Channel {
    pub id: usize,
    pub catalog: usize,
    pub package: String,
    pub name: String,
    pub listed: Listed,
    /// One for each entry.
    pub bundles: Vec<Rc<Bundle>>,
    order: Result<Vec<usize>, ChainError>,
    /// For each entry, its place in `order`.
    positions: Vec<Option<usize>>,
    edges: OnceCell<Successors>,
    by_name: OnceCell<HashMap<String, Vec<usize>>>,
    by_version: OnceCell<Vec<(Point, usize)>>,
}

impl Channel {
    pub fn new(
        id: usize,
        catalog: usize,
        package: &str,
        name: &str,
        listed: Listed,
        bundles: Vec<Rc<Bundle>>,
    ) -> Self {
        let (package, name, order) = (package.to_owned(), name.to_owned(), order(&listed.entries));
        let mut positions = vec![None; bundles.len()];
        order
            .iter()
            .flatten()
            .enumerate()
            .for_each(|(position, &index)| positions[index] = Some(position));
        let (edges, by_name, by_version) = Default::default();
        Self {
            id,
            catalog,
            package,
            name,
            listed,
            bundles,
            order,
            positions,
            edges,
            by_name,
            by_version,
        }
    }

    /// OLM gives up the whole round for a channel that it cannot order.
    pub(super) fn order(&self) -> Result<&[usize], Stop> {
        self.order
            .as_deref()
            .map_err(|error| Stop::Abort(olm_words::unordered(&self.package, &self.name, error)))
    }

    /// From 0 at the head. `None` for an entry that the order leaves out.
    pub(super) fn position(&self, index: usize) -> Result<Option<usize>, Stop> {
        self.order().map(|_| self.positions[index])
    }

    pub fn head(&self) -> Option<&Rc<Bundle>> {
        Some(&self.bundles[*self.order.as_ref().ok()?.first()?])
    }

    /// The entries that may follow an installed bundle, nearest the head first.
    pub(super) fn successors(&self, installed: &Bundle) -> Result<Vec<usize>, Stop> {
        let order = self.order()?;
        let on_chain = order
            .iter()
            .map(|&index| &self.listed.entries[index])
            .enumerate();
        let edges = self.edges.get_or_init(|| Successors::new(on_chain));
        Ok(edges
            .of(&installed.name, installed.version.as_ref())
            .map(|(position, _)| order[position])
            .collect())
    }

    /// The entries of a bundle. A valid channel has one at most.
    pub fn entries_of(&self, bundle: &str) -> &[usize] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
            for (index, bundle) in self.bundles.iter().enumerate() {
                by_name.entry(bundle.name.clone()).or_default().push(index);
            }
            by_name
        });
        by_name.get(bundle).map_or(&[], Vec::as_slice)
    }

    /// The entries outside which none passes the test.
    pub fn scope(&self, test: &Test) -> Vec<usize> {
        let Test::Package { range, .. } = test else {
            return (0..self.bundles.len()).collect();
        };
        let by_version = self.by_version.get_or_init(|| {
            let mut by_version = Vec::new();
            for (index, bundle) in self.bundles.iter().enumerate() {
                by_version.extend(
                    bundle
                        .identities()
                        .filter_map(|(_, version)| Some((Point::at(version?), index))),
                );
            }
            by_version.sort();
            by_version.dedup();
            by_version
        });
        let below = |point: &Point| by_version.partition_point(|(version, _)| version < point);
        let held = range
            .spans()
            .into_iter()
            .flat_map(|(low, high)| &by_version[below(&low)..below(&high)]);
        let mut entries: Vec<usize> = held.map(|&(_, index)| index).collect();
        entries.sort_unstable();
        entries.dedup();
        entries
    }
}
