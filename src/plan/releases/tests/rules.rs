//! One small case for each rule of a plan.

use serde_json::{Value, json};

use super::{cluster, limited, needing, plan};
use crate::plan::OpenShiftRelease;
use crate::plan::releases::{ReleasePlan, releases_between};
use crate::plan::testing::{Sketch, csv};

fn plan_for(installed: &[&str], catalogs: &[Sketch]) -> ReleasePlan {
    plan(&cluster(&catalogs[0], installed), catalogs)
}

/// Asserts the required part of the text, with each line break and indent as ` | `.
#[track_caller]
fn check(installed: &[&str], catalogs: &[Sketch], expected: &str) {
    let text = plan_for(installed, catalogs).to_string();
    let (required, _) = text.split_once("\n\n").unwrap_or_default();
    let lines: Vec<&str> = required.lines().map(str::trim).collect();
    assert_eq!(lines.join(" | "), expected, "{text}");
}

#[test]
fn what_is_not_required_is_shown_apart() {
    let catalogs = ["a1, a2<a1", "a1, a2<a1, next:a3<a2"].map(Sketch::new);
    let plan = plan_for(&["a1"], &catalogs);
    assert!(plan.stages.iter().all(|stage| stage.actions.is_empty()));
    let optional: Vec<String> = plan.optional.iter().map(ToString::to_string).collect();
    let expected = [
        "ns/a: 1.0.0 -> 2.0.0 in channel stable",
        "ns/a: 2.0.0 -> 3.0.0 in channel next",
    ];
    assert_eq!(optional, expected);
}

#[test]
fn an_upgrade_comes_as_late_as_it_can_and_goes_no_further_than_it_must() {
    let line = "a1, a2<a1, a3<a2";
    check(
        &["a1"],
        &[line, line, "a3<a2"].map(Sketch::new),
        "Before upgrading to 4.18 | ns/a: 1.0.0 -> 2.0.0 in channel stable, because the 4.18 \
         catalog has no upgrade from 1.0.0",
    );
}

#[test]
fn an_upgrade_comes_early_if_its_door_closes() {
    check(
        &["a1"],
        &["a1, a2<a1", "a1, next:a2", "a2"].map(Sketch::new),
        "Before upgrading to 4.17 | ns/a: 1.0.0 -> 2.0.0 in channel stable, because the 4.18 \
         catalog has no upgrade from 1.0.0",
    );
}

#[test]
fn a_channel_that_is_gone_is_left_for_one_that_lasts() {
    check(
        &["old:a1"],
        &["old:a1", "a1, fast:a1", "fast:a1"].map(Sketch::new),
        "On 4.17 | ns/a: channel old is not in the catalog; switch to channel fast",
    );
}

#[test]
fn the_limit_is_that_of_the_installed_csv_and_not_of_the_catalog() {
    let line = || Sketch::new("a1, a2<a1");
    check(
        &["a1"],
        &[limited(line(), "a1", 17), line(), line()],
        "Before upgrading to 4.18 | ns/a: 1.0.0 -> 2.0.0 in channel stable, because 1.0.0 does not \
         allow 4.18: its `olm.maxOpenShiftVersion` is `4.17`",
    );
    check(&["a1"], &[line(), limited(line(), "a1", 16)], "");
}

#[test]
fn a_blocked_operator_does_not_end_the_plan_of_its_neighbour() {
    check(
        &["a1", "b1"],
        &["a1, b1", "b1, b2<b1", "b2"].map(Sketch::new),
        "Before upgrading to 4.17 | ns/a: BLOCKED, the package is not in the 4.17 catalog or any \
         later one that was given | Before upgrading to 4.18 | ns/b: 1.0.0 -> 2.0.0 in channel \
         stable, because the 4.18 catalog has no upgrade from 1.0.0",
    );
}

#[test]
fn a_csv_with_no_subscription_blocks_by_its_limit() {
    let catalogs = [limited(Sketch::new("a1"), "a1", 16), Sketch::new("a1")];
    let mut state = cluster(&catalogs[0], &["a1"]);
    state.subscriptions.clear();
    let blockers = plan(&state, &catalogs).blockers;
    assert_eq!(blockers.len(), 1);
    assert!(blockers[0].message.contains("`a1` has no Subscription"));
}

#[test]
fn a_neighbour_moves_with_the_same_install_plan() {
    let catalogs = ["a1, a2<a1, b1, b2<b1", "a2, b1, b2<b1"].map(Sketch::new);
    let stage = &plan_for(&["a1", "b1"], &catalogs).stages[0];
    let moved = [&stage.actions, &stage.alongside].map(|own| (own.len(), own[0].to.as_str()));
    assert_eq!(moved, [(1, "a2"), (1, "b2")]);
}

#[test]
fn a_neighbour_that_would_be_harmed_is_moved_out_of_the_way() {
    check(
        &["a1", "b1"],
        &["a1, a2<a1, b1, b2<b1, old:b1", "a2, old:b1"].map(Sketch::new),
        "Before upgrading to 4.17 | ns/a: 1.0.0 -> 2.0.0 in channel stable, because the 4.17 \
         catalog has no upgrade from 1.0.0 | ns/b: another operator's InstallPlan needs this \
         change of channel; switch to channel old",
    );
}

#[test]
fn a_new_dependency_must_get_through_as_well() {
    check(
        &["a1"],
        &[
            "a1, a2<a1 ?X, b1 +X, b2<b1 +X",
            "a2, b2 +X, b3<b2 +X",
            "a2, b3",
        ]
        .map(Sketch::new),
        "Before upgrading to 4.17 | ns/a: 1.0.0 -> 2.0.0 in channel stable, because the 4.17 \
         catalog has no upgrade from 1.0.0 | ns/b: install 2.0.0 in channel stable; another \
         operator requires it | Before upgrading to 4.18 | ns/b: 2.0.0 -> 3.0.0 in channel \
         stable, because the 4.18 catalog has no upgrade from 2.0.0",
    );
}

fn with_crd(catalog: Sketch, bundle: &str, version: &str, schema: &Value) -> Sketch {
    let version = json!({
        "name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema},
    });
    let crd = json!({
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "xs.example.com"},
        "spec": {"versions": [version]},
    });
    catalog.holding(bundle, &[csv(json!({})), crd])
}

#[test]
fn a_blocker_says_what_stops_the_upgrade_that_would_help() {
    let line = || Sketch::new("a1, a2<a1");
    let object = json!({"type": "object"});
    let drops_version = with_crd(with_crd(line(), "a1", "v1", &object), "a2", "v2", &object);
    for (first, cause) in [
        (needing(line(), "a2", 17), "`minKubeVersion` `1.30.0`"),
        (Sketch::new("a1, a2<a1 ?X"), "OLM does not upgrade it"),
        (drops_version, "risk of data loss"),
    ] {
        let plan = plan_for(&["a1"], &[first, Sketch::new("a2")]);
        assert!(plan.stages[0].actions.is_empty(), "{plan}");
        assert!(plan.blockers[0].message.contains(cause), "{plan}");
    }
}

#[test]
fn findings_of_one_check_are_folded() {
    let mut first = Sketch::new("a1, a2<a1, a3<a2");
    for (bundle, maximum) in [("a1", 9), ("a2", 8), ("a3", 7)] {
        let size = json!({"type": "integer", "maximum": maximum});
        let schema = json!({"type": "object", "properties": {"size": size}});
        first = with_crd(first, bundle, "v1", &schema);
    }
    let plan = plan_for(&["a1"], &[first, Sketch::new("a3")]);
    let counts: Vec<usize> = plan.crd_findings.iter().map(|own| own.count).collect();
    assert_eq!(counts, [2], "{plan}");
}

#[test]
fn a_way_that_the_resolver_does_not_take_is_uncertain() {
    let plan = plan_for(&["a1"], &["a1", "a2<a1 ?X"].map(Sketch::new));
    assert!(
        plan.uncertain[0].contains("4.17 has an upgrade for it, but"),
        "{plan}"
    );
}

#[test]
fn the_release_after_4_22_is_5_0() {
    let release = |text| OpenShiftRelease::parse(text).unwrap();
    let between = releases_between(release("4.22"), release("5.1")).unwrap();
    assert_eq!(between, ["4.22", "5.0", "5.1"].map(release));
    assert!(releases_between(release("4.17"), release("4.16")).is_err());
}
