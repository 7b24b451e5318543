//! A channel and its upgrade graph.

use std::collections::{HashMap, HashSet, VecDeque};

use super::origin::Origin;
use super::range::Range;

/// An `olm.channel` document.
#[derive(Clone, Debug, Default)]
pub struct Channel {
    pub origin: Origin,
    pub package: String,
    pub name: String,
    pub entries: Vec<Entry>,
    /// The legacy formats name a channel's head, where a file-based catalog leaves it to the edges.
    pub declared_head: Option<String>,
}

impl Channel {
    /// Returns the first entry of this name.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// Returns the index of the entry that is served as the head: the declared one, or else the
    /// only one that nothing supersedes.
    pub fn head(&self) -> Option<usize> {
        match &self.declared_head {
            Some(name) => self.entries.iter().position(|entry| entry.name == *name),
            None => match Graph::new(&self.entries).heads()[..] {
                [only] => Some(only),
                _ => None,
            },
        }
    }
}

/// A bundle's place in a channel: its name, and the bundles that upgrade to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Entry {
    pub name: String,
    pub replaces: Option<String>,
    pub skips: Vec<String>,
    /// The range as written, which need not be a valid range.
    pub skip_range: Option<String>,
}

impl Entry {
    /// Returns a copy with no `replaces` and no `skips`. The `skipRange` stays.
    pub fn without_edges(&self) -> Self {
        Self {
            name: self.name.clone(),
            skip_range: self.skip_range.clone(),
            ..Self::default()
        }
    }

    /// Returns the bundles that it names in `replaces` or `skips`.
    pub fn predecessors(&self) -> impl Iterator<Item = &str> {
        self.replaces
            .iter()
            .chain(&self.skips)
            .map(String::as_str)
            .filter(|name| !name.is_empty())
    }

    /// Returns the `skipRange` if there is a valid one. OLM ignores an invalid one.
    pub fn valid_skip_range(&self) -> Option<Range> {
        Range::parse(self.skip_range.as_deref()?).ok()
    }
}

/// The edges that `replaces` and `skips` draw between a channel's entries, which it names by index.
///
/// `skipRange` plays no part, as in OLM. Of entries with one name, the first stands for all.
pub struct Graph<'a> {
    entries: &'a [Entry],
    by_name: HashMap<&'a str, usize>,
    skipped_by: HashMap<&'a str, usize>,
}

/// The entries met by following `replaces` from a head, up to one that is absent or skipped.
pub struct Walk {
    /// Their indexes, the head first.
    pub entries: Vec<usize>,
    /// The position in `entries` that the last one leads back to, if the chain is a cycle.
    pub loops_to: Option<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let mut by_name = HashMap::with_capacity(entries.len());
        let mut skipped_by = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            by_name.entry(entry.name.as_str()).or_insert(index);
            for skip in &entry.skips {
                skipped_by.entry(skip.as_str()).or_insert(index);
            }
        }
        by_name.remove("");
        Self {
            entries,
            by_name,
            skipped_by,
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Returns the entry that this one replaces, if that is in the channel.
    pub fn replaced_by(&self, index: usize) -> Option<usize> {
        self.find(self.entries[index].replaces.as_deref()?)
    }

    /// Returns the first entry that skips `name`.
    pub fn skipper(&self, name: &str) -> Option<usize> {
        self.skipped_by.get(name).copied()
    }

    /// Returns the entries that have a name and are the first to have it.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        (0..self.entries.len()).filter(|&index| self.find(&self.entries[index].name) == Some(index))
    }

    /// Returns the entries that nothing replaces or skips. A valid channel has one.
    pub fn heads(&self) -> Vec<usize> {
        let superseded: HashSet<&str> = self.entries.iter().flat_map(Entry::predecessors).collect();
        self.members()
            .filter(|&index| !superseded.contains(self.entries[index].name.as_str()))
            .collect()
    }

    /// Follows `replaces` from a head.
    pub fn walk(&self, head: usize) -> Walk {
        let mut entries = Vec::new();
        let mut positions = HashMap::new();
        let mut next = Some(head);
        while let Some(index) = next {
            if let Some(&position) = positions.get(&index) {
                return Walk {
                    entries,
                    loops_to: Some(position),
                };
            }
            positions.insert(index, entries.len());
            entries.push(index);
            next = self
                .replaced_by(index)
                .filter(|&older| self.skipper(&self.entries[older].name).is_none());
        }
        Walk {
            entries,
            loops_to: None,
        }
    }

    /// Returns every entry, nearest the head first: the chain of `replaces`, then what those skip,
    /// then whatever is left.
    pub fn nearest_first(&self, head: Option<usize>) -> Vec<usize> {
        let mut order = head.map_or_else(Vec::new, |head| self.walk(head).entries);
        let mut placed: HashSet<usize> = order.iter().copied().collect();
        let mut queue: VecDeque<usize> = order.iter().copied().collect();
        while let Some(index) = queue.pop_front() {
            for next in self.entries[index]
                .predecessors()
                .filter_map(|name| self.find(name))
            {
                if placed.insert(next) {
                    order.push(next);
                    queue.push_back(next);
                }
            }
        }
        order.extend((0..self.entries.len()).filter(|index| !placed.contains(index)));
        order
    }
}
