//! What holds of any valid catalog, on small generated ones.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

use super::{api, column, filter, give, needs};
use crate::support::{Folder, package_with, run, seeded};

const PACKAGES: [&str; 3] = ["a", "b", "c"];
const RELEASES: usize = 5;

/// The random choices that place one release in a channel.
#[derive(Debug)]
struct EntryChoices {
    is_in_channel: bool,
    is_skipped_by_head: bool,
    skip_range_start: Option<usize>,
}

/// The random choices that give some bundle one more property.
#[derive(Debug)]
struct PropertyChoices {
    bundle: Index,
    relation: Relation,
    /// The package, or the kind of the API.
    target: &'static str,
    major: usize,
}

#[derive(Clone, Copy, Debug)]
enum Relation {
    ProvidesApi,
    RequiresApi,
    RequiresAtMost,
    RequiresExactly,
}

/// One `--keep`, in two parts.
#[derive(Debug)]
struct KeepRule {
    /// The package and perhaps the channel, as `--subscribe` takes them too.
    subscription: String,
    range: String,
}

prop_compose! {
    fn entry_choices()(
        is_in_channel in prop::bool::weighted(0.8),
        is_skipped_by_head in prop::bool::weighted(0.25),
        skip_range_start in prop::option::weighted(0.3, 1..RELEASES),
    ) -> EntryChoices {
        EntryChoices { is_in_channel, is_skipped_by_head, skip_range_start }
    }
}

prop_compose! {
    fn property_choices()(
        bundle in any::<Index>(),
        relation in select(vec![
            Relation::ProvidesApi,
            Relation::RequiresApi,
            Relation::RequiresAtMost,
            Relation::RequiresExactly,
        ]),
        target in select(&PACKAGES[..]),
        major in 1..=RELEASES,
    ) -> PropertyChoices {
        PropertyChoices { bundle, relation, target, major }
    }
}

prop_compose! {
    fn keep_rule()(
        package in select(&PACKAGES[..]),
        channel in select(&["", "/stable", "/fast"][..]),
        major in 1..=RELEASES,
        form in any::<Index>(),
    ) -> KeepRule {
        let ranges = [
            "head".to_owned(),
            format!(">={major}.0.0"),
            format!("{major}.0.0 || {RELEASES}.0.0"),
            format!("<={major}.0.0"),
        ];
        KeepRule {
            subscription: format!("{package}{channel}"),
            range: form.get(&ranges).clone(),
        }
    }
}

/// Generates a valid channel, in the notation of [`package_with`].
fn channel() -> impl Strategy<Value = String> {
    prop::collection::vec(entry_choices(), RELEASES).prop_map(|releases| {
        let mut entries = Vec::new();
        let mut replaces = String::new();
        let mut skips = String::new();
        for (major, release) in (1..).zip(releases) {
            let range = match release.skip_range_start {
                Some(start) => format!(" skipRange >={start}.0.0 <{major}.0.0"),
                None => String::new(),
            };
            if major == RELEASES {
                entries.push(format!("{major}.0.0{replaces}{skips}{range}"));
            } else if release.is_in_channel {
                entries.push(format!("{major}.0.0{replaces}{range}"));
                if release.is_skipped_by_head {
                    skips += &format!(" skips {major}.0.0");
                } else {
                    replaces = format!(" replaces {major}.0.0");
                }
            }
        }
        entries.join(";")
    })
}

/// Generates packages of two channels, whose bundles provide APIs and require APIs and each other.
fn catalog() -> impl Strategy<Value = Vec<Value>> {
    let channels = prop::collection::vec((channel(), channel()), PACKAGES.len());
    let properties = prop::collection::vec(property_choices(), 4..16);
    (channels, properties).prop_map(|(channels, properties)| {
        let mut documents = Vec::new();
        for (name, (stable, fast)) in PACKAGES.into_iter().zip(&channels) {
            documents.extend(package_with(name, &[("stable", stable), ("fast", fast)]));
        }
        for property in &properties {
            add_property(&mut documents, property);
        }
        documents
    })
}

fn add_property(documents: &mut [Value], choices: &PropertyChoices) {
    let bundles: Vec<&Value> = documents
        .iter()
        .filter(|document| document["schema"] == "olm.bundle")
        .collect();
    let bundle = choices.bundle.get(&bundles)["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let PropertyChoices { target, major, .. } = *choices;
    match choices.relation {
        Relation::ProvidesApi => give(documents, &bundle, "olm.gvk", api(target)),
        Relation::RequiresApi => give(documents, &bundle, "olm.gvk.required", api(target)),
        Relation::RequiresAtMost => needs(documents, &bundle, target, &format!("<={major}.0.0")),
        Relation::RequiresExactly => needs(documents, &bundle, target, &format!("{major}.0.0")),
    }
}

/// Generates a catalog's documents, and the same ones in another order.
fn catalog_and_shuffled() -> impl Strategy<Value = (Vec<Value>, Vec<Value>)> {
    catalog().prop_flat_map(|documents| (Just(documents.clone()), Just(documents).prop_shuffle()))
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

fn check_filter(documents: &[Value], rules: &[KeepRule]) -> Result<(), TestCaseError> {
    let source = Folder::of(documents);
    let args: Vec<String> = rules
        .iter()
        .map(|rule| format!("--keep={}@{}", rule.subscription, rule.range))
        .collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let (outcome, result) = filter(source.arg(), &args);
    prop_assume!(!outcome.stderr.contains("has no version in"));
    outcome.succeeds();
    run(&["validate", result.arg()]).succeeds();

    let still_resolves =
        |subscription: &str| resolves(&result, subscription) || !resolves(&source, subscription);
    for KeepRule { subscription, .. } in rules {
        prop_assert!(still_resolves(subscription), "{subscription}");
    }
    for package in result.names() {
        let graphs = run(&["graph", result.arg(), &package, "-o", "json"]).json();
        for channel in graphs["channels"].as_array().unwrap() {
            let nodes = channel["nodes"].as_array().unwrap();
            let all_reach_head = nodes.iter().all(|node| node["reachesHead"] == true);
            prop_assert!(all_reach_head, "{channel}");

            let name = channel["channel"].as_str().unwrap();
            let oldest = column(&channel["nodes"], "bundle").pop().unwrap();
            let subscription = format!("{package}/{name}@{oldest}");
            prop_assert!(still_resolves(&subscription), "{subscription}");
        }
    }
    Ok(())
}

/// Removes releases one after another, and compares each result with the first catalog.
fn check_removals(stable: &str, fast: &str, majors: &[usize]) -> Result<(), TestCaseError> {
    let documents = package_with("a", &[("stable", stable), ("fast", fast)]);
    let original = Folder::of(&documents);
    let catalog = Folder::of(&documents);
    for major in majors {
        let name = format!("a.v{major}.0.0");
        if !documents.iter().any(|document| document["name"] == name) {
            continue;
        }
        run(&["remove", &name, "--from", catalog.arg()]).succeeds();
        let rendered = run(&["render", catalog.arg()]).succeeds().stdout;
        let as_name = format!("\"name\": \"{name}\"");
        prop_assert!(!rendered.contains(&as_name), "{rendered}");
        run(&["validate", catalog.arg()]).succeeds();
        run(&["diff", original.arg(), catalog.arg()]).succeeds();
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn removing_releases_below_the_head_strands_nobody(
        stable in channel(),
        fast in channel(),
        majors in prop::collection::vec(1..RELEASES, 1..4),
    ) {
        check_removals(&stable, &fast, &majors)?;
    }

    #[test]
    fn a_filtered_catalog_is_valid_and_resolves_and_strands_nothing_that_it_keeps(
        documents in catalog(),
        rules in prop::collection::vec(keep_rule(), 1..3),
    ) {
        check_filter(&documents, &rules)?;
    }

    #[test]
    fn a_catalog_does_not_differ_from_itself_in_any_order(
        (documents, shuffled) in catalog_and_shuffled(),
    ) {
        let old = Folder::of(&documents);
        let new = Folder::of(&shuffled);
        let outcome = run(&["diff", old.arg(), new.arg()]).succeeds();
        prop_assert_eq!(outcome.stdout, "No changes.\n");
    }
}
