//! The order that OLM v0 gives the entries of a channel, and the step that it takes from a bundle.

use super::successors::{Successors, Via};
use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::model::{Entry, Graph};

/// Why OLM cannot put a channel's entries in order.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ChainError {
    #[error("it has no head, since every entry is replaced or skipped")]
    NoHead,
    /// Holds the head whose chain loops.
    #[error("the `replaces` chain from {} forms a cycle", Quoted(.0))]
    Cycle(String),
    /// Holds the first and the last entry of each chain.
    #[error("it has {} heads, {}", .0.len(), listed(.0.iter().map(|(head, _)| head.as_str())))]
    SeveralHeads(Vec<(String, String)>),
}

/// The entries that OLM may choose, from the one head down.
pub struct Chain {
    /// The index in the channel of each entry on the chain, the head first.
    pub order: Vec<usize>,
    /// The edges into those entries, which it names by their position in `order`.
    pub edges: Successors,
}

impl Chain {
    pub fn new(entries: &[Entry]) -> Result<Self, ChainError> {
        Self::without_upgrades_to(entries, |_| false)
    }

    /// Builds a chain in which the excluded bundles keep their place, but are nothing's successor.
    pub(super) fn without_upgrades_to(
        entries: &[Entry],
        is_excluded: impl Fn(&str) -> bool,
    ) -> Result<Self, ChainError> {
        let order = order(entries)?;
        let on_chain = order.iter().map(|&index| &entries[index]).enumerate();
        let edges = Successors::new(on_chain.filter(|(_, entry)| !is_excluded(&entry.name)));
        Ok(Self { order, edges })
    }

    /// Returns the index of the head in the channel.
    pub fn head(&self) -> usize {
        self.order[0]
    }

    /// Returns the indexes of the entries that may follow a bundle, nearest the head first. OLM
    /// takes the first, which may be the bundle itself.
    pub fn successors(
        &self,
        name: &str,
        version: Option<&Version>,
    ) -> impl Iterator<Item = (usize, Via)> + use<'_> {
        self.edges
            .of(name, version)
            .map(|(position, via)| (self.order[position], via))
    }
}

/// Follows `replaces` from the head, through skipped entries, which it leaves out.
pub(super) fn order(entries: &[Entry]) -> Result<Vec<usize>, ChainError> {
    let graph = Graph::new(entries);
    let name = |index: usize| entries[index].name.clone();
    let heads = graph.heads();

    // Each head gets a walk. One that meets an earlier walk stops there and shares its last entry,
    // so that many heads cost no more than one.
    let mut visited_by_walk: Vec<Option<usize>> = vec![None; entries.len()];
    let mut last_of_walk: Vec<usize> = Vec::new();
    let mut chain = Vec::new();
    for (walk, &head) in heads.iter().enumerate() {
        chain.clear();
        let mut next = Some(head);
        let last = loop {
            let Some(index) = next else {
                break chain.last().copied().unwrap_or(head);
            };
            match visited_by_walk[index] {
                Some(other) if other == walk => return Err(ChainError::Cycle(name(head))),
                Some(other) => break last_of_walk[other],
                None => visited_by_walk[index] = Some(walk),
            }
            if graph.skipper(&entries[index].name).is_none() {
                chain.push(index);
            }
            next = graph.replaced_by(index);
        };
        last_of_walk.push(last);
    }

    match heads.len() {
        0 => Err(ChainError::NoHead),
        1 => Ok(chain),
        _ => {
            let ends = heads.into_iter().zip(last_of_walk);
            let named = ends.map(|(head, last)| (name(head), name(last)));
            Err(ChainError::SeveralHeads(named.collect()))
        }
    }
}
