//! Channels for bundles that come without any: from the edges that their CSVs declare, or from
//! their versions.

use std::collections::HashSet;

use super::Entry;
use super::version::Version;

/// Where the upgrade edges of a set of bundles come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Each CSV declares its own, in `replaces` and `skips`.
    #[default]
    Replaces,
    /// Each version replaces the one below it.
    Semver,
    /// The highest of each minor version skips the rest of it, and replaces the highest of the
    /// minor before.
    SemverSkippatch,
}

/// Why a chain of `replaces` ends where it does.
#[derive(Debug, PartialEq, Eq)]
pub enum End {
    /// The last entry replaces nothing.
    Whole,
    /// The entry with this name replaces a bundle that does not exist.
    Dangling(String),
    /// The entry with this name replaces one that comes after it.
    Cycle(String),
}

/// Builds the channel that a legacy catalog makes of a head: its chain of `replaces`, which goes on
/// below a skipped bundle, and the skipped bundles that exist, without their own edges.
pub fn walk<'a>(head: &'a Entry, find: impl Fn(&str) -> Option<&'a Entry>) -> (Vec<Entry>, End) {
    let mut seen = HashSet::from([head.name.as_str()]);
    let mut chain = vec![head];
    let end = loop {
        let last = chain[chain.len() - 1];
        let Some(replaces) = &last.replaces else {
            break End::Whole;
        };
        match find(replaces) {
            None => break End::Dangling(last.name.clone()),
            Some(next) if seen.insert(&next.name) => chain.push(next),
            Some(_) => break End::Cycle(last.name.clone()),
        }
    };
    let mut entries: Vec<Entry> = Vec::new();
    for name in chain.iter().flat_map(|entry| &entry.skips) {
        if let Some(skipped) = find(name)
            && seen.insert(&skipped.name)
        {
            entries.push(skipped.without_edges());
        }
    }
    entries.extend(chain.into_iter().cloned());
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    (entries, end)
}

/// Links bundles that are in rising order, each replacing the one below.
pub fn by_version(rising: &[(&Version, &Entry)]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (_, entry) in rising {
        entries.push(Entry {
            replaces: entries.last().map(|below| below.name.clone()),
            ..entry.without_edges()
        });
    }
    entries
}

/// Links bundles that are in rising order. The highest of each minor version replaces the highest
/// of the one before, and skips the rest of its own and, if `skips_all_lower`, of those before.
pub fn by_minor_version(rising: &[(&Version, &Entry)], skips_all_lower: bool) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for minor in rising.chunk_by(|(a, _), (b, _)| (a.major, a.minor) == (b.major, b.minor)) {
        let replaces = entries.last().map(|entry| entry.name.clone());
        let first_skipped = if skips_all_lower { 0 } else { entries.len() };
        entries.extend(minor.iter().map(|(_, entry)| entry.without_edges()));
        let Some((highest, lower)) = entries.split_last_mut() else {
            continue;
        };
        let skipped = lower[first_skipped..]
            .iter()
            .filter(|entry| Some(&entry.name) != replaces.as_ref());
        highest.skips = skipped.map(|entry| entry.name.clone()).collect();
        highest.skips.sort();
        highest.replaces = replaces;
    }
    entries
}
