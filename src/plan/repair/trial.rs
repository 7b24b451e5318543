//! Tries mended entries by OLM's rules, before they are suggested.

use std::collections::BTreeSet;

use super::releases::Releases;
use crate::check::{self, Findings};
use crate::model::{Channel, Entry};
use crate::plan::reachability::HeadReachability;

/// Returns the releases that the channel's clusters may run: its entries, and what they upgrade
/// from. An edge to a higher version is a mistake, and says nothing of that.
pub fn named_releases<'e>(entries: &'e [Entry], releases: &Releases<'_>) -> BTreeSet<&'e str> {
    let mut names = BTreeSet::new();
    for entry in entries {
        names.insert(entry.name.as_str());
        let targets = entry.predecessors();
        names.extend(targets.filter(|target| !releases.is_newer(target, &entry.name)));
    }
    names
}

/// Tells whether the entries make a valid channel in which OLM takes each of the named releases to
/// the head, and never to a lower version.
pub fn is_safe(entries: &[Entry], named: &BTreeSet<&str>, releases: &Releases<'_>) -> bool {
    if !is_valid(entries, releases) {
        return false;
    }
    let Ok(reachability) = HeadReachability::of(entries, |name| releases.bundle(name)) else {
        return false;
    };
    let has_edge_to_newer = entries.iter().any(|entry| {
        let mut targets = entry.predecessors();
        targets.any(|target| releases.is_newer(target, &entry.name))
    });
    let upgrades_to_head = |name: &&str| {
        let version = releases.version(name);
        let next = reachability.chain.successors(name, version.as_ref()).next();
        let is_downgraded =
            next.is_some_and(|(next, _)| releases.is_newer(name, &entries[next].name));
        !is_downgraded && reachability.reaches_head(name, version.as_ref())
    };
    !has_edge_to_newer && named.iter().all(upgrades_to_head)
}

fn is_valid(entries: &[Entry], releases: &Releases<'_>) -> bool {
    let channel = Channel {
        name: "mended".to_owned(),
        entries: entries.to_vec(),
        ..Channel::default()
    };
    let mut findings = Findings::default();
    check::channel(&channel, &mut findings);
    let has_bundle = |entry: &Entry| releases.bundle(&entry.name).is_some();
    findings.errors() == 0 && entries.iter().all(has_bundle)
}
