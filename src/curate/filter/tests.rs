//! Counts how often `filter` reads packages, and checks that batches keep no more than is needed.

use super::{FilterResult, Selection, filter};
use crate::plan::testing::Sketch;

fn keep_a(catalog: &Sketch) -> FilterResult {
    let selection = Selection {
        keeps: vec!["a".parse().unwrap()],
        ..Selection::default()
    };
    filter(catalog, &selection).unwrap()
}

#[test]
fn packages_are_read_no_more_often_for_more_channels_or_releases() {
    // `N` is a release's number, and `M` that of the one before it.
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
            let entries = (1..=size).map(|number| {
                let entry = shape.replace('N', &number.to_string());
                entry.replace('M', &(number - 1).to_string())
            });
            let catalog = Sketch::new(&entries.collect::<Vec<_>>().join(","));
            keep_a(&catalog);
            catalog.read_count.get()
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
        ("a3<a2 ?b=3.0.0, a2<a1 ?b=1.0.0, a1 ?b=2.0.0", &["b3", "b1"]),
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
