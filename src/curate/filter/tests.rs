//! Counts how often `filter` reads packages, and checks that its short cuts keep no more and no less.

use super::{FilterResult, Selection, filter};
use crate::plan::testing::Sketch;

fn keep(catalog: &Sketch, packages: &[&str]) -> FilterResult {
    let selection = Selection {
        keeps: packages.iter().map(|name| name.parse().unwrap()).collect(),
        ..Selection::default()
    };
    filter(catalog, &selection).unwrap()
}

fn keep_a(catalog: &Sketch) -> FilterResult {
    keep(catalog, &["a"])
}

/// Repeats some entries. `N` is a release's number, and `M` that of the one before it.
fn repeat(shape: &str, count: usize) -> String {
    let entries = (1..=count).map(|number| {
        let entry = shape.replace('N', &number.to_string());
        entry.replace('M', &(number - 1).to_string())
    });
    entries.collect::<Vec<_>>().join(",")
}

#[test]
fn packages_are_read_no_more_often_for_more_channels_or_releases() {
    let shapes = [
        "cN:a1",
        "cN:a1 ?Absent",
        "aN<aM ?AbsentN",
        "aN<aM ?b=N.0.0, bN<bM",
        "aN1<aM2 ?b=N.0.0, aN2<aN1 ?b=N.0.0, bN<bM",
        "aN<aM ?KindN, bN<bM +KindN",
        "aN<aM ?b=<=N.0.0 ?c=N.0.0, bN<bM, cN<cM",
    ];
    for shape in shapes {
        let reads = [4, 20].map(|size: usize| {
            let catalog = Sketch::new(&repeat(shape, size));
            keep_a(&catalog);
            catalog.read_counts.take().into_values().sum::<usize>()
        });
        assert_eq!(reads[0], reads[1], "{shape}");
    }
}

#[test]
fn a_release_that_waits_to_be_kept_serves_the_older_dependents_too() {
    let dependencies = "b1<b0, b2<b1, b3<b2, b4<b3 range=<4.0.0, b5<b4";
    let cases: [(&str, &[&str]); _] = [
        ("a2<a1 ?b=2.0.0, a1 ?b=>=1.0.0", &["b2"]),
        (
            "a3<a2 ?b=4.0.0, a2<a1 ?b=1.0.0, a1 ?b=<4.0.0",
            &["b4", "b1"],
        ),
        // `b2` joins the other two, so nothing is added for `a1`.
        (
            "a3<a2 ?b=3.0.0, a2<a1 ?b=1.0.0, a1 ?X, beta:b2 +X",
            &["b3", "b1"],
        ),
        // Only `b2` will do for `a1`, so it is required whatever joins the other two.
        (
            "a3<a2 ?b=3.0.0, a2<a1 ?b=1.0.0, a1 ?b=2.0.0",
            &["b3", "b1", "b2"],
        ),
        // `a1` is content with the pinned `b1`, although `b2` is newer.
        (
            "a3<a2 ?b=1.0.0, a2<a1 ?b=4.0.0, a1 ?b=<3.0.0",
            &["b1", "b4"],
        ),
        // `c3` provides the API too, so nothing older of `b` is added for `a1`.
        (
            "a2<a1 ?b=2.0.0 ?c=3.0.0, a1 ?X ?c=3.0.0, c3 +X, b0 +X",
            &["b2", "c3"],
        ),
    ];
    for (dependents, expected) in cases {
        let result = keep_a(&Sketch::new(&format!("{dependents}, {dependencies}")));
        let required = result
            .additions
            .iter()
            .filter(|it| it.reason.starts_with("`a"));
        let bundles: Vec<&str> = required.map(|it| it.bundle.as_str()).collect();
        assert_eq!(bundles, expected, "{dependents}");
    }
}

#[test]
fn a_long_dependency_is_not_read_again_for_each_package_that_pins_it() {
    let dependency = repeat("zN<zM range=<N.0.0", 100);
    let reads = |dependent_count: usize, has_pins: bool| {
        let names: Vec<String> = (1..=dependent_count).map(|it| "a".repeat(it)).collect();
        let mut entries = dependency.clone();
        for name in &names {
            let release = if has_pins { name.len() } else { 1 };
            entries += &format!(", {name}1 ?z={release}.0.0");
        }
        let catalog = Sketch::new(&entries);
        keep(
            &catalog,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        catalog.read_counts.take()["z"]
    };
    assert_eq!(reads(4, true), reads(20, true));
    assert_eq!(reads(4, false), reads(20, false));
}

#[test]
fn rising_minimums_stay_within_the_resolvers_limit_on_candidates() {
    // The requirements of all these releases have over two million candidates together.
    let catalog = Sketch::new(&repeat("aN<aM ?b=>=N.0.0, bN<bM", 2010));
    let result = keep(&catalog, &["a", "b"]);
    assert!(result.additions.is_empty() && result.uninstallable.is_empty());
}

#[test]
fn a_plan_is_shared_only_with_the_releases_that_it_installs() {
    // The middle release of `a` requires what is missing, or reaches a malformed range in `b1`.
    for range in [">=4.0.0", ">=1.0.0"] {
        let catalog = Sketch::new(&format!(
            "a3<a2 ?b=>=3.0.0, a2<a1 ?b={range}, a1 ?b=>=2.0.0, b3<b2, b2<b1, b1 ?c=bad"
        ));
        let result = keep(&catalog, &["a", "b"]);
        let failed: Vec<&str> = result
            .uninstallable
            .iter()
            .map(|it| it.bundle.as_str())
            .collect();
        assert_eq!(failed, ["a2", "b1"], "{range}");
    }
}

#[test]
fn a_pinned_release_adds_no_channel_if_another_comes_to_hold_it() {
    // OLM would take `b2` from the default channel, but `old` needs it to join `b1` and `b3`.
    let catalog = Sketch::new(
        "a3<a2 ?b=3.0.0, a2<a1 ?b=1.0.0, a1 ?b=2.0.0, b4<b2, b2, old:b3<b2, old:b2<b1, old:b1",
    );
    let additions = keep_a(&catalog).additions;
    let channels: Vec<&str> = additions.iter().map(|it| it.channel.as_str()).collect();
    assert_eq!(channels, ["old"; 3]);
}
