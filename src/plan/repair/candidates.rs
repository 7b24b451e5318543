//! Proposes entries for a broken channel. None of them has been tried yet.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::releases::Releases;
use crate::model::{Entry, Graph};
use crate::plan::reachability::HeadReachability;

/// Corrects each name that is a misspelling of a bundle's. The entries keep their positions.
pub fn respelt(entries: &[Entry], releases: &Releases<'_>) -> Vec<Entry> {
    let respell_entry = |entry: &Entry| {
        let name = releases.meant_by(&entry.name).unwrap_or(&entry.name);
        // An entry may well replace its own version under the package's former name.
        let respell_target = |target: &String| match releases.meant_by(target) {
            Some(meant) if releases.is_newer(name, meant) => meant.to_owned(),
            _ => target.clone(),
        };
        Entry {
            name: name.to_owned(),
            replaces: entry.replaces.as_ref().map(respell_target),
            skips: entry.skips.iter().map(respell_target).collect(),
            skip_range: entry.skip_range.clone(),
        }
    };
    entries.iter().map(respell_entry).collect()
}

/// Stops skipping the entry at which the head's chain of `replaces` ends.
pub fn without_skip_that_ends_chain(entries: &[Entry]) -> Option<Vec<Entry>> {
    let graph = Graph::new(entries);
    let [head] = graph.heads()[..] else {
        return None;
    };
    let last = *graph.walk(head).entries.last()?;
    let skipped = &entries[graph.replaced_by(last)?].name;
    let mut mended = entries.to_vec();
    for entry in &mut mended {
        entry.skips.retain(|skip| skip != skipped);
    }
    Some(mended)
}

/// Makes each entry that nothing skips replace the one below it, and skips the `named` releases
/// that are then left with no upgrade. Entries that have no bundle are removed.
pub fn linked_by_version(
    entries: &[Entry],
    named: &BTreeSet<&str>,
    releases: &Releases<'_>,
) -> Option<Vec<Entry>> {
    let mut mended = entries.to_vec();
    mended.retain(|entry| releases.bundle(&entry.name).is_some());
    for entry in &mut mended {
        remove_edges_to_newer(entry, releases);
    }

    let rising = unskipped_by_version(&mended, releases);
    for pair in rising.windows(2) {
        mended[pair[1]].replaces = Some(mended[pair[0]].name.clone());
    }

    let replacers: HashMap<&str, &str> = entries
        .iter()
        .filter_map(|entry| Some((entry.replaces.as_deref()?, entry.name.as_str())))
        .collect();
    for name in left_behind(&mended, named, releases)? {
        // With no version to go by, a release is placed just below the entry that replaced it.
        let replacer = replacers.get(name);
        let is_below = |entry: &Entry| match (releases.version(name), replacer) {
            (None, Some(replacer)) => releases.is_newer(replacer, &entry.name),
            _ => !releases.is_newer(&entry.name, name),
        };
        let next_newer = *rising.get(rising.partition_point(|&index| is_below(&mended[index])))?;
        mended[next_newer].skips.push(name.to_owned());
    }
    Some(mended)
}

fn remove_edges_to_newer(entry: &mut Entry, releases: &Releases<'_>) {
    let name = &entry.name;
    let is_wrong = |target: &String| target == name || releases.is_newer(target, name);
    entry.replaces.take_if(|target| is_wrong(target));
    entry.skips.retain(|target| !is_wrong(target));
}

/// Returns the indexes of the entries that nothing skips, from the lowest version up.
fn unskipped_by_version(entries: &[Entry], releases: &Releases<'_>) -> Vec<usize> {
    let skipped: HashSet<&String> = entries.iter().flat_map(|entry| &entry.skips).collect();
    let mut indexes: Vec<usize> = (0..entries.len())
        .filter(|&index| !skipped.contains(&entries[index].name))
        .collect();
    indexes.sort_by_cached_key(|&index| releases.version(&entries[index].name));
    indexes
}

/// Returns the releases that do not get to the head, unless OLM cannot order the entries.
fn left_behind<'n>(
    entries: &[Entry],
    named: &BTreeSet<&'n str>,
    releases: &Releases<'_>,
) -> Option<Vec<&'n str>> {
    let reachability = HeadReachability::of(entries, |name| releases.bundle(name)).ok()?;
    // A version that is read from a name is a guess, so no `skipRange` is trusted to hold it.
    let version_of = |name: &str| releases.bundle(name)?.version.tolerant();
    let is_left_behind = |name: &&str| !reachability.reaches_head(name, version_of(name));
    Some(named.iter().copied().filter(is_left_behind).collect())
}
