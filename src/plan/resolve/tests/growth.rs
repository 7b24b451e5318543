//! Ten times the input takes the solver about ten times the steps.

use super::*;
use crate::plan::resolve::outcome::cause::Cause;
use crate::plan::resolve::solver::steps;

/// This is past the sizes up to which the solver takes its slower ways.
const SMALL: usize = 33;
const LARGE: usize = 10 * SMALL;
const MAX_STEP_RATIO: usize = 15;

/// Resolves a catalog and its Subscriptions at both sizes, and returns the larger answer.
#[track_caller]
fn assert_grows_in_step(shape: impl Fn(usize) -> (String, String)) -> Resolution {
    let [(small, _), (large, round)] = [SMALL, LARGE].map(|size| {
        let (catalog, subscriptions) = shape(size);
        steps::TAKEN.set(0);
        let round = ask(&catalog, "", &subscriptions);
        (steps::TAKEN.get(), round)
    });
    assert!(
        large <= MAX_STEP_RATIO * small,
        "{small} steps, then {large}"
    );
    round
}

/// Repeats a text, with `#` for the number of each copy and `^` for that of the next.
fn repeated(count: usize, text: &str) -> String {
    let copy = |number: usize| {
        text.replace('#', &number.to_string())
            .replace('^', &(number + 1).to_string())
    };
    (1..=count).map(copy).collect()
}

/// Makes Subscriptions that all need `d`, and whose heads need it within a range.
fn sharing(count: usize, range: &str) -> (String, String) {
    let packages = repeated(count, &format!(", q#x1 ?d=>=1.0.0, q#x2<q#x1 ?d={range}"));
    (format!("d1, d2<d1{packages}"), repeated(count, " q#x"))
}

/// Lists the releases of `d`. Two are old and two are new, so that propagation settles on none.
const OLD_AND_NEW: &str = "d1, d2<d1, d3<d2, d4<d3";

/// Makes packages whose heads have these requirements, and whose older releases take any `d`.
fn heads_needing(count: usize, prefix: &str, requirements: &str) -> String {
    let package = format!(", {prefix}#x1 ?d=>=1.0.0, {prefix}#x2<{prefix}#x1 {requirements}");
    repeated(count, &package)
}

/// Makes a chain from `p1x`, in which each package needs the next. The last is left to the caller.
fn chain(length: usize) -> String {
    repeated(length, "p#x1 ?p^x=>=1.0.0, p#x2<p#x1 ?p^x=>=1.0.0, ")
}

/// Makes a chain whose end needs an old `d`, and the releases of `d`.
fn chain_to_old_dependency(length: usize) -> String {
    let end = format!("p{0}x1 ?d=<3.0.0, p{0}x2<p{0}x1 ?d=<3.0.0", length + 1);
    format!("{}{end}, {OLD_AND_NEW}", chain(length))
}

/// Makes a channel of `d` with the major versions from 1 to twice `half`.
fn long_channel(half: usize) -> String {
    format!("d1{}", repeated(2 * half - 1, ", d^<d#"))
}

/// Makes two releases of a package, which both need `d` within a range.
fn needing(package: &str, range: &str) -> String {
    format!(", {package}1 ?d={range}, {package}2<{package}1 ?d={range}")
}

/// Counts the causes of a failure, with those that are omitted.
fn cause_count(round: &Resolution) -> usize {
    count_with_omitted(&round.failure.as_ref().unwrap().causes)
}

fn count_with_omitted(causes: &[Cause]) -> usize {
    let counts = causes.iter().map(|cause| match cause {
        Cause::Omitted { count } => *count,
        _ => 1,
    });
    counts.sum()
}

#[test]
fn subscriptions_that_a_shared_dependency_holds_back() {
    let round = assert_grows_in_step(|size| sharing(size, ">=3.0.0"));
    assert_eq!(round.held_back.len(), LARGE);
}

#[test]
fn subscriptions_that_an_earlier_pick_holds_back() {
    let round = assert_grows_in_step(|size| {
        let (catalog, subscriptions) = sharing(size, "2.x");
        let rivals = repeated(size, ", z#x1, z#x2<z#x1 ?d=1.x");
        let first = repeated(size / 2, " z#x");
        (catalog + &rivals, first + &subscriptions)
    });
    assert!(round.depends_on_order);
    let names_pick = |cause: &Cause| matches!(cause, Cause::AlreadyPicked { .. });
    let held_back = round.held_back.iter();
    let by_pick = held_back.filter(|held| held.causes.iter().any(names_pick));
    assert_eq!(by_pick.count(), LARGE);
}

#[test]
fn subscriptions_that_agree_in_every_order() {
    let round = assert_grows_in_step(|size| {
        let (catalog, subscriptions) = sharing(size, ">=1.0.0");
        (catalog + ", z1, z2<z1 ?d=1.x", subscriptions + " z")
    });
    assert!(bundles(&round).starts_with("d1 ") && !round.depends_on_order);
}

#[test]
fn subscriptions_beside_a_dead_end() {
    let round = assert_grows_in_step(|size| {
        let (catalog, subscriptions) = sharing(size, ">=1.0.0");
        let dead_end = ", a1 ?d=>=1.0.0, a2<a1 ?X ?Y, b1 +X, b2<b1 +X, b3<b2 +Y, b4<b3 +Y";
        (catalog + dead_end, subscriptions + " a")
    });
    assert!(sentences(&round.uncertain).concat().contains("`a2`"));
}

#[test]
fn heads_that_need_a_newer_dependency_than_one_operator_allows() {
    // The operator takes its turn first, and then last.
    for name in ["a", "z"] {
        let round = assert_grows_in_step(|size| {
            let pin = format!(", {name}1 ?d=<3.0.0, {name}2<{name}1 ?d=<3.0.0");
            let heads = heads_needing(size, "q", "?d=>=3.0.0");
            let mut subscriptions = [repeated(size, " q#x"), format!(" {name}")];
            subscriptions.sort();
            (format!("{OLD_AND_NEW}{pin}{heads}"), subscriptions.concat())
        });
        let held_back = round.held_back.iter();
        let dependents = held_back.filter(|held| held.package.starts_with('q'));
        assert_eq!(dependents.count(), LARGE);
    }
}

#[test]
fn heads_that_need_the_same_versions_by_different_ranges() {
    let round = assert_grows_in_step(|size| {
        let pin = ", z1 ?d=<3.0.0, z2<z1 ?d=<3.0.0";
        let heads = heads_needing(size, "q", "?d=>=2.#.0");
        let subscriptions = repeated(size, " q#x") + " z";
        (format!("{OLD_AND_NEW}{pin}{heads}"), subscriptions)
    });
    assert!(bundles(&round).starts_with("d2 ") && !bundles(&round).contains("x2"));
}

#[test]
fn heads_that_reach_a_pinned_dependency_through_packages_of_their_own() {
    let round = assert_grows_in_step(|size| {
        let pin = ", z1 ?d=<3.0.0, z2<z1 ?d=<3.0.0";
        let heads = heads_needing(size, "q", "?m#x=>=1.0.0");
        let between = ", m#x1 ?n#x=>=1.0.0, m#x2<m#x1 ?n#x=>=1.0.0";
        let last = ", n#x1 ?d=>=3.0.0, n#x2<n#x1 ?d=>=3.0.0";
        let own = repeated(size, &format!("{between}{last}"));
        let subscriptions = repeated(size, " q#x") + " z";
        (format!("{OLD_AND_NEW}{pin}{heads}{own}"), subscriptions)
    });
    let held_back = round.held_back.iter();
    let dependents = held_back.filter(|held| held.package.starts_with('q'));
    assert_eq!(dependents.count(), LARGE);
}

#[test]
fn heads_of_which_half_need_an_old_dependency_and_half_a_new_one() {
    let round = assert_grows_in_step(|size| {
        let half = size.div_ceil(2);
        let old = heads_needing(half, "q", "?d=<3.0.0");
        let new = heads_needing(half, "r", "?d=>=3.0.0");
        let subscriptions = repeated(half, " q#x r#x");
        (format!("{OLD_AND_NEW}{old}{new}"), subscriptions)
    });
    assert!(round.depends_on_order);
}

#[test]
fn operators_that_need_long_ranges_that_do_not_overlap() {
    let round = assert_grows_in_step(|size| {
        let old = needing("a", &format!("<={size}.0.0"));
        let new = needing("z", &format!(">{size}.0.0"));
        (long_channel(size) + &old + &new, "a z".into())
    });
    // There are two Subscriptions, two ranges of `d`, and their clash.
    assert_eq!(cause_count(&round), 5);
}

#[test]
fn a_head_that_needs_a_long_range_that_another_operator_excludes() {
    let round = assert_grows_in_step(|size| {
        let old = format!(", a1, a2<a1 ?d=<={size}.0.0");
        let new = needing("z", &format!(">{size}.0.0"));
        (long_channel(size) + &old + &new, "a z".into())
    });
    assert!(bundles(&round).starts_with(&format!("a1 d{} ", 2 * LARGE)));
}

#[test]
fn an_operator_that_excludes_the_newer_half_of_a_long_range() {
    let round = assert_grows_in_step(|size| {
        let any = needing("a", ">=1.0.0");
        let old = needing("z", &format!("<={size}.0.0"));
        (long_channel(size) + &any + &old, "a z".into())
    });
    assert_eq!(bundles(&round), format!("a2 d{LARGE} z2"));
}

#[test]
fn releases_that_each_pin_their_own_version_of_a_dependency() {
    // `a` pins `m`, which pins `d`.
    let round = assert_grows_in_step(|size| {
        let pinning = repeated(2 * size - 1, ", a^<a# ?m=^.0.0, m^<m# ?d=^.0.0");
        let old = needing("z", &format!("<={size}.0.0"));
        let catalog = format!("{}, a1, m1{pinning}{old}", long_channel(size));
        (catalog, "a z".into())
    });
    assert_eq!(bundles(&round), format!("a{LARGE} d{LARGE} m{LARGE} z2"));
}

#[test]
fn a_head_whose_long_chain_clashes_with_an_earlier_pick() {
    let round = assert_grows_in_step(|size| {
        let heads = ", a1, a2<a1 ?d=>=3.0.0, z1, z2<z1 ?p1x=>=1.0.0";
        (chain_to_old_dependency(size) + heads, "a z".into())
    });
    let held_back = round.held_back.iter().find(|held| held.package == "z");
    let causes = &held_back.unwrap().causes;
    // Besides the links there are the pick, the needs of both heads and of the end, and the clash.
    assert_eq!(count_with_omitted(causes), LARGE + 5);
}

#[test]
fn a_long_failing_chain_beside_two_heads_that_disagree() {
    let round = assert_grows_in_step(|size| {
        let failing = chain_to_old_dependency(size) + &needing("z", ">=3.0.0");
        let heads = "a1 ?d=>=1.0.0, a2<a1 ?d=>=1.0.0 ?e=<3.0.0, b1, b2<b1 ?e=>=3.0.0";
        let catalog = format!("{failing}, {heads}, e1, e2<e1, e3<e2, e4<e3");
        (catalog, "a b p1x z".into())
    });
    assert_eq!(cause_count(&round), LARGE + 5);
}

#[test]
fn a_head_that_a_long_failing_chain_holds_back() {
    let round = assert_grows_in_step(|size| (chain(size) + "a1, a2<a1 ?p1x=>=1.0.0", "a".into()));
    assert_eq!(count_with_omitted(&round.held_back[0].causes), LARGE + 1);
}

#[test]
fn a_head_whose_long_chain_clashes_with_another_subscription() {
    let round = assert_grows_in_step(|size| {
        let catalog = chain_to_old_dependency(size) + &needing("z", ">=3.0.0");
        (catalog + ", a1, a2<a1 ?p1x=>=1.0.0", "a z".into())
    });
    assert_eq!(count_with_omitted(&round.held_back[0].causes), LARGE + 5);
}

#[test]
fn a_long_chain() {
    let round = assert_grows_in_step(|size| {
        let catalog = format!("{}p{}x1", chain(size), size + 1);
        (catalog, "p1x".into())
    });
    assert_eq!(round.install.len(), LARGE + 1);
}

#[test]
fn a_wide_fan_that_is_held_back() {
    let round = assert_grows_in_step(|size| {
        let packages = repeated(size, "p#x1, p#x2<p#x1 ?Gone, ");
        let needs = repeated(size, " ?p#x=>=1.0.0");
        (format!("{packages}a1{needs}"), "a".into())
    });
    assert_eq!(round.held_back.len(), LARGE);
}

#[test]
fn a_long_chain_that_fails_at_its_end() {
    let round = assert_grows_in_step(|size| (chain(size) + "z1", "p1x".into()));
    assert_eq!(cause_count(&round), LARGE + 1);
}

#[test]
fn a_long_chain_whose_end_clashes_with_another_subscription() {
    let round = assert_grows_in_step(|size| {
        let catalog = chain_to_old_dependency(size) + &needing("z", ">=3.0.0");
        (catalog, "p1x z".into())
    });
    // Besides the links there are two Subscriptions, two ranges of `d`, and their clash.
    assert_eq!(cause_count(&round), LARGE + 5);
}

#[test]
fn a_long_failing_chain_whose_bundles_have_other_requirements() {
    let round = assert_grows_in_step(|size| {
        let needs = "?d=>=1.0.0 ?p^x=>=1.0.0 ?s#x=>=1.0.0";
        let link = format!("p#x1 {needs}, p#x2<p#x1 {needs}, s#x1, s#x2<s#x1, ");
        (repeated(size, &link) + OLD_AND_NEW, "p1x".into())
    });
    assert_eq!(cause_count(&round), LARGE + 1);
}

#[test]
fn a_long_failing_chain_whose_links_are_both_a_package_and_an_api() {
    let round = assert_grows_in_step(|size| {
        let words = "+K# ?K^ ?p^x=>=1.0.0";
        let link = format!("p#x1 {words}, p#x2<p#x1 {words}, ");
        (repeated(size, &link) + "z1", "p1x".into())
    });
    assert_eq!(cause_count(&round), LARGE + 1);
}

#[test]
fn a_wide_fan_of_which_every_provider_fails() {
    let round = assert_grows_in_step(|size| {
        let providers = repeated(size, "p#x1 +X ?Gone#, ");
        (providers + "a1 ?X", "a".into())
    });
    assert_eq!(cause_count(&round), LARGE + 2);
}

#[test]
fn a_long_conflict_has_no_rule_that_it_can_do_without() {
    // `a1` needs both chains, of which the one from `p1x` is enough to fail.
    let other = repeated(SMALL, "q#x1 ?q^x=>=1.0.0, ");
    let catalog = format!("{}{other}a1 ?p1x=>=1.0.0 ?q1x=>=1.0.0", chain(SMALL));
    assert_eq!(cause_count(&ask(&catalog, "", "a")), SMALL + 2);
}
