//! The order that OLM v0 gives the entries of a channel, and the step that it takes from a bundle.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::model::{Entry, Graph, Range};

/// The kind of edge that makes an entry a successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Via {
    Replaces,
    Skips,
    SkipRange,
}

impl fmt::Display for Via {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Replaces => "replaces",
            Self::Skips => "skips",
            Self::SkipRange => "skipRange",
        })
    }
}

impl Via {
    /// The edge from a bundle to `entry`, if there is one. An invalid `skipRange` holds nothing.
    pub(super) fn between(name: &str, version: Option<&Version>, entry: &Entry) -> Option<Self> {
        Self::by_name(name, entry)
            .or_else(|| Range::parse(&entry.skip_range).ok()?.contains(version?).then_some(Self::SkipRange))
    }

    fn by_name(name: &str, entry: &Entry) -> Option<Self> {
        match name {
            "" => None,
            _ if entry.replaces == name => Some(Self::Replaces),
            _ => entry.skips.iter().any(|skip| skip == name).then_some(Self::Skips),
        }
    }
}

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
pub struct Chain<'a> {
    entries: &'a [Entry],
    order: Vec<usize>,
    /// For each name, the positions in `order` of the entries that replace or skip it.
    named_by: HashMap<&'a str, Vec<usize>>,
    /// Each valid `skipRange`, with its entry's position in `order`.
    ranges: Vec<(usize, Range)>,
}

impl<'a> Chain<'a> {
    pub fn new(entries: &'a [Entry]) -> Result<Self, ChainError> {
        let order = order(entries)?;
        let mut named_by: HashMap<&str, Vec<usize>> = HashMap::with_capacity(order.len());
        let mut ranges = Vec::new();
        for (position, entry) in order.iter().map(|&index| &entries[index]).enumerate() {
            entry.predecessors().for_each(|name| named_by.entry(name).or_default().push(position));
            ranges.extend(Range::parse(&entry.skip_range).map(|range| (position, range)));
        }
        Ok(Self { entries, order, named_by, ranges })
    }

    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn head(&self) -> usize {
        self.order[0]
    }

    /// The entries that may follow a bundle, nearest the head first. One may be the bundle itself.
    pub fn successors(&self, name: &str, version: Option<&Version>) -> impl Iterator<Item = (usize, Via)> {
        let mut named = self.named_by.get(name).into_iter().flatten().copied().peekable();
        let mut ranges = self.ranges.iter().peekable();
        let positions = std::iter::from_fn(move || {
            let limit = named.peek().copied().unwrap_or(usize::MAX);
            while let Some((position, range)) = ranges.next_if(|(position, _)| *position <= limit) {
                if *position < limit && version.is_some_and(|version| range.contains(version)) {
                    return Some(*position);
                }
            }
            named.next()
        });
        positions.map(move |position| {
            let index = self.order[position];
            (index, Via::by_name(name, &self.entries[index]).unwrap_or(Via::SkipRange))
        })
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
            next = graph.find(&entries[index].replaces);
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
        _ => Err(ChainError::SeveralHeads(ends.into_iter().map(|(head, last)| (name(head), name(last))).collect())),
    }
}
