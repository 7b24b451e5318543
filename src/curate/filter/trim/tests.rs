use proptest::prelude::*;

use super::*;

const MOST: usize = 9;

fn name(number: usize) -> String {
    format!("v{number}")
}

fn versions() -> HashMap<String, Version> {
    (0..MOST)
        .map(|number| (name(number), Version::new(number as u64, 0, 0)))
        .collect()
}

/// A valid channel whose edges all lead upwards. Each entry is on the chain, or is skipped by a later one.
fn channels() -> impl Strategy<Value = Vec<Entry>> {
    let entry = (
        prop::bool::weighted(0.3),
        any::<prop::sample::Index>(),
        prop::option::of(0..MOST),
    );
    prop::collection::vec(entry, 1..=MOST).prop_map(|shapes| {
        let mut entries: Vec<Entry> = (0..shapes.len())
            .map(|n| Entry {
                name: name(n),
                ..Entry::default()
            })
            .collect();
        let mut below = "gone".to_owned();
        for (number, (is_skipped, skipper, floor)) in shapes.iter().enumerate() {
            entries[number].replaces = Some(below.clone());
            entries[number].skip_range = floor.map(|floor| format!(">={floor}.0.0 <{number}.0.0"));
            match shapes.len() - number - 1 {
                later @ 1.. if *is_skipped => entries[number + 1 + skipper.index(later)]
                    .skips
                    .push(name(number)),
                _ => below = name(number),
            }
        }
        entries
    })
}

/// Every pair of a release and an entry that may follow it, skipped or not.
fn upgrades(entries: &[Entry]) -> BTreeSet<(String, String)> {
    let edges = |entry: &Entry| {
        let range = entry.valid_skip_range();
        let held = versions()
            .into_iter()
            .filter(|(_, version)| range.as_ref().is_some_and(|it| it.contains(version)));
        let from = entry
            .predecessors()
            .map(str::to_owned)
            .chain(held.map(|(name, _)| name));
        from.map(|from| (from, entry.name.clone()))
            .collect::<Vec<_>>()
    };
    entries.iter().flat_map(edges).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..crate::testing::seeded() })]

    #[test]
    fn any_part_of_a_channel_becomes_a_sound_one_with_the_same_upgrades(
        entries in channels(),
        roles in prop::collection::btree_map(0..MOST, prop_oneof![3 => Just(Role::Kept), 1 => Just(Role::Start)], 1..5),
    ) {
        let roles: BTreeMap<usize, Role> = roles.into_iter().map(|(at, role)| (at % entries.len(), role)).collect();
        let (versions, barred) = (versions(), HashSet::new());
        let whole = Whole::new(&entries, &versions, &barred);
        prop_assert!(whole.is_sound(&entries));
        let Trimmed { entries: kept, links } = whole.trim(&roles);
        prop_assert!(whole.is_sound(&kept), "{kept:?}");

        let names: BTreeSet<String> = kept.iter().map(|entry| entry.name.clone()).collect();
        let told: Vec<String> = roles.keys().map(|&at| name(at)).chain(links.into_iter().map(|(link, _)| link)).collect();
        prop_assert_eq!((&names, names.len()), (&told.iter().cloned().collect(), told.len()));
        let into_kept = upgrades(&entries).into_iter().filter(|(_, to)| names.contains(to)).collect();
        prop_assert_eq!(upgrades(&kept), into_kept);

        let graph = Graph::new(&kept);
        for (at, _) in roles.iter().filter(|&(at, &role)| role == Role::Kept && whole.positions.contains_key(at)) {
            prop_assert_eq!(graph.skipper(&name(*at)), None);
        }
        let (&top, &role) = roles.last_key_value().unwrap();
        let is_joined = roles.len() == 2 && upgrades(&entries).contains(&(told[0].clone(), told[1].clone()));
        if is_joined && role == Role::Kept && whole.positions.contains_key(&top) {
            prop_assert_eq!(kept.len(), 2, "two entries that an edge joins need no third");
        }
    }
}
