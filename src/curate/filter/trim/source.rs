//! A channel of the source catalog, and the upgrades that OLM allows in it.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::check::{self, Findings};
use crate::model::version::Version;
use crate::model::{Bundle, Channel, Entry, Graph};
use crate::plan::{Chain, HeadReachability, Passed};

pub type BundlesByName = HashMap<String, Arc<Bundle>>;

/// The index of an entry in its channel of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryIndex(pub usize);

/// A place on the source's chain of `replaces`, counted from the head down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub usize);

impl Position {
    pub const HEAD: Self = Self(0);
    /// A release that is not on the chain counts as below all of it.
    pub const OFF_CHAIN: Self = Self(usize::MAX);

    pub fn next_below(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct SourceChannel<'a> {
    entries: &'a [Entry],
    graph: Graph<'a>,
    bundles: &'a BundlesByName,
    /// There is none if OLM cannot put the channel in order.
    reachability: Option<HeadReachability<'a>>,
    positions: HashMap<EntryIndex, Position>,
}

impl<'a> SourceChannel<'a> {
    pub fn new(entries: &'a [Entry], bundles: &'a BundlesByName) -> Self {
        let reachability = reachability(entries, bundles);
        let mut positions = HashMap::new();
        if let Some(reachability) = &reachability {
            for (position, &index) in reachability.chain.order.iter().enumerate() {
                positions.insert(EntryIndex(index), Position(position));
            }
        }
        Self {
            entries,
            graph: Graph::new(entries),
            bundles,
            reachability,
            positions,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = EntryIndex> + use<> {
        (0..self.entries.len()).map(EntryIndex)
    }

    pub fn entry(&self, id: EntryIndex) -> &'a Entry {
        &self.entries[id.0]
    }

    pub fn version(&self, bundle: &str) -> Option<&'a Version> {
        self.bundles.get(bundle)?.version.tolerant()
    }

    pub fn chain(&self) -> Option<&Chain> {
        Some(&self.reachability.as_ref()?.chain)
    }

    pub fn head(&self) -> Option<EntryIndex> {
        Some(EntryIndex(self.chain()?.head()))
    }

    /// Returns `None` for an entry that is not on the chain.
    pub fn position(&self, id: EntryIndex) -> Option<Position> {
        self.positions.get(&id).copied()
    }

    /// Returns the first entry that skips this one.
    pub fn skipper(&self, id: EntryIndex) -> Option<EntryIndex> {
        self.graph.skipper(&self.entry(id).name).map(EntryIndex)
    }

    /// Returns, of those entries that are on the chain, the one that is nearest the head.
    pub fn nearest_to_head(&self, entries: impl Iterator<Item = EntryIndex>) -> Option<EntryIndex> {
        let on_chain = entries.filter(|id| self.positions.contains_key(id));
        on_chain.min_by_key(|id| self.positions[id])
    }

    /// Finds the fewest steps from a release up to an entry of the chain, by a breadth-first
    /// search. The release need not be in the channel, and is not among the steps.
    pub fn shortest_route(
        &self,
        bundle: &str,
        version: Option<&Version>,
        goal: EntryIndex,
    ) -> Option<Vec<EntryIndex>> {
        /// A release whose successors are still to be visited. The start has no id.
        struct Visit<'v> {
            id: Option<EntryIndex>,
            bundle: &'v str,
            version: Option<&'v Version>,
            position: Position,
        }

        let chain = self.chain()?;
        let goal_position = self.position(goal)?;
        if self.entry(goal).name == bundle {
            return Some(Vec::new());
        }
        let start_position = self
            .graph
            .find(bundle)
            .and_then(|index| self.position(EntryIndex(index)));
        let mut queue = VecDeque::from([Visit {
            id: None,
            bundle,
            version,
            position: start_position.unwrap_or(Position::OFF_CHAIN),
        }]);
        let mut came_from: HashMap<EntryIndex, Option<EntryIndex>> = HashMap::new();
        let mut passed = Passed::default();
        while let Some(visit) = queue.pop_front() {
            let between = goal_position.0..visit.position.0;
            for (position, _) in
                chain
                    .edges
                    .unseen(between, visit.bundle, visit.version, &mut passed)
            {
                let next = EntryIndex(chain.order[position]);
                if came_from.contains_key(&next) {
                    continue;
                }
                came_from.insert(next, visit.id);
                if next == goal {
                    return Some(trace_back(&came_from, goal));
                }
                let bundle = &self.entry(next).name;
                queue.push_back(Visit {
                    id: Some(next),
                    bundle,
                    version: self.version(bundle),
                    position: Position(position),
                });
            }
        }
        None
    }

    /// Tells whether these entries make a valid channel, in which each one reaches the head if it
    /// does in the source.
    pub fn is_sound(&self, entries: &[Entry]) -> bool {
        let Some(before) = &self.reachability else {
            return false;
        };
        let Some(after) = reachability(entries, self.bundles) else {
            return false;
        };
        let has_lost_way = |entry: &Entry| {
            let version = self.version(&entry.name);
            !after.reaches_head(&entry.name, version) && before.reaches_head(&entry.name, version)
        };
        is_valid_channel(entries) && !entries.iter().any(has_lost_way)
    }
}

fn reachability<'a>(entries: &'a [Entry], bundles: &BundlesByName) -> Option<HeadReachability<'a>> {
    HeadReachability::of(entries, |name| bundles.get(name).map(Arc::as_ref)).ok()
}

fn trace_back(
    came_from: &HashMap<EntryIndex, Option<EntryIndex>>,
    goal: EntryIndex,
) -> Vec<EntryIndex> {
    let backwards = std::iter::successors(Some(goal), |step| came_from[step]);
    let mut route: Vec<EntryIndex> = backwards.collect();
    route.reverse();
    route
}

fn is_valid_channel(entries: &[Entry]) -> bool {
    let channel = Channel {
        name: "trimmed".to_owned(),
        entries: entries.to_vec(),
        ..Channel::default()
    };
    let mut findings = Findings::default();
    check::channel(&channel, &mut findings);
    findings.errors() == 0
}
