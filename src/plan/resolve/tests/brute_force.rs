//! Compares the resolver with a search of every subset, on small random catalogs.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::*;
use crate::plan::resolve::build_graph::build_graph;
use crate::plan::resolve::cache::CatalogCache;
use crate::plan::resolve::catalogs::VisibleCatalogs;
use crate::plan::resolve::namespace::Namespace;
use crate::plan::resolve::solver::candidates::count_refuted;
use crate::plan::resolve::solver::choice::{Chooser, permutations};
use crate::plan::resolve::solver::conflict::{Conflict, ConflictFinder};
use crate::plan::resolve::solver::passed_over::PassedOver;
use crate::plan::resolve::solver::picks::Picks;
use crate::plan::resolve::solver::problem::{ListId, NodeId, Problem, Rule, RuleId};
use crate::plan::resolve::solver::propagation::Propagator;
use crate::plan::resolve::solver::refutation::refute;

const PACKAGES: [&str; 3] = ["a", "b", "c"];
/// What a bundle may provide, require or be, as [`Sketch::new`] reads it. A word that is here twice
/// is twice as likely.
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

/// A package with one channel, in which each bundle replaces the one before it.
#[derive(Debug)]
struct Package {
    name: &'static str,
    /// The words of each bundle, from major version 1 up.
    bundles: Vec<Vec<&'static str>>,
    installed_major: Option<usize>,
    is_subscribed: bool,
}

/// A catalog entry or an installed CSV.
struct Entry<'a> {
    package: &'a Package,
    major: usize,
    is_installed: bool,
}

/// OLM's rules, stated apart from the resolver. An entry is named by its index.
struct Oracle<'a> {
    /// In the order of preference: installed CSVs, then by package, each from its head down.
    entries: Vec<Entry<'a>>,
    /// For each entry, the candidates of each of its requirements.
    requirements: Vec<Vec<Vec<usize>>>,
    unsubscribed: Vec<usize>,
    /// For each Subscription and unsubscribed CSV, the lists that it starts the queue with.
    roots: Vec<Vec<Vec<usize>>>,
}

fn cases() -> impl Strategy<Value = [Package; 3]> {
    PACKAGES.map(|name| {
        let bundles = vec(vec(select(WORDS), 0..3), 1..=3);
        let installed = proptest::option::weighted(0.3, 0..3usize);
        let is_subscribed = proptest::bool::weighted(0.7);
        (bundles, installed, is_subscribed).prop_map(move |(bundles, installed, is_subscribed)| {
            Package {
                name,
                installed_major: installed.map(|index| index % bundles.len() + 1),
                bundles,
                // OLM resolves nothing without a Subscription.
                is_subscribed: is_subscribed || name == PACKAGES[0],
            }
        })
    })
}

fn question(packages: &[Package]) -> (Sketch, ResolveRequest) {
    let mut entries = Vec::new();
    let mut installed = Vec::new();
    let mut subscriptions = Vec::new();
    for package in packages {
        let name = package.name;
        for (major, words) in (1..).zip(&package.bundles) {
            entries.push(format!(
                "{name}{major}<{name}{} {}",
                major - 1,
                words.join(" ")
            ));
        }
        if let Some(major) = package.installed_major {
            let prefix = if package.is_subscribed {
                ""
            } else {
                "unsubscribed:"
            };
            installed.push(format!("{prefix}{name}{major}"));
        }
        if package.is_subscribed {
            subscriptions.push(name);
        }
    }
    let catalog = Sketch::new(&entries.join(","));
    let request = request(&catalog, &installed.join(" "), &subscriptions.join(" "));
    (catalog, request)
}

impl Entry<'_> {
    fn words(&self) -> &[&'static str] {
        &self.package.bundles[self.major - 1]
    }

    fn supplies(&self, wanted: &str) -> bool {
        self.words().contains(&format!("+{wanted}").as_str())
            || wanted == format!("{}={}.x", self.package.name, self.major)
    }

    /// Tells whether a Subscription to its package may install it next.
    fn is_next(&self) -> bool {
        let installed = self.package.installed_major;
        !self.is_installed && installed.is_none_or(|major| self.major == major + 1)
    }
}

impl<'a> Oracle<'a> {
    fn new(packages: &'a [Package]) -> Self {
        let mut entries = Vec::new();
        for package in packages {
            if let Some(major) = package.installed_major {
                entries.push(Entry {
                    package,
                    major,
                    is_installed: true,
                });
            }
        }
        for package in packages {
            for major in (1..=package.bundles.len()).rev() {
                entries.push(Entry {
                    package,
                    major,
                    is_installed: false,
                });
            }
        }

        let mut requirements: Vec<Vec<Vec<usize>>> = Vec::new();
        for entry in &entries {
            let wanted = entry
                .words()
                .iter()
                .filter_map(|word| word.strip_prefix('?'));
            let lists = wanted.map(|wanted| indexes(&entries, |other| other.supplies(wanted)));
            requirements.push(lists.collect());
        }

        let mut roots = Vec::new();
        for package in packages.iter().filter(|package| package.is_subscribed) {
            let is_own = |entry: &Entry<'_>| entry.package.name == package.name;
            let mut candidates = indexes(&entries, |entry| is_own(entry) && entry.is_next());
            candidates.extend(indexes(&entries, |entry| {
                is_own(entry) && entry.is_installed
            }));
            roots.push(vec![candidates]);
        }
        let unsubscribed = indexes(&entries, |entry| {
            entry.is_installed && !entry.package.is_subscribed
        });
        for &index in &unsubscribed {
            roots.push(requirements[index].clone());
        }
        Self {
            entries,
            requirements,
            unsubscribed,
            roots,
        }
    }

    /// Returns what each order of the roots installs, the given order first, or nothing if there is
    /// no solution.
    fn outcomes(&self) -> Vec<String> {
        let mut solutions = Vec::new();
        for bits in 0..1u32 << self.entries.len() {
            if bits.count_ones() as usize > PACKAGES.len() {
                continue;
            }
            let set: Vec<usize> = (0..self.entries.len())
                .filter(|index| bits >> index & 1 == 1)
                .collect();
            if self.is_solution(&set) {
                solutions.push(set);
            }
        }
        if solutions.is_empty() {
            return Vec::new();
        }
        let orders = permutations(self.roots.len());
        orders
            .iter()
            .map(|order| self.outcome(order, &solutions))
            .collect()
    }

    fn is_solution(&self, set: &[usize]) -> bool {
        let members = || set.iter().map(|&index| &self.entries[index]);
        let count = |word| {
            members()
                .flat_map(Entry::words)
                .filter(|&&own| own == word)
                .count()
        };
        let packages: BTreeSet<&str> = members().map(|entry| entry.package.name).collect();
        let requirements = set.iter().map(|&index| &self.requirements[index]);
        let mut lists = self.roots.iter().chain(requirements).flatten();
        packages.len() == set.len()
            && ["+X", "+Y", "+Z"].into_iter().all(|api| count(api) <= 1)
            && count("deprecated") == 0
            && self.unsubscribed.iter().all(|index| set.contains(index))
            && lists.all(|list| list.iter().any(|index| set.contains(index)))
    }

    fn outcome(&self, order: &[usize], solutions: &[Vec<usize>]) -> String {
        let mut picks = self.unsubscribed.clone();
        let mut queue: VecDeque<&Vec<usize>> =
            order.iter().flat_map(|&root| &self.roots[root]).collect();
        while let Some(list) = queue.pop_front() {
            if list.iter().any(|index| picks.contains(index)) {
                continue;
            }
            let with_picks: Vec<&Vec<usize>> = solutions
                .iter()
                .filter(|set| picks.iter().all(|pick| set.contains(pick)))
                .collect();
            let is_feasible = |index| with_picks.iter().any(|set| set.contains(index));
            let pick = *list.iter().find(|&index| is_feasible(index)).unwrap();
            picks.push(pick);
            queue.extend(&self.requirements[pick]);
        }
        let names: BTreeSet<String> = picks
            .iter()
            .map(|&index| &self.entries[index])
            .filter(|entry| !entry.is_installed)
            .map(|entry| format!("{}{}", entry.package.name, entry.major))
            .collect();
        Vec::from_iter(names).join(" ")
    }
}

fn indexes(entries: &[Entry<'_>], is_wanted: impl Fn(&Entry<'_>) -> bool) -> Vec<usize> {
    (0..entries.len())
        .filter(|&index| is_wanted(&entries[index]))
        .collect()
}

/// Runs a test that names the kind of each case, and checks that these kinds came up.
fn run(kinds: &[&'static str], test: impl Fn(&[Package]) -> &'static str) {
    let met = RefCell::new(BTreeSet::new());
    let outcome = TestRunner::new(crate::testing::seeded()).run(&cases(), |case| {
        let kind = test(&case);
        met.borrow_mut().insert(kind);
        Ok(())
    });
    outcome.unwrap();
    let met = met.into_inner();
    assert!(kinds.iter().all(|kind| met.contains(kind)), "{met:?}");
}

#[test]
fn the_choice_is_that_of_a_search_of_every_subset() {
    run(
        &["unsatisfiable", "one outcome", "several outcomes"],
        |case| {
            let (catalog, request) = question(case);
            let round = answer(&catalog, &request);
            let outcomes = Oracle::new(case).outcomes();
            let Some(first) = outcomes.first() else {
                assert_unsatisfiable(&round, &[]);
                return "unsatisfiable";
            };
            // The oracle never backtracks, and OLM keeps to its choice only while it need not.
            if !round.uncertain.is_empty() {
                return "backtracking";
            }
            // A dependency alone changes no Subscription's `currentCSV`, so it makes no InstallPlan.
            let mut subscribed = case.iter().filter(|package| package.is_subscribed);
            if !first.is_empty() && !subscribed.any(|package| first.contains(package.name)) {
                assert_eq!(bundles(&round), "");
                return "no InstallPlan";
            }
            assert_eq!(bundles(&round), *first);
            let varies = outcomes.iter().any(|other| other != first);
            assert_eq!(round.depends_on_order, varies, "{outcomes:?}");
            for held_back in &round.held_back {
                assert!(!held_back.causes.is_empty(), "{round}");
            }
            for install in &round.install {
                assert!(!install.reasons.is_empty(), "{round}");
            }
            if varies {
                "several outcomes"
            } else {
                "one outcome"
            }
        },
    );
}

/// Tells whether some set of nodes meets the rules and has all of `required`.
fn has_solution(problem: &Problem, rules: &[RuleId], required: &[NodeId]) -> bool {
    (0..1u32 << problem.node_count()).any(|bits| {
        let has = |node: &NodeId| bits >> node.0 & 1 == 1;
        let holds = |&rule: &RuleId| match problem.rule(rule) {
            Rule::Subscription(list) => problem.candidates(*list).iter().any(has),
            Rule::Unsubscribed(node) => has(node),
            Rule::Requires(node, list) => !has(node) || problem.candidates(*list).iter().any(has),
            Rule::AtMostOne(nodes) => nodes.iter().filter(|node| has(node)).count() <= 1,
            Rule::Deprecated(node) => !has(node),
        };
        required.iter().all(has) && rules.iter().all(holds)
    })
}

/// `wanted` holds the node that the conflict is about, if there is one.
fn assert_minimal(problem: &Problem, conflict: &Conflict, wanted: &[NodeId]) {
    let required = [wanted, &conflict.picks].concat();
    assert!(!has_solution(problem, &conflict.rules, &required));
    for index in 0..conflict.rules.len() {
        let mut fewer = conflict.rules.clone();
        fewer.remove(index);
        assert!(has_solution(problem, &fewer, &required));
    }
    for index in 0..conflict.picks.len() {
        let mut fewer = required.clone();
        fewer.remove(wanted.len() + index);
        assert!(has_solution(problem, &conflict.rules, &fewer));
    }
}

fn problem_of(case: &[Package]) -> Problem {
    let (catalog, request) = question(case);
    let budget = Budget::default();
    let catalogs = VisibleCatalogs::new(&[Source::only(&catalog)], &request).unwrap();
    let mut loaded = Default::default();
    let mut cache = CatalogCache::new(&catalogs, &budget, &mut loaded);
    let namespace = Namespace::new(&request, &mut cache).unwrap();
    build_graph(&namespace, &mut cache).unwrap().problem
}

#[test]
fn every_conflict_is_one_and_is_minimal() {
    run(&["unsatisfiable", "satisfiable"], |case| {
        let problem = problem_of(case);
        let budget = Budget::default();
        let rules: Vec<RuleId> = problem.rule_ids().collect();
        let mut finder = ConflictFinder::new(&problem, &rules, &budget);
        if let Some(conflict) = finder.why_unsatisfiable().unwrap() {
            assert_minimal(&problem, &conflict, &[]);
            return "unsatisfiable";
        }

        // Ask why the first Subscription's best candidate cannot go with the last node.
        let wanted = problem.candidates(ListId(0))[0];
        let pick = NodeId(problem.node_count() - 1);
        let conflict = finder.why_not(&[wanted], &[pick]).unwrap();
        assert_eq!(
            conflict.is_none(),
            has_solution(&problem, &rules, &[wanted, pick])
        );
        if let Some(conflict) = conflict {
            assert_minimal(&problem, &conflict, &[wanted]);
        }
        "satisfiable"
    });
}

#[test]
fn a_refutation_has_no_solution_and_gives_a_minimal_conflict() {
    run(&["refuted", "not refuted"], |case| {
        let problem = problem_of(case);
        let budget = Budget::default();
        let rules: Vec<RuleId> = problem.rule_ids().collect();
        let Some(core) = refute(&problem, &rules, &budget).unwrap() else {
            return "not refuted";
        };
        assert!(!has_solution(&problem, &core, &[]));
        for rules in [rules, core] {
            let mut finder = ConflictFinder::new(&problem, &rules, &budget);
            let conflict = finder.minimal_conflict().unwrap().unwrap();
            assert_minimal(&problem, &conflict, &[]);
        }
        "refuted"
    });
}

#[test]
fn batches_refute_just_the_candidates_that_fail_one_by_one() {
    run(&["consistent"], |case| {
        let problem = problem_of(case);
        let budget = Budget::default();
        let rules: Vec<RuleId> = problem.rule_ids().collect();
        let mut propagator = Propagator::new(&problem, &rules);
        if propagator.rules_conflict() {
            return "conflicting";
        }
        let start = propagator.checkpoint();
        let nodes: Vec<NodeId> = (0..problem.node_count()).map(NodeId).collect();
        for first in 0..nodes.len() {
            let candidates = &nodes[first..];
            let in_batches = count_refuted(&mut propagator, candidates, &budget).unwrap();
            let refuted = candidates
                .iter()
                .take_while(|&&node| !propagator.pick(node));
            assert_eq!(in_batches, refuted.count());
            propagator.restore(start);
        }
        "consistent"
    });
}

#[test]
fn each_way_to_explain_a_candidate_gives_a_minimal_conflict() {
    run(&["satisfiable"], |case| {
        let problem = problem_of(case);
        let budget = Budget::default();
        let rules: Vec<RuleId> = problem.rule_ids().collect();
        let mut chooser = Chooser::new(&problem, &rules, &budget);
        if !chooser.is_satisfiable().unwrap() {
            return "unsatisfiable";
        }
        let in_order = chooser.choose().unwrap();
        let picks = Picks::new(&problem, &rules, &in_order);
        let mut passed_over = PassedOver::new(&problem, &rules, &picks, &budget);
        for pick_count in 0..=in_order.len() {
            for wanted in (0..problem.node_count()).map(NodeId) {
                let required = [&[wanted], &in_order[..pick_count]].concat();
                let answer = passed_over.ask_rules_that_matter(&[wanted], pick_count);
                let answer = answer.unwrap();
                assert_eq!(answer.is_none(), has_solution(&problem, &rules, &required));
                let as_failure =
                    passed_over.ask_as_failure(&[wanted], pick_count, |problem, rules, budget| {
                        ConflictFinder::new(problem, rules, budget).minimal_conflict()
                    });
                for conflict in answer.into_iter().chain(as_failure.unwrap()) {
                    assert_minimal(&problem, &conflict, &[wanted]);
                    assert!(conflict.picks.iter().all(|pick| required.contains(pick)));
                    let is_out_alone = !has_solution(&problem, &rules, &[wanted]);
                    assert_eq!(conflict.picks.is_empty(), is_out_alone);
                }
            }
        }
        "satisfiable"
    });
}
