//! Cuts one channel down to some of its entries, so that it stays valid and each of them keeps its way to the head.
//!
//! It never allows an upgrade that the source does not. Where entries are not joined, it keeps those between them;
//! where a `skipRange` alone joins two, it writes that edge again by name, since only names decide the head.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use crate::check::{self, Findings};
use crate::model::version::Version;
use crate::model::{Channel, Entry, Graph};
use crate::plan::{Passed, Ways};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Clusters only leave it, so it may be skipped.
    Start,
    /// If OLM may choose it in the source, it may in the result.
    Kept,
}

/// A channel of the source. Entries are named by their index in it.
pub struct Whole<'a> {
    entries: &'a [Entry],
    graph: Graph<'a>,
    versions: &'a HashMap<String, Version>,
    barred: &'a HashSet<String>,
    /// `None` if OLM cannot put the channel in order.
    ways: Option<Ways<'a>>,
    /// Of each entry on the chain, from 0 at the head.
    positions: HashMap<usize, usize>,
}

#[derive(Debug, Default)]
pub struct Trimmed {
    pub entries: Vec<Entry>,
    /// The entries that nobody asked for, each with one whose way it is on.
    pub links: Vec<(String, String)>,
}

impl<'a> Whole<'a> {
    pub fn new(
        entries: &'a [Entry],
        versions: &'a HashMap<String, Version>,
        barred: &'a HashSet<String>,
    ) -> Self {
        let ways = Ways::new(entries, |name| versions.get(name), barred).ok();
        let positions = ways
            .iter()
            .flat_map(|ways| &ways.chain.order)
            .copied()
            .zip(0..)
            .collect();
        Self {
            entries,
            graph: Graph::new(entries),
            versions,
            barred,
            ways,
            positions,
        }
    }

    /// Of these entries, the one on the chain that is nearest the head.
    pub fn top(&self, entries: impl Iterator<Item = usize>) -> Option<usize> {
        entries
            .filter_map(|index| Some((self.positions.get(&index)?, index)))
            .min()
            .map(|(_, index)| index)
    }

    /// The fewest steps from a release, which need not be in the channel, up to an entry of the chain.
    pub fn route(&self, name: &str, version: Option<&Version>, goal: usize) -> Option<Vec<usize>> {
        let (ways, top) = (self.ways.as_ref()?, self.positions[&goal]);
        if self.entries[goal].name == name {
            return Some(Vec::new());
        }
        let own = self
            .graph
            .find(name)
            .and_then(|index| self.positions.get(&index));
        let (mut came_from, mut passed) =
            (HashMap::<usize, Option<usize>>::new(), Passed::default());
        let mut queue = VecDeque::from([(None, name, version, own.copied().unwrap_or(usize::MAX))]);
        while let Some((from, name, version, below)) = queue.pop_front() {
            for (position, _) in ways
                .chain
                .edges
                .unseen(top..below, name, version, &mut passed)
            {
                let next = ways.chain.order[position];
                if came_from.contains_key(&next) {
                    continue;
                }
                came_from.insert(next, from);
                if next == goal {
                    let mut route: Vec<usize> =
                        std::iter::successors(Some(goal), |step| came_from[step]).collect();
                    route.reverse();
                    return Some(route);
                }
                let name = &self.entries[next].name;
                queue.push_back((Some(next), name, self.versions.get(name), position));
            }
        }
        None
    }

    pub fn trim(&self, roles: &BTreeMap<usize, Role>) -> Trimmed {
        let as_written = self.with(roles.keys().copied(), &BTreeMap::new());
        let Some(ways) = self
            .ways
            .as_ref()
            .filter(|_| !self.is_sound(&as_written.entries))
        else {
            return as_written;
        };
        let mut repair = Repair {
            whole: self,
            ways,
            chain: BTreeSet::new(),
            hanging: BTreeSet::new(),
            links: BTreeMap::new(),
        };
        repair.seat(roles);
        repair.bridge();
        let repaired = repair.relink();
        if self.is_sound(&repaired.entries) {
            return repaired;
        }
        // Edges that run backwards can leave a part with no head. The whole channel is as sound as the source.
        let first = roles.keys().next().copied().unwrap_or_default();
        let others = (0..self.entries.len()).filter(|index| !roles.contains_key(index));
        self.with(
            0..self.entries.len(),
            &others.map(|index| (index, first)).collect(),
        )
    }

    fn with(&self, kept: impl Iterator<Item = usize>, links: &BTreeMap<usize, usize>) -> Trimmed {
        let name = |index: &usize| self.entries[*index].name.clone();
        Trimmed {
            entries: kept.map(|index| self.entries[index].clone()).collect(),
            links: links
                .iter()
                .map(|(link, user)| (name(link), name(user)))
                .collect(),
        }
    }

    /// Whether these entries make a valid channel, in which none has lost its way.
    fn is_sound(&self, entries: &[Entry]) -> bool {
        let mut findings = Findings::default();
        let channel = Channel {
            name: "trimmed".to_owned(),
            entries: entries.to_vec(),
            ..Channel::default()
        };
        check::channel(&channel, &mut findings);
        let (Some(before), Ok(after)) = (
            &self.ways,
            Ways::new(entries, |name| self.versions.get(name), self.barred),
        ) else {
            return false;
        };
        let keeps_way = |Entry { name, .. }: &Entry| {
            after.reaches_head(name, self.versions.get(name))
                || !before.reaches_head(name, self.versions.get(name))
        };
        findings.errors() == 0 && entries.iter().all(keeps_way)
    }
}

struct Repair<'a> {
    whole: &'a Whole<'a>,
    ways: &'a Ways<'a>,
    /// The positions, on the source's chain, of the entries that make the new one.
    chain: BTreeSet<usize>,
    /// The entries that are only skipped.
    hanging: BTreeSet<usize>,
    links: BTreeMap<usize, usize>,
}

impl Repair<'_> {
    /// The positions, from `first` on, of an entry's successors that are nearer the head than itself.
    fn ways_up(&self, index: usize, first: usize) -> impl Iterator<Item = usize> {
        let Whole {
            entries,
            versions,
            positions,
            ..
        } = self.whole;
        let (name, own) = (
            &entries[index].name,
            positions.get(&index).copied().unwrap_or(usize::MAX),
        );
        self.ways
            .chain
            .edges
            .within(first..own, name, versions.get(name))
            .map(|(position, _)| position)
    }

    /// The first of an entry's ways up that is on the new chain.
    fn seated_successor(&self, index: usize) -> Option<usize> {
        let mut seat = *self.chain.first()?;
        loop {
            let successor = self.ways_up(index, seat).next()?;
            seat = *self.chain.range(successor..).next()?;
            if seat == successor {
                return Some(seat);
            }
        }
    }

    fn join(&mut self, position: usize, user: usize) {
        let index = self.ways.chain.order[position];
        if self.chain.insert(position) && !self.hanging.remove(&index) && index != user {
            self.links.insert(index, user);
        }
    }

    /// Gives each entry a place on the chain, or a successor there.
    fn seat(&mut self, roles: &BTreeMap<usize, Role>) {
        let (graph, positions) = (&self.whole.graph, &self.whole.positions);
        for (&index, &role) in roles {
            match positions.get(&index) {
                Some(&position) if role == Role::Kept => self.chain.insert(position),
                _ => self.hanging.insert(index),
            };
        }
        let mut pending = Vec::from_iter(self.hanging.iter().copied());
        while let Some(index) = pending.pop() {
            if !self.hanging.contains(&index) || self.seated_successor(index).is_some() {
                continue;
            }
            // The head is raised only if it must be, and then by the least.
            let below_top = self
                .chain
                .first()
                .and_then(|top| self.ways_up(index, top + 1).next());
            let successor = below_top.or_else(|| self.ways_up(index, 0).last());
            match (
                successor.or(positions.get(&index).copied()),
                graph.skipper(&self.whole.entries[index].name),
            ) {
                (Some(position), _) => self.join(position, index),
                (None, Some(skipper)) if positions.contains_key(&skipper) => {
                    self.join(positions[&skipper], index)
                }
                (None, Some(skipper)) if self.hanging.insert(skipper) => {
                    self.links.insert(skipper, index);
                    pending.push(skipper);
                }
                (None, _) => {}
            }
        }
        if let (true, Some(&any)) = (self.chain.is_empty(), self.hanging.first()) {
            self.join(0, any);
        }
    }

    /// Makes each entry of the chain a successor of the one below it.
    fn bridge(&mut self) {
        let order = &self.ways.chain.order;
        for pair in Vec::from_iter(self.chain.iter().copied())
            .windows(2)
            .filter(|pair| pair[1] > pair[0] + 1)
        {
            let (lower, name) = (order[pair[1]], &self.whole.entries[order[pair[1]]].name);
            let route = self
                .whole
                .route(name, self.whole.versions.get(name), order[pair[0]]);
            for step in route.unwrap_or_else(|| order[pair[0]..pair[1]].to_vec()) {
                self.join(self.whole.positions[&step], lower);
            }
        }
    }

    /// Writes the edges that hold the result together by name. A `replaces` that has to go becomes a skip.
    fn relink(&self) -> Trimmed {
        let (entries, order) = (self.whole.entries, &self.ways.chain.order);
        let chain: Vec<usize> = self.chain.iter().map(|&position| order[position]).collect();
        let mut kept: BTreeMap<usize, Entry> = chain
            .iter()
            .chain(&self.hanging)
            .map(|&index| (index, entries[index].clone()))
            .collect();
        for pair in chain
            .windows(2)
            .filter(|pair| entries[pair[0]].replaces.as_ref() != Some(&entries[pair[1]].name))
        {
            kept.entry(pair[0]).and_modify(|upper| {
                let former = upper.replaces.replace(entries[pair[1]].name.clone());
                if let Some(former) = former
                    && !upper.skips.contains(&former)
                {
                    upper.skips.push(former);
                }
            });
        }
        let mut named: HashSet<String> = kept
            .values()
            .flat_map(|entry| entry.skips.clone())
            .collect();
        named.extend(
            chain
                .last()
                .and_then(|&last| entries[last].replaces.clone()),
        );
        for &index in self
            .hanging
            .iter()
            .filter(|&&index| !named.contains(&entries[index].name))
        {
            if let Some(position) = self.seated_successor(index) {
                kept.entry(order[position])
                    .and_modify(|upper| upper.skips.push(entries[index].name.clone()));
            }
        }
        Trimmed {
            entries: kept.into_values().collect(),
            ..self.whole.with(std::iter::empty(), &self.links)
        }
    }
}

#[cfg(test)]
mod tests;
