//! `filter` for a cluster, and the switches of channel that it follows.

use serde_json::{Value, json};

use super::{api, channels, column, filter, give, needs};
use crate::status::cluster::{awaiting, csv, installed, merged, subscription};
use crate::support::{Folder, Outcome, package, package_with, run};

const LINE: &str = "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0; 2.0.0 replaces 1.2.0";

/// Each channel upgrades only from the head of the one before.
const RELEASE_CHANNELS: [(&str, &str); 4] = [
    ("v3", "3.0.0 replaces 2.1.0"),
    ("v2", "2.0.0 replaces 1.1.0; 2.1.0 replaces 2.0.0"),
    ("v1", "1.0.0; 1.1.0 replaces 1.0.0"),
    ("v0", "0.1.0"),
];

/// Saves objects, and returns the path of the file with the folder that holds it.
pub fn state_file(objects: &[Value]) -> (Folder, String) {
    let folder = Folder::new();
    folder.write_json("state.json", objects);
    let path = format!("{}/state.json", folder.arg());
    (folder, path)
}

/// Makes a ClusterExtension that has a version installed. `filter` adds to `spec.source.catalog`.
pub fn extension(package: &str, version: &str, filter: Value) -> Value {
    let catalog = merged(filter, json!({"packageName": package}));
    let bundle = json!({"name": format!("{package}.v{version}"), "version": version});
    json!({
        "apiVersion": "olm.operatorframework.io/v1",
        "kind": "ClusterExtension",
        "metadata": {"name": package},
        "spec": {"namespace": "shop", "source": {"sourceType": "Catalog", "catalog": catalog}},
        "status": {"install": {"bundle": bundle}},
    })
}

fn running(package: &str, channel: &str, version: &str) -> Vec<Value> {
    let patch = json!({"spec": {"channel": channel}});
    vec![
        merged(installed(package, version), patch),
        csv(package, version),
    ]
}

fn cut(source: &[Value], objects: &[Value], args: &[&str]) -> (Outcome, Folder) {
    let (_folder, state) = state_file(objects);
    let args = [&["--state", &state, "-o", "json"], args].concat();
    filter(Folder::of(source).arg(), &args)
}

/// Returns the versions that are kept of each package, as in `a 1.0.0 2.0.0; b 1.0.0`.
#[track_caller]
fn versions(outcome: &Outcome) -> String {
    assert_eq!(outcome.code, Some(0), "{outcome:?}");
    let report = outcome.json();
    assert_eq!(report["uncertain"], Value::Null);
    let describe = |package: &Value| {
        let mut text = package["name"].as_str().unwrap().to_owned();
        for bundle in package["bundles"].as_array().unwrap() {
            let (_, version) = bundle.as_str().unwrap().split_once(".v").unwrap();
            text += &format!(" {version}");
        }
        text
    };
    let packages = report["packages"].as_array().unwrap();
    Vec::from_iter(packages.iter().map(describe)).join("; ")
}

#[test]
fn what_runs_is_kept_with_its_way_up_and_what_that_requires() {
    let mut source = [package("a", LINE), package("b", LINE), package("c", LINE)].concat();
    needs(&mut source, "a.v2.0.0", "b", "<2.0.0");
    let (outcome, _) = cut(&source, &running("a", "stable", "1.1.0"), &[]);
    assert_eq!(versions(&outcome), "a 1.1.0 1.2.0 2.0.0; b 1.2.0");
    assert_eq!(outcome.json()["operators"][0]["target"], "a.v2.0.0");
}

#[test]
fn the_step_of_an_operator_that_another_holds_back_is_kept() {
    let mut source = [
        package("a", "1.0.0; 1.1.0 replaces 1.0.0"),
        package("b", &format!("{LINE} skipRange <2.0.0")),
    ]
    .concat();
    needs(&mut source, "a.v1.1.0", "b", "<1.2.0");
    let state = [
        running("a", "stable", "1.0.0"),
        running("b", "stable", "1.0.0"),
    ];
    let (outcome, _) = cut(&source, &state.concat(), &[]);
    assert_eq!(versions(&outcome), "a 1.0.0 1.1.0; b 1.0.0 1.1.0 2.0.0");
}

#[test]
fn the_subscribed_channel_stays_and_switches_lead_on_to_the_default() {
    let source = package_with("a", &RELEASE_CHANNELS);
    let state = running("a", "v1", "1.0.0");
    let (outcome, result) = cut(&source, &state, &[]);
    assert_eq!(versions(&outcome), "a 1.0.0 1.1.0 2.0.0 2.1.0 3.0.0");
    let switches = &outcome.json()["operators"][0]["switches"];
    assert_eq!(*switches, json!(["v2", "v3"]));
    assert_eq!(channels(result.arg(), "a").len(), 3);

    let (outcome, _) = cut(&source, &state, &["--keep", "a/v1@head"]);
    assert_eq!(versions(&outcome), "a 1.0.0 1.1.0");
}

#[test]
fn a_way_that_cannot_reach_the_default_channel_goes_as_far_as_it_can() {
    let source = package_with("a", &[&[("v4", "4.0.0")], &RELEASE_CHANNELS[..]].concat());
    let (outcome, _) = cut(&source, &running("a", "v1", "1.1.0"), &[]);
    assert_eq!(versions(&outcome), "a 1.1.0 2.0.0 2.1.0 3.0.0");
}

#[test]
fn a_channel_that_is_gone_is_left_for_one_that_leads_on() {
    let source = package_with("a", &RELEASE_CHANNELS);
    let (outcome, _) = cut(&source, &running("a", "gone", "2.0.0"), &[]);
    assert_eq!(versions(&outcome), "a 2.0.0 2.1.0 3.0.0");
    assert!(outcome.stderr.contains("no channel `gone`"), "{outcome:?}");

    let (outcome, _) = cut(&source, &running("a", "gone", "0.1.0"), &[]);
    assert_eq!(versions(&outcome), "a 0.1.0");
    assert_eq!(outcome.json()["operators"][0]["switches"], json!(["v0"]));
}

#[test]
fn from_follows_a_switch_by_itself() {
    let source = Folder::of(&package_with("a", &RELEASE_CHANNELS));
    let (outcome, result) = filter(source.arg(), &["--from", "a@1.0.0", "-o", "json"]);
    assert_eq!(versions(&outcome), "a 1.0.0 1.1.0 2.0.0 2.1.0 3.0.0");
    assert_eq!(
        column(&outcome.json()["additions"], "channel"),
        ["v1", "v2", "v2"]
    );
    let path = ["path", result.arg(), "a", "--from", "1.0.0"];
    run(&[&path[..], &["--switch-channels"]].concat()).succeeds();
}

#[test]
fn planned_starting_and_unsubscribed_bundles_are_kept() {
    let covering = format!("{LINE} skipRange <2.0.0");
    let source = ["a", "b", "c", "d"].map(|name| package(name, &covering));
    let state = [
        merged(installed("a", "1.0.0"), awaiting("a.v1.1.0")),
        csv("a", "1.0.0"),
        merged(
            subscription("b"),
            json!({"spec": {"startingCSV": "b.v1.2.0"}}),
        ),
        csv("c", "1.1.0"),
        subscription("d"),
    ];
    let (outcome, _) = cut(&source.concat(), &state, &[]);
    assert_eq!(
        versions(&outcome),
        "a 1.0.0 1.1.0 2.0.0; b 1.2.0 2.0.0; c 1.1.0; d 2.0.0"
    );
}

#[test]
fn an_extension_keeps_its_way_within_its_range() {
    let source = package("a", LINE);
    let kept = |filter| versions(&cut(&source, &[extension("a", "1.0.0", filter)], &[]).0);
    assert_eq!(kept(json!({})), "a 1.0.0 1.1.0 1.2.0 2.0.0");
    assert_eq!(kept(json!({"version": "<1.2.0"})), "a 1.0.0 1.1.0");
    assert_eq!(
        kept(json!({"version": "1.1.x", "channels": ["gone"]})),
        "a 1.0.0 1.1.0"
    );
}

#[test]
fn every_operator_that_the_source_fails_is_named() {
    let source = [package("a", LINE), package("b", LINE)].concat();
    let foreign = [
        running("x", "stable", "1.0.0"),
        running("y\u{1b}[2J", "stable", "1.0.0"),
    ]
    .concat();
    let state = [foreign.clone(), running("a", "stable", "0.5.0")].concat();
    let (outcome, _) = cut(&source, &state, &[]);
    assert_eq!(versions(&outcome), "a 2.0.0");
    for words in [
        "shop/x: the source has no package `x`",
        r"no package `y\u{1b}[2J`",
        "no upgrades lead from `a.v0.5.0`",
        "does not have the installed `a.v0.5.0`",
    ] {
        assert!(outcome.stderr.contains(words), "{outcome:?}");
    }
    assert!(!outcome.stderr.contains('\u{1b}'));

    let (outcome, result) = cut(&source, &foreign, &[]);
    outcome.fails_with(&["nothing to keep", "`x`"]);
    assert!(result.names().is_empty());
}

#[test]
fn a_namespace_or_a_catalog_narrows_the_cluster() {
    let source = [package("a", LINE), package("b", LINE)].concat();
    let elsewhere = json!({"metadata": {"namespace": "lab"}, "spec": {"source": "other"}});
    let state = [subscription("a"), merged(subscription("b"), elsewhere)];
    let kept = |args| versions(&cut(&source, &state, args).0);
    assert_eq!(kept(&[]), "a 2.0.0; b 2.0.0");
    assert_eq!(kept(&["-n", "lab"]), "b 2.0.0");
    assert_eq!(kept(&["--state-catalog", "main"]), "a 2.0.0");
    let (outcome, _) = cut(&source, &state, &["--state-catalog", "mian"]);
    outcome.fails_with(&["no catalog `mian`", "`main` and `other`"]);
}

#[test]
fn a_package_is_kept_whole_if_a_cut_would_change_what_olm_chooses() {
    // Without its default channel, `b` would get `z` for one, which OLM would then prefer to `m`.
    let mut source = [
        package("a", "1.0.0"),
        package_with("b", &[("stable", "1.0.0"), ("m", "2.0.0"), ("z", "3.0.0")]),
    ]
    .concat();
    give(&mut source, "a.v1.0.0", "olm.gvk.required", api("B"));
    give(&mut source, "b.v2.0.0", "olm.gvk", api("B"));
    give(&mut source, "b.v3.0.0", "olm.gvk", api("B"));
    let (outcome, result) = cut(&source, &[subscription("a")], &["--keep", "b/z"]);
    assert_eq!(versions(&outcome), "a 1.0.0; b 1.0.0 2.0.0 3.0.0");
    assert_eq!(outcome.json()["keptWhole"], json!(["b"]));
    let plan = run(&["resolve", result.arg(), "--subscribe", "a", "-o", "json"]).json();
    assert_eq!(column(&plan["install"], "bundle"), ["a.v1.0.0", "b.v2.0.0"]);
}

#[test]
fn all_bad_selections_are_reported_at_once() {
    let source = Folder::of(&[package("a", LINE), package("b", LINE)].concat());
    let args = [
        ["--keep", "x/one"],
        ["--keep", "x/two"],
        ["--keep", "a/fast"],
        ["--keep", "a@>9.0.0"],
        ["--from", "b@0.5.0"],
    ];
    let (outcome, result) = filter(source.arg(), &args.concat());
    outcome.fails_with(&[
        "no package `x`",
        "`fast`",
        "no version in `>9.0.0`",
        "`b.v0.5.0` has no upgrade path",
        "4 selections",
    ]);
    assert!(result.names().is_empty());
}
