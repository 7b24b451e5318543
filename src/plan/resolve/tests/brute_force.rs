//! The resolver against a search of every subset, on small random catalogs.

use std::collections::{BTreeSet, VecDeque};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::super::choice::permutations;
use super::super::conflict::Finder;
use super::super::problem::{Problem, Rule};
use super::super::universe::Universe;
use super::*;

const PACKAGES: [&str; 3] = ["a", "b", "c"];
const WORDS: &[&str] = &[
    "+X",
    "+X",
    "+Y",
    "+Y",
    "+Z",
    "?X",
    "?Y",
    "?Z",
    "?a=2.x",
    "?b=1.x",
    "?c=3.x",
    "deprecated",
];

/// For each package: the words of each bundle of its one line, which is installed, and whether it is subscribed.
#[derive(Debug)]
struct Case(Vec<(Vec<Words>, Option<usize>, bool)>);

type Words = Vec<&'static str>;

/// A catalog entry or an installed CSV.
struct Entry<'a> {
    package: usize,
    major: usize,
    words: &'a [&'static str],
    is_installed: bool,
}

fn cases() -> impl Strategy<Value = Case> {
    let line = vec(vec(select(WORDS), 0..3), 1..=3);
    let package = (
        line,
        proptest::option::weighted(0.3, 0..3usize),
        proptest::bool::weighted(0.7),
    );
    vec(package, 3).prop_map(|mut packages| {
        packages
            .iter_mut()
            .for_each(|(line, installed, _)| *installed = installed.map(|at| at % line.len() + 1));
        packages[0].2 = true;
        Case(packages)
    })
}

impl Case {
    fn question(&self) -> (Sketch, ResolveRequest) {
        let (mut entries, mut installed, mut subscriptions) =
            (Vec::new(), String::new(), String::new());
        for (name, (line, major, is_subscribed)) in PACKAGES.iter().zip(&self.0) {
            entries.extend(
                (1..)
                    .zip(line)
                    .map(|(at, words)| format!("{name}{at}<{name}{} {}", at - 1, words.join(" "))),
            );
            installed.extend(major.map(|major| {
                format!(
                    "{}{name}{major} ",
                    if *is_subscribed { "" } else { "loose:" }
                )
            }));
            subscriptions.extend(is_subscribed.then(|| format!("{name} ")));
        }
        let catalog = Sketch::new(&entries.join(","));
        let request = request(&catalog, &installed, &subscriptions);
        (catalog, request)
    }

    /// In the order of preference: installed CSVs, then by package, each from its head down.
    fn entries(&self) -> Vec<Entry<'_>> {
        let entry = |package: usize, major: usize, is_installed| Entry {
            package,
            major,
            words: &self.0[package].0[major - 1],
            is_installed,
        };
        let installed = (0..3).filter_map(|package| Some(entry(package, self.0[package].1?, true)));
        let offered = (0..3).flat_map(|package| {
            (1..=self.0[package].0.len())
                .rev()
                .map(move |major| entry(package, major, false))
        });
        installed.chain(offered).collect()
    }

    /// What each order of subscriptions and loose CSVs installs, the given order first. Empty if there is no solution.
    fn outcomes(&self) -> Vec<String> {
        let entries = self.entries();
        let those = |test: &dyn Fn(&Entry<'_>) -> bool| {
            (0..entries.len())
                .filter(|&at| test(&entries[at]))
                .collect::<Vec<_>>()
        };
        let supplies = |entry: &Entry<'_>, wanted: &str| {
            entry.words.contains(&&*format!("+{wanted}"))
                || wanted == format!("{}={}.x", PACKAGES[entry.package], entry.major)
        };
        let lists = |entry: &Entry<'_>| {
            let wanted = entry.words.iter().filter_map(|word| word.strip_prefix('?'));
            wanted
                .map(|wanted| those(&|other| supplies(other, wanted)))
                .collect::<Vec<_>>()
        };
        let needs: Vec<_> = entries.iter().map(lists).collect();
        let loose = those(&|entry| entry.is_installed && !self.0[entry.package].2);
        let subscription = |package: usize| {
            let is_next = |entry: &Entry<'_>| {
                self.0[package]
                    .1
                    .is_none_or(|major| entry.major == major + 1)
            };
            let successors = those(&|it| it.package == package && !it.is_installed && is_next(it));
            vec![
                [
                    successors,
                    those(&|it| it.package == package && it.is_installed),
                ]
                .concat(),
            ]
        };
        let subscriptions = (0..3)
            .filter(|&package| self.0[package].2)
            .map(subscription);
        let starts: Vec<_> = subscriptions
            .chain(loose.iter().map(|&at| needs[at].clone()))
            .collect();

        let is_solution = |set: &Vec<usize>| {
            let count = |word: &str| {
                set.iter()
                    .flat_map(|&at| entries[at].words)
                    .filter(|own| **own == word)
                    .count()
            };
            let mut lists = starts
                .iter()
                .chain(set.iter().map(|&at| &needs[at]))
                .flatten();
            (0..3).all(|package| {
                set.iter()
                    .filter(|&&at| entries[at].package == package)
                    .count()
                    <= 1
            }) && ["+X", "+Y", "+Z"].into_iter().all(|api| count(api) <= 1)
                && count("deprecated") == 0
                && loose.iter().all(|at| set.contains(at))
                && lists.all(|list| list.iter().any(|at| set.contains(at)))
        };
        let subsets = (0..1u32 << entries.len()).filter(|bits| bits.count_ones() <= 3);
        let solutions: Vec<Vec<usize>> = subsets
            .map(|bits| {
                (0..entries.len())
                    .filter(|at| bits >> at & 1 == 1)
                    .collect()
            })
            .filter(is_solution)
            .collect();

        let outcome = |order: Vec<usize>| {
            let mut picks = loose.clone();
            let mut queue: VecDeque<&Vec<usize>> =
                order.iter().flat_map(|&start| &starts[start]).collect();
            while let Some(list) = queue.pop_front() {
                if !list.iter().any(|at| picks.contains(at)) {
                    let is_feasible = |at| {
                        solutions
                            .iter()
                            .any(|set| picks.iter().chain([at]).all(|it| set.contains(it)))
                    };
                    let pick = *list.iter().find(|&at| is_feasible(at)).unwrap();
                    picks.push(pick);
                    queue.extend(&needs[pick]);
                }
            }
            let new = picks
                .iter()
                .map(|&at| &entries[at])
                .filter(|entry| !entry.is_installed);
            Vec::from_iter(
                new.map(|it| format!("{}{}", PACKAGES[it.package], it.major))
                    .collect::<BTreeSet<_>>(),
            )
            .join(" ")
        };
        if solutions.is_empty() {
            Vec::new()
        } else {
            permutations(starts.len())
                .into_iter()
                .map(outcome)
                .collect()
        }
    }
}

/// Runs a test that says which kind of case it met, and checks that each kind came up.
fn run(kinds: usize, test: impl Fn(&Case) -> usize) {
    let met = std::cell::RefCell::new(BTreeSet::new());
    let outcome = TestRunner::new(crate::testing::seeded()).run(&cases(), |case| {
        let kind = test(&case);
        met.borrow_mut().insert(kind);
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(met.into_inner().len(), kinds);
}

#[test]
fn the_choice_is_that_of_a_search_of_every_subset() {
    run(3, |case| {
        let ((catalog, request), outcomes) = (case.question(), case.outcomes());
        let round = answer(&catalog, &request);
        let Some(first) = outcomes.first() else {
            assert_unsatisfiable(&round, &[]);
            return 0;
        };
        assert_eq!(bundles(&round), *first);
        assert_eq!(
            round.depends_on_order,
            outcomes.iter().any(|other| other != first),
            "{outcomes:?}"
        );
        assert!(
            round.held_back.iter().all(|held| !held.causes.is_empty()),
            "{round}"
        );
        assert!(
            round
                .install
                .iter()
                .all(|install| !install.reason.is_empty()),
            "{round}"
        );
        1 + usize::from(round.depends_on_order)
    });
}

fn has_solution(
    problem: &Problem,
    rules: &[usize],
    picks: &[usize],
    wanted: Option<usize>,
) -> bool {
    (0..1u32 << problem.needs.len()).any(|bits| {
        let has = |node: &usize| bits >> node & 1 == 1;
        let holds = |&rule: &usize| match &problem.rules[rule] {
            Rule::Subscription(list) => problem.lists[*list].iter().any(has),
            Rule::Loose(node) => has(node),
            Rule::Requires(node, list) => !has(node) || problem.lists[*list].iter().any(has),
            Rule::Exclusive(nodes) => nodes.iter().filter(|node| has(node)).count() <= 1,
            Rule::Deprecated(node) => !has(node),
        };
        picks.iter().chain(&wanted).all(has) && rules.iter().all(holds)
    })
}

#[test]
fn every_conflict_is_one_and_is_minimal() {
    run(2, |case| {
        let ((catalog, request), budget) = (case.question(), Budget::default());
        let (catalogs, subscriptions, _) =
            sources::arrange(&[Source::only(&catalog)], &request).unwrap();
        let mut shelf = Shelf::new(catalogs, &budget);
        let namespace = Namespace::new(&request, subscriptions, &mut shelf).unwrap();
        let Universe { problem, .. } = Universe::new(&mut shelf, &namespace).unwrap();
        let all = Vec::from_iter(0..problem.rules.len());
        let mut finder = Finder::new(&problem, &all, &budget);
        // Where the rules can hold, ask why the first subscription's favourite cannot go with the last entry.
        let (conflict, picks, wanted) = match finder.of_rules().unwrap() {
            Some(conflict) => (Some(conflict), Vec::new(), None),
            None => {
                let (wanted, picks) = (problem.lists[0][0], vec![problem.needs.len() - 1]);
                (
                    finder.against(&[wanted], &picks).unwrap(),
                    picks,
                    Some(wanted),
                )
            }
        };
        assert_eq!(
            conflict.is_none(),
            has_solution(&problem, &all, &picks, wanted)
        );
        if let Some(conflict) = conflict {
            assert!(!has_solution(
                &problem,
                &conflict.rules,
                &conflict.picks,
                wanted
            ));
            for at in 0..conflict.rules.len() {
                let fewer = [&conflict.rules[..at], &conflict.rules[at + 1..]].concat();
                assert!(has_solution(&problem, &fewer, &conflict.picks, wanted));
            }
            assert!(
                conflict.picks.is_empty() || has_solution(&problem, &conflict.rules, &[], wanted)
            );
        }
        usize::from(wanted.is_some())
    });
}
