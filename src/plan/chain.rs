//! The order that OLM v0 gives the entries of a channel, and the step that it takes from a bundle.

use super::{Successors, Via};
use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::model::{Entry, Graph};

#[derive(Clone, Debug, thiserror::Error)]
pub enum ChainError {
    #[error("it has no head, since every entry is replaced or skipped")]
    NoHead,
    #[error("the `replaces` chain from {} runs in a circle", Quoted(.0))]
    Cycle(String),
    /// The first and the last entry of each chain.
    #[error("it has {} heads, {}", .0.len(), listed(.0.iter().map(|(head, _)| head.as_str())))]
    SeveralHeads(Vec<(String, String)>),
}

/// The entries that OLM may choose, from the one head down. They are named by their index in the channel.
pub struct Chain {
    pub order: Vec<usize>,
    /// By position in `order`.
    pub edges: Successors,
}

impl Chain {
    pub fn new(entries: &[Entry]) -> Result<Self, ChainError> {
        Self::barring(entries, |_| false)
    }

    /// A barred bundle keeps its place, but is nothing's successor.
    pub(super) fn barring(
        entries: &[Entry],
        is_barred: impl Fn(&str) -> bool,
    ) -> Result<Self, ChainError> {
        let order = order(entries)?;
        let on_chain = order.iter().map(|&index| &entries[index]).enumerate();
        Ok(Self {
            edges: Successors::new(on_chain.filter(|(_, entry)| !is_barred(&entry.name))),
            order,
        })
    }

    pub fn head(&self) -> usize {
        self.order[0]
    }

    /// The entries that may follow a bundle, nearest the head first. OLM takes the first, which may be the bundle itself.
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
    // For each entry that an earlier walk passed, that walk, so that many heads cost no more than one.
    let mut walked_by = vec![usize::MAX; entries.len()];
    let mut ends: Vec<(usize, usize)> = Vec::new();
    let mut chain = Vec::new();
    for (walk, head) in graph.heads().into_iter().enumerate() {
        chain.clear();
        let mut next = Some(head);
        while let Some(index) = next.filter(|&index| walked_by[index] == usize::MAX) {
            walked_by[index] = walk;
            if graph.skipper(&entries[index].name).is_none() {
                chain.push(index);
            }
            next = graph.replaced_by(index);
        }
        ends.push(match next {
            Some(index) if walked_by[index] == walk => return Err(ChainError::Cycle(name(head))),
            Some(index) => (head, ends[walked_by[index]].1),
            None => (head, chain.last().copied().unwrap_or(head)),
        });
    }
    match ends.len() {
        0 => Err(ChainError::NoHead),
        1 => Ok(chain),
        _ => Err(ChainError::SeveralHeads(
            ends.into_iter()
                .map(|(head, last)| (name(head), name(last)))
                .collect(),
        )),
    }
}
