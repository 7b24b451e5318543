//! What holds of any valid catalog, on small generated ones.

use proptest::prelude::*;
use serde_json::Value;

use super::{api, column, filter, give, needs};
use crate::support::{Folder, package_with, run, seeded};

const PACKAGES: [&str; 3] = ["a", "b", "c"];
const RELEASES: usize = 5;

/// Of each release: whether it is in the channel, whether the head skips it, and where its skipRange starts.
fn channel() -> impl Strategy<Value = String> {
    let release = (
        prop::bool::weighted(0.8),
        prop::bool::weighted(0.25),
        prop::option::weighted(0.3, 1..RELEASES),
    );
    prop::collection::vec(release, RELEASES).prop_map(|releases| {
        let (mut entries, mut replaces, mut skips) = (Vec::new(), String::new(), String::new());
        for (major, (is_there, is_skipped, floor)) in (1..).zip(releases) {
            let range = floor
                .map(|floor| format!(" skipRange >={floor}.0.0 <{major}.0.0"))
                .unwrap_or_default();
            if major == RELEASES {
                entries.push(format!("{major}.0.0{replaces}{skips}{range}"));
            } else if is_there {
                entries.push(format!("{major}.0.0{replaces}{range}"));
                match is_skipped {
                    true => skips += &format!(" skips {major}.0.0"),
                    false => replaces = format!(" replaces {major}.0.0"),
                }
            }
        }
        entries.join(";")
    })
}

/// Three packages of two channels, whose bundles provide APIs and require APIs and each other.
fn catalog() -> impl Strategy<Value = Vec<Value>> {
    let property = (
        any::<prop::sample::Index>(),
        0..4,
        0..PACKAGES.len(),
        1..=RELEASES,
    );
    (
        prop::collection::vec((channel(), channel()), 3),
        prop::collection::vec(property, 4..16),
    )
        .prop_map(|(channels, properties)| {
            let package = |(name, (stable, fast)): (&str, &(String, String))| {
                package_with(name, &[("stable", stable), ("fast", fast)])
            };
            let mut documents: Vec<Value> = PACKAGES
                .into_iter()
                .zip(&channels)
                .flat_map(package)
                .collect();
            let bundles: Vec<Value> = documents
                .iter()
                .filter(|it| it["schema"] == "olm.bundle")
                .cloned()
                .collect();
            for (bundle, kind, other, major) in properties {
                let (bundle, other) = (
                    bundle.get(&bundles)["name"].as_str().unwrap(),
                    PACKAGES[other],
                );
                match kind {
                    0 => give(&mut documents, bundle, "olm.gvk", api(other)),
                    1 => give(&mut documents, bundle, "olm.gvk.required", api(other)),
                    2 => needs(&mut documents, bundle, other, &format!("<={major}.0.0")),
                    _ => needs(&mut documents, bundle, other, &format!("{major}.0.0")),
                }
            }
            documents
        })
}

/// What to subscribe to, and a range that matches something in it.
fn keep() -> impl Strategy<Value = (String, String)> {
    let place = (
        prop::sample::select(&PACKAGES[..]),
        prop::sample::select(&["", "/stable", "/fast"][..]),
    );
    (place, 1..=RELEASES, 0..4).prop_map(|((package, channel), major, shape)| {
        let range = match shape {
            0 => "@head".to_owned(),
            1 => format!("@>={major}.0.0"),
            2 => format!("@{major}.0.0 || {RELEASES}.0.0"),
            _ => format!("@<={major}.0.0"),
        };
        (format!("{package}{channel}"), range)
    })
}

fn resolves(catalog: &Folder, subscription: &str) -> bool {
    run(&[
        "resolve",
        catalog.arg(),
        "--subscribe",
        subscription,
        "-o",
        "json",
    ])
    .json()["satisfiable"]
        == true
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_filtered_catalog_is_valid_and_resolves_and_strands_nothing_that_it_keeps(
        documents in catalog(),
        keeps in prop::collection::vec(keep(), 1..3),
    ) {
        let source = Folder::of(&documents);
        let args: Vec<String> = keeps.iter().map(|(place, range)| format!("--keep={place}{range}")).collect();
        let (outcome, result) = filter(source.arg(), &args.iter().map(String::as_str).collect::<Vec<_>>());
        prop_assume!(!outcome.stderr.contains("has no version in"));
        outcome.succeeds();
        run(&["validate", result.arg()]).succeeds();

        for (place, _) in &keeps {
            prop_assert!(resolves(&result, place) || !resolves(&source, place), "{place}");
        }
        for package in result.names() {
            for channel in run(&["graph", result.arg(), &package, "-o", "json"]).json()["channels"].as_array().unwrap() {
                prop_assert!(channel["nodes"].as_array().unwrap().iter().all(|node| node["reachesHead"] == true), "{channel}");
                let place = format!("{package}/{}", channel["channel"].as_str().unwrap());
                let oldest = format!("{place}@{}", column(&channel["nodes"], "bundle").last().unwrap());
                prop_assert!(resolves(&result, &oldest) || !resolves(&source, &oldest), "{oldest}");
            }
        }
    }

    #[test]
    fn a_catalog_does_not_differ_from_itself_in_any_order(
        (documents, shuffled) in catalog().prop_flat_map(|documents| (Just(documents.clone()), Just(documents).prop_shuffle())),
    ) {
        let outcome = run(&["diff", Folder::of(&documents).arg(), Folder::of(&shuffled).arg()]).succeeds();
        prop_assert_eq!(outcome.stdout, "No changes.\n");
    }
}
