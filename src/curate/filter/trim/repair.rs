//! Joins entries that are no sound channel as they are written. It takes three steps:
//!
//! 1. `assign_positions` puts each entry on a new chain, or finds it a successor there.
//! 2. `connect_chain` adds the entries that the new chain needs between its own.
//! 3. `rewrite_edges` writes the edges that hold the result together by name.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::source::{EntryIndex, Position, SourceChannel};
use crate::model::Entry;
use crate::plan::Chain;

/// Why an entry is kept. A later variant asks for more than an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Clusters only upgrade from the entry, so it may be skipped.
    Start,
    /// If OLM may choose the entry in the source, it may in the result.
    Target,
}

pub struct Repaired {
    pub entries: Vec<Entry>,
    /// The entries that had no role, each with one whose way to the head it is on.
    pub connectors: BTreeMap<EntryIndex, EntryIndex>,
}

pub fn repair(
    source: &SourceChannel<'_>,
    source_chain: &Chain,
    roles: &BTreeMap<EntryIndex, Role>,
) -> Repaired {
    let mut builder = ChainBuilder {
        source,
        source_chain,
        chain: BTreeSet::new(),
        skipped_only: BTreeSet::new(),
        connectors: BTreeMap::new(),
    };
    builder.assign_positions(roles);
    builder.connect_chain();
    Repaired {
        entries: builder.rewrite_edges(),
        connectors: builder.connectors,
    }
}

struct ChainBuilder<'a> {
    source: &'a SourceChannel<'a>,
    source_chain: &'a Chain,
    /// The positions, on the source's chain, of the entries that make the new one.
    chain: BTreeSet<Position>,
    /// The entries that are kept off the new chain, where only a `skips` names them.
    skipped_only: BTreeSet<EntryIndex>,
    connectors: BTreeMap<EntryIndex, EntryIndex>,
}

impl ChainBuilder<'_> {
    fn assign_positions(&mut self, roles: &BTreeMap<EntryIndex, Role>) {
        for (&id, &role) in roles {
            if role == Role::Target
                && let Some(position) = self.source.position(id)
            {
                self.chain.insert(position);
            } else {
                self.skipped_only.insert(id);
            }
        }

        let mut pending: Vec<EntryIndex> = self.skipped_only.iter().copied().collect();
        while let Some(id) = pending.pop() {
            if !self.skipped_only.contains(&id) || self.successor_on_chain(id).is_some() {
                continue;
            }
            if let Some(position) = self.position_to_add_for(id) {
                self.add_to_chain(position, id);
            } else if let Some(skipper) = self.source.skipper(id)
                && self.skipped_only.insert(skipper)
            {
                // Only an entry that is off the chain itself skips it, so that one needs a way too.
                self.connectors.insert(skipper, id);
                pending.push(skipper);
            }
        }

        if self.chain.is_empty()
            && let Some(&id) = self.skipped_only.first()
        {
            self.add_to_chain(Position::HEAD, id);
        }
    }

    /// Chooses what the chain must gain to hold an entry: a successor, or else the entry itself, or
    /// else the entry that skips it. The new head is raised only if it must be, and by the least.
    fn position_to_add_for(&self, id: EntryIndex) -> Option<Position> {
        if let Some(head) = self.chain.first()
            && let Some(below_head) = self.successors(id, head.next_below()).next()
        {
            return Some(below_head);
        }
        let lowest_successor = self.successors(id, Position::HEAD).last();
        lowest_successor
            .or_else(|| self.source.position(id))
            .or_else(|| self.source.position(self.source.skipper(id)?))
    }

    /// Makes each entry of the chain a successor of the one below it.
    fn connect_chain(&mut self) {
        let positions: Vec<Position> = self.chain.iter().copied().collect();
        for &[upper, lower] in positions.array_windows() {
            if lower == upper.next_below() {
                continue;
            }
            let lower_id = self.entry_at(lower);
            let name = &self.source.entry(lower_id).name;
            let version = self.source.version(name);
            let route = self
                .source
                .shortest_route(name, version, self.entry_at(upper));
            let steps: Vec<Position> = match route {
                Some(route) => route
                    .iter()
                    .filter_map(|&id| self.source.position(id))
                    .collect(),
                None => (upper.0..lower.0).map(Position).collect(),
            };
            for step in steps {
                self.add_to_chain(step, lower_id);
            }
        }
    }

    /// Returns the kept entries in the source's order, with `replaces` along the new chain and a
    /// `skips` for each entry that is off it.
    fn rewrite_edges(&self) -> Vec<Entry> {
        let chain: Vec<EntryIndex> = self
            .chain
            .iter()
            .map(|&position| self.entry_at(position))
            .collect();
        let mut kept: BTreeMap<EntryIndex, Entry> = BTreeMap::new();
        for &id in chain.iter().chain(&self.skipped_only) {
            kept.insert(id, self.source.entry(id).clone());
        }
        for &[upper, lower] in chain.array_windows() {
            let lower_name = &self.source.entry(lower).name;
            kept.entry(upper)
                .and_modify(|entry| set_replaces(entry, lower_name));
        }

        let mut superseded: HashSet<String> = kept
            .values()
            .flat_map(|entry| entry.skips.clone())
            .collect();
        if let Some(&tail) = chain.last()
            && let Some(replaced) = &self.source.entry(tail).replaces
        {
            superseded.insert(replaced.clone());
        }
        for &id in &self.skipped_only {
            let name = &self.source.entry(id).name;
            if !superseded.contains(name)
                && let Some(successor) = self.successor_on_chain(id)
            {
                kept.entry(self.entry_at(successor))
                    .and_modify(|entry| entry.skips.push(name.clone()));
            }
        }
        kept.into_values().collect()
    }

    fn add_to_chain(&mut self, position: Position, needed_by: EntryIndex) {
        if !self.chain.insert(position) {
            return;
        }
        let id = self.entry_at(position);
        let was_kept = self.skipped_only.remove(&id);
        if !was_kept && id != needed_by {
            self.connectors.insert(id, needed_by);
        }
    }

    /// Returns an entry's successors in the source, from position `first` down to just above the
    /// entry itself.
    fn successors(&self, id: EntryIndex, first: Position) -> impl Iterator<Item = Position> {
        let name = &self.source.entry(id).name;
        let own = self.source.position(id).unwrap_or(Position::OFF_CHAIN);
        let edges = &self.source_chain.edges;
        edges
            .within(first.0..own.0, name, self.source.version(name))
            .map(|(position, _)| Position(position))
    }

    /// Returns the first of an entry's successors that is on the new chain. Both lists are sorted
    /// and can be long, so each in turn leaps to the other's next item.
    fn successor_on_chain(&self, id: EntryIndex) -> Option<Position> {
        let mut on_chain = *self.chain.first()?;
        loop {
            let successor = self.successors(id, on_chain).next()?;
            on_chain = *self.chain.range(successor..).next()?;
            if on_chain == successor {
                return Some(successor);
            }
        }
    }

    fn entry_at(&self, position: Position) -> EntryIndex {
        EntryIndex(self.source_chain.order[position.0])
    }
}

/// Makes an entry replace `older`. A `replaces` that has to go becomes a skip.
fn set_replaces(entry: &mut Entry, older: &str) {
    let former = entry.replaces.replace(older.to_owned());
    if let Some(former) = former
        && former != older
        && !entry.skips.contains(&former)
    {
        entry.skips.push(former);
    }
}
