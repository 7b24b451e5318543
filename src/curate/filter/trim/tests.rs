//! A property test of trimming, on random valid channels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;

use super::{BundlesByName, EntryIndex, Role, SourceChannel, trim};
use crate::model::version::Version;
use crate::model::{Bundle, Entry, Graph};

const MAX_ENTRIES: usize = 9;

/// The random choices that make one entry.
#[derive(Debug)]
struct EntryChoices {
    is_skipped: bool,
    /// Picks the entry that skips it, among the later ones.
    skipper: Index,
    skip_range_start: Option<usize>,
}

fn name(number: usize) -> String {
    format!("v{number}")
}

fn version(number: usize) -> Version {
    Version::new(number as u64, 0, 0)
}

fn bundles() -> BundlesByName {
    let mut bundles = BundlesByName::new();
    for number in 0..MAX_ENTRIES {
        let bundle = Bundle {
            name: name(number),
            version: version(number).to_string().into(),
            ..Bundle::default()
        };
        bundles.insert(name(number), Arc::new(bundle));
    }
    bundles
}

prop_compose! {
    fn entry_choices()(
        is_skipped in prop::bool::weighted(0.3),
        skipper in any::<Index>(),
        skip_range_start in prop::option::of(0..MAX_ENTRIES),
    ) -> EntryChoices {
        EntryChoices { is_skipped, skipper, skip_range_start }
    }
}

/// Makes a valid channel whose edges all lead upwards. Each entry is on the chain, or is skipped by
/// a later one.
fn channel(choices: Vec<EntryChoices>) -> Vec<Entry> {
    let mut entries = vec![Entry::default(); choices.len()];
    let mut chain_top = "gone".to_owned();
    for (number, choice) in choices.iter().enumerate() {
        let entry = &mut entries[number];
        entry.name = name(number);
        entry.replaces = Some(chain_top.clone());
        if let Some(start) = choice.skip_range_start {
            entry.skip_range = Some(format!(">={start}.0.0 <{number}.0.0"));
        }
        let later = &mut entries[number + 1..];
        if choice.is_skipped && !later.is_empty() {
            choice.skipper.get_mut(later).skips.push(name(number));
        } else {
            chain_top = name(number);
        }
    }
    entries
}

fn channels() -> impl Strategy<Value = Vec<Entry>> {
    prop::collection::vec(entry_choices(), 1..=MAX_ENTRIES).prop_map(channel)
}

fn roles() -> impl Strategy<Value = BTreeMap<usize, Role>> {
    let role = prop_oneof![3 => Just(Role::Target), 1 => Just(Role::Start)];
    prop::collection::btree_map(0..MAX_ENTRIES, role, 1..5)
}

/// Returns every pair of a release and an entry that may follow it, skipped or not.
fn upgrades(entries: &[Entry]) -> BTreeSet<(String, String)> {
    let mut upgrades = BTreeSet::new();
    for entry in entries {
        for older in entry.predecessors() {
            upgrades.insert((older.to_owned(), entry.name.clone()));
        }
        if let Some(range) = entry.valid_skip_range() {
            for number in (0..MAX_ENTRIES).filter(|&number| range.contains(&version(number))) {
                upgrades.insert((name(number), entry.name.clone()));
            }
        }
    }
    upgrades
}

fn check_trim(entries: &[Entry], roles: &BTreeMap<EntryIndex, Role>) -> Result<(), TestCaseError> {
    let bundles = bundles();
    let source = SourceChannel::new(entries, &bundles);
    prop_assert!(source.is_sound(entries));
    let trimmed = trim(&source, roles);
    let kept = trimmed.entries;
    prop_assert!(source.is_sound(&kept), "{kept:?}");

    // Each kept entry was asked for or is reported as a connector, and none is both.
    let kept_names: BTreeSet<String> = kept.iter().map(|entry| entry.name.clone()).collect();
    let mut accounted_for: Vec<String> = roles.keys().map(|id| name(id.0)).collect();
    accounted_for.extend(
        trimmed
            .connectors
            .into_iter()
            .map(|connector| connector.bundle),
    );
    accounted_for.sort();
    prop_assert_eq!(Vec::from_iter(kept_names.clone()), accounted_for);

    let mut source_upgrades = upgrades(entries);
    source_upgrades.retain(|(_, to)| kept_names.contains(to));
    prop_assert_eq!(&upgrades(&kept), &source_upgrades);

    let must_stay_on_chain =
        |id: EntryIndex| roles[&id] == Role::Target && source.position(id).is_some();
    let graph = Graph::new(&kept);
    for &id in roles.keys().filter(|&&id| must_stay_on_chain(id)) {
        prop_assert_eq!(graph.skipper(&name(id.0)), None);
    }

    if let [older, newer] = Vec::from_iter(roles.keys().copied())[..]
        && source_upgrades.contains(&(name(older.0), name(newer.0)))
        && must_stay_on_chain(newer)
    {
        prop_assert_eq!(
            kept.len(),
            2,
            "two entries that an edge joins need no third"
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..crate::testing::seeded() })]

    #[test]
    fn any_part_of_a_channel_becomes_a_sound_one_with_the_same_upgrades(
        entries in channels(),
        roles in roles(),
    ) {
        let roles = roles
            .into_iter()
            .map(|(number, role)| (EntryIndex(number % entries.len()), role))
            .collect();
        check_trim(&entries, &roles)?;
    }
}
