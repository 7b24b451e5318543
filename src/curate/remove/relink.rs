//! Hands the upgrade edges of an entry that leaves a channel to the entries that stay.

use crate::curate::order::BundleIndex;
use crate::model::{Entry, Graph, Range};
use crate::plan::{Chain, HeadReachability};

/// Returns a channel's entries less one. Every release that upgraded through that one still gets
/// to the head, and so does the release itself, unless it was the head.
pub(super) fn without(old: &[Entry], name: &str, bundles: &BundleIndex<'_>) -> Vec<Entry> {
    let mut entries = old.to_vec();
    entries.retain(|entry| entry.name != name);
    let Some(removed) = old.iter().find(|entry| entry.name == name) else {
        return entries;
    };
    let was_on_chain = Chain::new(old).is_ok_and(|chain| {
        let mut on_chain = chain.order.iter().map(|&index| &old[index]);
        on_chain.any(|entry| entry.name == name)
    });

    let mut successors = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        if entry.predecessors().any(|older| older == name) {
            successors.push(index);
        }
        if entry.replaces.as_deref() == Some(name) {
            entry.replaces.clone_from(&removed.replaces);
            for skip in removed.skips.iter().chain([&removed.name]) {
                add_skip(entry, skip);
            }
        }
    }
    let heir = if successors.is_empty() {
        choose_head(&mut entries, removed, bundles)
    } else {
        nearest_to_head(&entries, &successors, bundles)
    };
    let Some(heir) = heir else {
        return entries;
    };
    // OLM never upgrades to a skipped entry, so the range of such a one has served nobody.
    if was_on_chain && !successors.is_empty() {
        inherit_skip_range(&mut entries, heir, removed, bundles);
    }
    skip_orphans(&mut entries, heir, removed);
    skip_stranded(&mut entries, heir, old, bundles);
    entries
}

/// Returns the successor that OLM would upgrade to or, if all are skipped, the head.
fn nearest_to_head(
    entries: &[Entry],
    successors: &[usize],
    bundles: &BundleIndex<'_>,
) -> Option<usize> {
    let graph = Graph::new(entries);
    let head = newest(entries, graph.heads(), bundles)?;
    let on_chain = graph.walk(head).entries;
    let nearest = on_chain.iter().find(|index| successors.contains(index));
    Some(nearest.copied().unwrap_or(head))
}

/// Makes the newest entry that the old head superseded the head. The entry that the old head
/// replaced goes at the end of the new head's chain, since all that lies below it hangs from it.
fn choose_head(entries: &mut [Entry], removed: &Entry, bundles: &BundleIndex<'_>) -> Option<usize> {
    let graph = Graph::new(entries);
    let heads = graph.heads();
    let head = newest(entries, heads.clone(), bundles)?;
    let replaced = removed
        .replaces
        .as_deref()
        .and_then(|name| graph.find(name));
    let last = *graph.walk(head).entries.last()?;
    if let Some(replaced) = replaced
        && replaced != head
        && heads.contains(&replaced)
    {
        let name = entries[replaced].name.clone();
        if bundles.compare(&name, &entries[last].name).is_lt() {
            if let Some(former) = entries[last].replaces.replace(name) {
                add_skip(&mut entries[last], &former);
            }
        } else {
            // The head's own chain passes below that entry, and is left for `skip_orphans`.
            entries[head].replaces = Some(name);
        }
    }
    Some(head)
}

fn newest(entries: &[Entry], indexes: Vec<usize>, bundles: &BundleIndex<'_>) -> Option<usize> {
    let by_version = |&a: &usize, &b: &usize| bundles.compare(&entries[a].name, &entries[b].name);
    indexes.into_iter().max_by(by_version)
}

/// Widens the heir's `skipRange` by that of the removed entry, which may be the only way forward
/// for releases that have left the catalog.
fn inherit_skip_range(
    entries: &mut [Entry],
    heir: usize,
    removed: &Entry,
    bundles: &BundleIndex<'_>,
) {
    let (Some(written), Some(range)) = (&removed.skip_range, removed.valid_skip_range()) else {
        return;
    };
    let heir = &mut entries[heir];
    let Some(version) = bundles.version(&heir.name) else {
        return;
    };
    let mut written = written.clone();
    // A wider range would offer the heir to itself, or downgrade newer releases to it.
    if range.contains(version) || range.extends_above(version) {
        let capped = |alternative: &str| format!("{} <{version}", alternative.trim());
        written = Vec::from_iter(written.split("||").map(capped)).join(" || ");
    }
    let Ok(range) = Range::parse(&written) else {
        return;
    };
    heir.skip_range = match (&heir.skip_range, heir.valid_skip_range()) {
        (Some(_), Some(own)) if covers(&own, &range) => return,
        (Some(own), Some(_)) => Some(format!("{written} || {own}")),
        (None, _) | (_, None) => Some(written),
    };
}

fn covers(outer: &Range, inner: &Range) -> bool {
    let outer = outer.spans();
    inner.spans().iter().all(|(low, high)| {
        let mut spans = outer.iter();
        spans.any(|(outer_low, outer_high)| outer_low <= low && high <= outer_high)
    })
}

/// Has the heir skip the entries that only the removed one held in the channel's graph.
fn skip_orphans(entries: &mut [Entry], heir: usize, removed: &Entry) {
    let graph = Graph::new(entries);
    let above_heir = |&head: &usize| graph.walk(head).entries.contains(&heir);
    let Some(head) = graph.heads().into_iter().find(above_heir) else {
        return;
    };
    let on_chain = graph.walk(head).entries;
    let is_orphan = |&index: &usize| {
        !on_chain.contains(&index) && graph.skipper(&entries[index].name).is_none()
    };
    let below_removed = entries_below(entries, removed);
    let orphans = below_removed.into_iter().filter(is_orphan);
    let names: Vec<String> = orphans.map(|index| entries[index].name.clone()).collect();
    for name in names {
        add_skip(&mut entries[heir], &name);
    }
}

/// Returns the entries that an entry supersedes, directly or through others.
fn entries_below(entries: &[Entry], top: &Entry) -> Vec<usize> {
    let graph = Graph::new(entries);
    let mut is_below = vec![false; entries.len()];
    let mut pending = vec![top];
    while let Some(entry) = pending.pop() {
        for index in entry.predecessors().filter_map(|name| graph.find(name)) {
            if !std::mem::replace(&mut is_below[index], true) {
                pending.push(&entries[index]);
            }
        }
    }
    (0..entries.len())
        .filter(|&index| is_below[index])
        .collect()
}

/// Has the heir skip the older entries off the chain that got to the head before, and now do not.
fn skip_stranded(entries: &mut [Entry], heir: usize, old: &[Entry], bundles: &BundleIndex<'_>) {
    let bundle_of = |name: &str| bundles.bundle(name);
    let before = HeadReachability::of(old, bundle_of);
    let (Ok(before), Ok(after)) = (before, HeadReachability::of(entries, bundle_of)) else {
        return;
    };
    let mut stranded = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let version = bundles.version(&entry.name);
        if before.reaches_head(&entry.name, version)
            && !after.reaches_head(&entry.name, version)
            && !after.chain.order.contains(&index)
            && bundles.compare(&entry.name, &entries[heir].name).is_lt()
        {
            stranded.push(entry.name.clone());
        }
    }
    for name in stranded {
        add_skip(&mut entries[heir], &name);
    }
}

fn add_skip(entry: &mut Entry, name: &str) {
    if entry.name != name && !entry.skips.iter().any(|skip| skip == name) {
        entry.skips.push(name.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::check::{self, Findings};
    use crate::model::version::Version;
    use crate::model::{Bundle, Channel};

    /// Releases 1 and 2 have left the catalog, and clusters may still run them.
    const FIRST_LISTED: u64 = 3;
    const LAST: u64 = 8;

    fn name(major: u64) -> String {
        format!("v{major}")
    }

    /// Generates an entry with any edges from older releases. Most replace the one before.
    fn entry(major: u64) -> impl Strategy<Value = Entry> {
        let replaces = prop_oneof![3 => Just(major - 1), 1 => 1..major];
        let replaces = prop::option::weighted(0.85, replaces);
        let range_start = prop::option::weighted(0.3, 1..major);
        (replaces, vec(1..major, 0..3), range_start).prop_map(move |(replaces, skips, start)| {
            Entry {
                name: name(major),
                replaces: replaces.map(name),
                skips: skips.into_iter().map(name).collect(),
                skip_range: start.map(|start| format!(">={start}.0.0 <{major}.0.0")),
            }
        })
    }

    fn is_valid(entries: &[Entry]) -> bool {
        let channel = Channel {
            name: "stable".to_owned(),
            package: "a".to_owned(),
            entries: entries.to_vec(),
            ..Channel::default()
        };
        let mut findings = Findings::default();
        check::channel(&channel, &mut findings);
        findings.errors() == 0
    }

    fn bundle(major: u64) -> Bundle {
        Bundle {
            name: name(major),
            version: format!("{major}.0.0").into(),
            ..Bundle::default()
        }
    }

    fn check_removal(old: &[Entry], removed: u64) -> Result<(), TestCaseError> {
        let bundles: Vec<Bundle> = (FIRST_LISTED..=LAST).map(bundle).collect();
        let bundles = BundleIndex::new(&bundles);
        let new = without(old, &name(removed), &bundles);
        prop_assert!(is_valid(&new), "without {removed}: {new:?}");

        let before = HeadReachability::of(old, |name| bundles.bundle(name)).unwrap();
        let after = HeadReachability::of(&new, |name| bundles.bundle(name)).unwrap();
        for major in 1..=LAST {
            let name = name(major);
            let version = Version::new(major, 0, 0);
            // The head takes with it the way forward of the releases that the channel does not list.
            let may_be_stranded = removed == LAST && !(FIRST_LISTED..LAST).contains(&major);
            if before.reaches_head(&name, Some(&version)) && !may_be_stranded {
                let reaches_head = after.reaches_head(&name, Some(&version));
                prop_assert!(reaches_head, "{name} without {removed}: {new:?}");
            }
            if let Some((next, _)) = after.chain.successors(&name, Some(&version)).next() {
                prop_assert!(new[next].name > name, "{name} without {removed}: {new:?}");
            }
        }
        Ok(())
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_channel_stays_valid_and_nobody_is_stranded_or_downgraded(
            old in Vec::from_iter((FIRST_LISTED..=LAST).map(entry))
                .prop_filter("the channel is valid", |entries| is_valid(entries)),
        ) {
            for removed in FIRST_LISTED..=LAST {
                check_removal(&old, removed)?;
            }
        }
    }
}
