//! Which entries may follow a bundle, found with no scan of the entries or of their ranges.

use std::collections::HashMap;
use std::{fmt, ops};

use serde::Serialize;

use crate::model::version::Version;
use crate::model::{Entry, Point};

/// The kind of edge that makes an entry a successor. Where several do, the first counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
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

/// The position of the entry that an edge leads to, and its kind.
type Edge = (usize, Via);

/// An index of the edges into some entries. An invalid `skipRange` holds nothing.
pub struct Successors {
    by_name: HashMap<String, Vec<Edge>>,
    /// The ends of the ranges' spans, rising. They cut the versions into slots.
    ends: Vec<Point>,
    /// A segment tree, in which node `n` is the parent of `2n` and `2n + 1`, and the second half
    /// are the slots. Each span is listed in the few nodes that together cover it.
    tree: Vec<Vec<Edge>>,
}

/// For each node of the tree, how many of its edges a search has passed.
#[derive(Default)]
pub struct Passed(HashMap<usize, usize>);

impl Successors {
    /// Indexes the edges into the entries. Each comes with its position, and those must rise.
    pub fn new<'a>(entries: impl IntoIterator<Item = (usize, &'a Entry)>) -> Self {
        let mut by_name: HashMap<String, Vec<Edge>> = HashMap::new();
        let mut spans = Vec::new();
        for (position, entry) in entries {
            for name in entry.predecessors() {
                let via = if Some(name) == entry.replaces.as_deref() {
                    Via::Replaces
                } else {
                    Via::Skips
                };
                by_name
                    .entry(name.to_owned())
                    .or_default()
                    .push((position, via));
            }
            if let Some(range) = entry.valid_skip_range() {
                for (low, high) in range.spans() {
                    spans.push((position, [low, high]));
                }
            }
        }
        let mut ends: Vec<Point> = spans.iter().flat_map(|(_, ends)| ends.clone()).collect();
        ends.sort();
        ends.dedup();

        let mut index = Self {
            by_name,
            tree: vec![Vec::new(); 2 * (ends.len() + 1)],
            ends,
        };
        for (position, span) in spans {
            let [mut first, mut end] = span.map(|point| index.slot(&point));
            // Going up a level at a time, a node at either end that its parent would overshoot gets
            // the edge.
            while first < end {
                if first % 2 == 1 {
                    index.tree[first].push((position, Via::SkipRange));
                }
                if end % 2 == 1 {
                    index.tree[end - 1].push((position, Via::SkipRange));
                }
                first = first.div_ceil(2);
                end /= 2;
            }
        }
        index
    }

    /// Returns the entries that may follow a bundle, by rising position. One may be the bundle
    /// itself.
    pub fn of(
        &self,
        name: &str,
        version: Option<&Version>,
    ) -> impl Iterator<Item = Edge> + use<'_> {
        self.within(0..usize::MAX, name, version)
    }

    /// Returns the entries whose `skipRange` holds a version, by rising position.
    pub fn by_skip_range(&self, version: Option<&Version>) -> impl Iterator<Item = Edge> + use<'_> {
        merged(self.nodes(version).map(|node| self.tree[node].as_slice()))
    }

    /// Returns those of [`Self::of`] that have one of these positions.
    pub fn within(
        &self,
        positions: ops::Range<usize>,
        name: &str,
        version: Option<&Version>,
    ) -> impl Iterator<Item = Edge> + use<'_> {
        let lists = self
            .nodes(version)
            .map(|node| &self.tree[node])
            .chain(self.by_name.get(name));
        merged(lists.map(|edges| with_positions(edges, &positions)))
    }

    /// Serves a search that wants each entry once. It returns what [`Self::within`] does, less most
    /// of what earlier calls gave. The positions must have the same start in each call.
    pub fn unseen(
        &self,
        positions: ops::Range<usize>,
        name: &str,
        version: Option<&Version>,
        passed: &mut Passed,
    ) -> impl Iterator<Item = Edge> + use<'_> {
        let ranges = self.nodes(version).map(|node| {
            let edges = with_positions(&self.tree[node], &positions);
            let passed = passed.0.entry(node).or_default();
            let unseen = edges.get(*passed..).unwrap_or_default();
            *passed += unseen.len();
            unseen
        });
        merged(
            ranges.chain(
                self.by_name
                    .get(name)
                    .map(|edges| with_positions(edges, &positions)),
            ),
        )
    }

    /// Returns the node of the slot that a version is in, or that starts at the end of a span.
    fn slot(&self, point: &Point) -> usize {
        self.tree.len() / 2 + self.ends.partition_point(|end| end <= point)
    }

    /// Returns the nodes that list the ranges that hold a version.
    fn nodes(&self, version: Option<&Version>) -> impl Iterator<Item = usize> {
        let slot = version.map(|version| self.slot(&Point::at(version)));
        std::iter::successors(slot, |&node| (node > 1).then_some(node / 2))
    }
}

/// Narrows a rising list of edges to those with these positions.
fn with_positions<'a>(edges: &'a [Edge], positions: &ops::Range<usize>) -> &'a [Edge] {
    let edges = &edges[..edges.partition_point(|edge| edge.0 < positions.end)];
    &edges[edges.partition_point(|edge| edge.0 < positions.start)..]
}

/// Merges rising lists of edges into one that has a single edge for each position.
fn merged<'a>(lists: impl Iterator<Item = &'a [Edge]>) -> Merged<'a> {
    Merged(lists.filter(|edges| !edges.is_empty()).collect())
}

struct Merged<'a>(Vec<&'a [Edge]>);

impl Iterator for Merged<'_> {
    type Item = Edge;

    fn next(&mut self) -> Option<Edge> {
        let next = *self.0.iter().filter_map(|edges| edges.first()).min()?;
        for edges in &mut self.0 {
            *edges = &edges[edges.iter().take_while(|edge| edge.0 == next.0).count()..];
        }
        Some(next)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::model::names::non_empty;

    const VERSIONS: &[&str] = &[
        "0.0.0-0", "1.0.0-rc", "1.0.0", "1.0.0+b", "1.2.0", "1.3.0", "2.0.0", "3.0.0",
    ];

    fn entries() -> impl Strategy<Value = Vec<Entry>> {
        let term = (
            select(&["", "!", "<", "<=", ">", ">="][..]),
            select(VERSIONS),
            select(&[" ", " ", " || "][..]),
        );
        let name = || select(&["", "a", "b", "c", "d"][..]).prop_map(str::to_owned);
        let entry =
            (name(), vec(name(), 0..3), vec(term, 0..5)).prop_map(|(replaces, skips, terms)| {
                let range: String = terms
                    .iter()
                    .flat_map(|&(operator, bound, joint)| [operator, bound, joint])
                    .collect();
                Entry {
                    replaces: non_empty(replaces),
                    skips,
                    skip_range: non_empty(range.trim_end_matches([' ', '|']).into()),
                    ..Entry::default()
                }
            });
        vec(entry, 0..12)
    }

    fn scan(entries: &[Entry], name: &str, version: &Version) -> Vec<Edge> {
        let via = |entry: &Entry| match name {
            _ if entry.replaces.as_deref() == Some(name) => Some(Via::Replaces),
            _ if entry.skips.iter().any(|skip| skip == name) => Some(Via::Skips),
            _ => entry
                .valid_skip_range()?
                .contains(version)
                .then_some(Via::SkipRange),
        };
        entries
            .iter()
            .enumerate()
            .filter_map(|(position, entry)| Some((position, via(entry)?)))
            .collect()
    }

    proptest! {
            #![proptest_config(crate::testing::seeded())]

            #[test]
            fn the_index_finds_what_a_scan_does(entries in entries(), start in 0..4usize, ends in vec(0..13usize, 10)) {
                let index = Successors::new(entries.iter().enumerate());
    let mut passed = Passed::default();
                let mut wanted = BTreeSet::new();
    let mut given = BTreeSet::new();
                for (version, end) in VERSIONS.iter().chain(&["1.1.0", "9.0.0"]).zip(ends) {
                    let version = Version::parse(version).unwrap();
                    let mut edges = scan(&entries, "a", &version);
                    prop_assert_eq!(&Vec::from_iter(index.of("a", Some(&version))), &edges);
                    edges.retain(|edge| (start..end).contains(&edge.0));
                    prop_assert_eq!(&Vec::from_iter(index.within(start..end, "a", Some(&version))), &edges);
                    wanted.extend(edges.iter().map(|edge| edge.0));
                    given.extend(index.unseen(start..end, "a", Some(&version), &mut passed).map(|edge| edge.0));
                    prop_assert_eq!(&given, &wanted);
                }
            }
        }
}
