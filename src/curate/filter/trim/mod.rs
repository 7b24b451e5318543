//! Cuts one channel down to some of its entries, so that it stays valid and each of them keeps its
//! way to the head.
//!
//! It never allows an upgrade that the source does not. Where entries are not joined, it keeps
//! those between them. Where a `skipRange` alone joins two, it writes that edge again by name,
//! since only names decide the head.

mod repair;
mod source;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use repair::Role;
pub use source::{BundlesByName, EntryIndex, SourceChannel};

use crate::model::Entry;

/// What is kept of a channel.
#[derive(Debug)]
pub struct TrimmedChannel {
    /// These are in the order of the source.
    pub entries: Vec<Entry>,
    pub connectors: Vec<Connector>,
}

/// An entry that nobody asked for, but that is on another's way to the head.
#[derive(Debug)]
pub struct Connector {
    pub bundle: String,
    pub needed_by: String,
}

/// Keeps the entries that have a role, and the fewest others that make them a sound channel.
pub fn trim(source: &SourceChannel<'_>, roles: &BTreeMap<EntryIndex, Role>) -> TrimmedChannel {
    let as_written: Vec<Entry> = roles.keys().map(|&id| source.entry(id).clone()).collect();
    // A channel that OLM cannot put in order gives nothing to repair by.
    let Some(chain) = source.chain().filter(|_| !source.is_sound(&as_written)) else {
        return TrimmedChannel {
            entries: as_written,
            connectors: Vec::new(),
        };
    };

    let repaired = repair::repair(source, chain, roles);
    if source.is_sound(&repaired.entries) {
        let connectors = repaired.connectors.into_iter();
        return TrimmedChannel {
            entries: repaired.entries,
            connectors: connectors
                .map(|(id, needed_by)| connector(source, id, needed_by))
                .collect(),
        };
    }

    // Edges that run backwards can leave a part with no head. The whole channel is as sound as the
    // source.
    let needed_by = roles.keys().next().copied().unwrap_or(EntryIndex(0));
    let others = source.ids().filter(|id| !roles.contains_key(id));
    TrimmedChannel {
        entries: source.ids().map(|id| source.entry(id).clone()).collect(),
        connectors: others.map(|id| connector(source, id, needed_by)).collect(),
    }
}

fn connector(source: &SourceChannel<'_>, id: EntryIndex, needed_by: EntryIndex) -> Connector {
    Connector {
        bundle: source.entry(id).name.clone(),
        needed_by: source.entry(needed_by).name.clone(),
    }
}
