//! Compares plans with a search of every sequence of moves, on small random catalogs. That search
//! has rules of its own, written on numbers, and shares no code with the planner or the resolver.

use std::cell::Cell;
use std::collections::HashMap;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::{FIRST_MINOR, cluster, limited, needing, plan};
use crate::plan::releases::ReleasePlan;
use crate::plan::releases::answer::Task;
use crate::plan::testing::Sketch;

const PACKAGES: [&str; 2] = ["a", "b"];
const CHANNELS: [&str; 2] = ["stable", "beta"];
const RELEASES: usize = 4;
const VERSIONS: usize = 5;

/// An entry replaces the one before it. The first replaces the version just below it.
#[derive(Clone, Debug)]
struct Entry {
    version: usize,
    /// The lowest version of its `skipRange`, which reaches up to its own.
    skips_from: Option<usize>,
}

#[derive(Debug)]
struct Package {
    /// The entries by release and by channel, rising. A channel with none does not exist.
    channels: Vec<Vec<Vec<Entry>>>,
    /// The last release that each version allows.
    last_release: Vec<Option<usize>>,
    /// The first release whose Kubernetes each version accepts.
    first_release: Vec<Option<usize>>,
}

/// An operator's version and channel. A blocked operator has none.
type Place = Option<(usize, usize)>;

/// The operators blocked at each release, then the InstallPlans, then the switches.
type Cost = ([usize; RELEASES], usize, usize);

fn package() -> impl Strategy<Value = Package> {
    let channel = |release: usize| {
        let version = move |version: usize| {
            // Old versions grow rare in later releases, as they do in real catalogs.
            let odds = if (release..=release + 2).contains(&version) {
                0.6
            } else {
                0.15
            };
            let entry = weighted(0.25, 1..=version).prop_map(move |skips_from| Entry {
                version,
                skips_from,
            });
            weighted(odds, entry)
        };
        Vec::from_iter((1..=VERSIONS).map(version))
            .prop_map(|entries| entries.into_iter().flatten().collect::<Vec<_>>())
    };
    let channels = (0..RELEASES).map(|release| vec(channel(release), CHANNELS.len()));
    let releases = || vec(weighted(0.15, 0..RELEASES), VERSIONS + 1);
    (Vec::from_iter(channels), releases(), releases()).prop_map(
        |(channels, last_release, first_release)| Package {
            channels,
            last_release,
            first_release,
        },
    )
}

impl Package {
    fn replaced(entries: &[Entry], index: usize) -> usize {
        match index {
            0 => entries[0].version - 1,
            _ => entries[index - 1].version,
        }
    }

    fn next(&self, release: usize, channel: usize, from: usize) -> Option<usize> {
        let entries = &self.channels[release][channel];
        let follows = |&(index, entry): &(usize, &Entry)| {
            let skips = entry
                .skips_from
                .is_some_and(|low| (low..entry.version).contains(&from));
            skips || Self::replaced(entries, index) == from
        };
        let (_, entry) = entries.iter().enumerate().rfind(follows)?;
        Some(entry.version)
    }

    fn leads_on(&self, release: usize, channel: usize, version: usize) -> bool {
        let head = self.channels[release][channel].last();
        let next = self.next(release, channel, version);
        head.is_some_and(|head| head.version == version)
            || next.is_some_and(|next| self.has_way(release, next))
    }

    fn has_way(&self, release: usize, version: usize) -> bool {
        (0..CHANNELS.len()).any(|channel| self.leads_on(release, channel, version))
    }

    fn may_enter(&self, release: usize, version: usize) -> bool {
        self.last_release[version].is_none_or(|last| release <= last)
            && self.has_way(release, version)
    }

    /// Tells whether an operator may end a release in a channel, having been in `own`.
    fn may_rest(&self, release: usize, version: usize, own: usize, channel: usize) -> bool {
        if self.channels[release][own].is_empty() && self.has_way(release, version) {
            return self.leads_on(release, channel, version);
        }
        channel == own
    }
}

/// Returns the places after one InstallPlan, if OLM makes one and it can run.
fn approve(packages: &[Package], release: usize, places: &[Place]) -> Option<Vec<Place>> {
    let mut after = places.to_vec();
    for (package, place) in packages.iter().zip(&mut after) {
        let Some((version, channel)) = place else {
            continue;
        };
        package.channels[release][*channel].first()?;
        if let Some(next) = package.next(release, *channel, *version) {
            if package.first_release[next] > Some(release) {
                return None;
            }
            *version = next;
        }
    }
    (after != places).then_some(after)
}

/// Takes the operators into a release, and returns how many cannot enter it.
fn enter(packages: &[Package], release: usize, places: &mut [Place]) -> usize {
    let mut blocked = 0;
    for (package, place) in packages.iter().zip(places) {
        let is_blocked =
            |&mut (version, _): &mut (usize, usize)| !package.may_enter(release, version);
        blocked += usize::from(place.take_if(is_blocked).is_some());
    }
    blocked
}

fn least(
    packages: &[Package],
    release: usize,
    places: &[Place],
    known: &mut HashMap<(usize, Vec<Place>), Cost>,
) -> Cost {
    if release == RELEASES {
        return Cost::default();
    }
    if let Some(&cost) = known.get(&(release, places.to_vec())) {
        return cost;
    }
    let mut costs = Vec::new();
    // Each bit chooses the channel of one operator.
    for bits in 0..1_usize << places.len() {
        let mut switched = places.to_vec();
        let mut switches = 0;
        let mut may_rest = true;
        for (index, place) in switched.iter_mut().enumerate() {
            if let Some((version, own)) = place {
                let channel = (bits >> index) & 1;
                may_rest &= packages[index].may_rest(release, *version, *own, channel);
                switches += usize::from(channel != *own);
                *own = channel;
            }
        }
        if let Some(after) = approve(packages, release, &switched) {
            let (blocked, plans, later_switches) = least(packages, release, &after, known);
            costs.push((blocked, plans + 1, later_switches + switches));
        }
        if may_rest {
            let mut count = 0;
            if release + 1 < RELEASES {
                count = enter(packages, release + 1, &mut switched);
            }
            let (mut blocked, plans, later_switches) =
                least(packages, release + 1, &switched, known);
            blocked[(release + 1) % RELEASES] += count;
            costs.push((blocked, plans, later_switches + switches));
        }
    }
    let cost = costs.into_iter().min().unwrap();
    known.insert((release, places.to_vec()), cost);
    cost
}

/// Carries out a plan's tasks by the rules above, and returns what that costs.
fn replay(packages: &[Package], mut places: Vec<Place>, plan: &ReleasePlan) -> Cost {
    let position =
        |names: [&str; 2], name: &str| names.iter().position(|own| *own == name).unwrap();
    let (mut blocked, mut plans, mut switches) = Cost::default();
    for (release, stage) in plan.stages.iter().enumerate() {
        if release > 0 {
            blocked[release] = enter(packages, release, &mut places);
        }
        let reported = plan
            .blockers
            .iter()
            .filter(|own| own.release == stage.release);
        assert_eq!(reported.count(), blocked[release], "{plan}");
        for task in &stage.tasks {
            match task {
                Task::Switch {
                    subscription,
                    channel,
                    ..
                } => {
                    let place = places[position(PACKAGES, subscription)].as_mut().unwrap();
                    place.1 = position(CHANNELS, channel);
                    switches += 1;
                }
                Task::Approve { upgrades, .. } => {
                    let after = approve(packages, release, &places).unwrap();
                    let moved = (0..places.len()).filter(|&index| after[index] != places[index]);
                    let name =
                        |index: usize| format!("{}{}", PACKAGES[index], after[index].unwrap().0);
                    let planned = upgrades.iter().map(|(_, bundle)| bundle.clone());
                    assert_eq!(
                        Vec::from_iter(planned),
                        Vec::from_iter(moved.map(name)),
                        "{plan}"
                    );
                    places = after;
                    plans += 1;
                }
            }
        }
    }
    (blocked, plans, switches)
}

/// Writes the catalog of a release. Without a release, it has just the version 1 of each package.
fn sketch(packages: &[Package], release: Option<usize>) -> Sketch {
    // A catalog may have none of the packages, and a sketch needs one entry.
    let mut texts = vec!["other1".to_owned()];
    for (name, package) in PACKAGES.iter().zip(packages) {
        let Some(release) = release else {
            texts.push(format!("{name}1"));
            continue;
        };
        for (channel, entries) in CHANNELS.iter().zip(&package.channels[release]) {
            for (
                index,
                Entry {
                    version,
                    skips_from,
                },
            ) in entries.iter().enumerate()
            {
                let replaced = Package::replaced(entries, index);
                let mut text = format!("{channel}:{name}{version}<{name}{replaced}");
                if let Some(low) = skips_from {
                    text += &format!(" range=>={low}.0.0_<{version}.0.0");
                }
                texts.push(text);
            }
        }
    }
    let mut catalog = Sketch::new(&texts.join(","));
    for (name, package) in PACKAGES.iter().zip(packages) {
        for version in 1..=VERSIONS {
            let bundle = format!("{name}{version}");
            if !catalog.properties.contains_key(&bundle) {
                continue;
            }
            if let Some(last) = package.last_release[version] {
                catalog = limited(catalog, &bundle, FIRST_MINOR + last);
            }
            if let Some(first) = package.first_release[version] {
                catalog = needing(catalog, &bundle, FIRST_MINOR + first);
            }
        }
    }
    catalog
}

#[test]
fn a_plan_can_be_carried_out_and_no_other_is_less() {
    let unblocked_upgrades = Cell::new(0);
    let mut runner = TestRunner::new(crate::testing::seeded());
    let outcome = runner.run(&vec(package(), 1..=PACKAGES.len()), |packages| {
        let catalogs = Vec::from_iter((0..RELEASES).map(|own| sketch(&packages, Some(own))));
        let state = cluster(&sketch(&packages, None), &["a1", "b1"][..packages.len()]);
        let plan = plan(&state, &catalogs);

        let start = vec![Some((1, 0)); packages.len()];
        let expected = least(&packages, 0, &start, &mut HashMap::new());
        let actual = replay(&packages, start, &plan);
        prop_assert_eq!(actual.0, expected.0, "{}", plan);
        // Of several operators, each takes its own shortest way, which need not share the most.
        if packages.len() == 1 {
            prop_assert_eq!(actual, expected, "{}", plan);
        }
        if plan.blockers.is_empty() && actual.1 > 0 {
            unblocked_upgrades.set(unblocked_upgrades.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(
        unblocked_upgrades.get() > 10,
        "the cases are too easy or too hard"
    );
}
