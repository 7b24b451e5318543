//! One situation for each of OLM's rules.

use super::*;
use crate::plan::testing::gvk;

#[track_caller]
fn check(catalog: &str, installed: &str, subscriptions: &str, expected: &str) {
    let round = ask(catalog, installed, subscriptions);
    assert_eq!(
        (bundles(&round).as_str(), round.depends_on_order),
        (expected, false),
        "{round}"
    );
}

fn rounds(catalog: &str, installed: &str, subscriptions: &str) -> Vec<String> {
    let catalog = Sketch::new(catalog);
    let request = ResolveRequest {
        all_rounds: true,
        ..request(&catalog, installed, subscriptions)
    };
    answer(&catalog, &request).rounds().map(bundles).collect()
}

fn replaced(round: &Resolution) -> (String, Option<&str>) {
    (bundles(round), round.install[0].replaces.as_deref())
}

#[test]
fn a_fresh_install_takes_the_head() {
    check(LINE, "", "a/stable", "a3");
}

#[test]
fn an_upgrade_moves_one_edge_a_round() {
    assert_eq!(rounds(LINE, "a1", "a/stable"), ["a2", "a3", ""]);
}

#[test]
fn starting_csv_counts_only_until_something_is_installed() {
    assert_eq!(rounds(LINE, "", "a/stable@a1"), ["a1", "a2", "a3", ""]);
    check(LINE, "a2", "a/stable@a1", "a3");
}

#[test]
fn nothing_resolves_while_the_old_csv_is_still_there() {
    assert_eq!(
        ask(LINE, "unsubscribed:a1 a2", "a/stable")
            .failure
            .unwrap()
            .olm_message,
        "constraints not satisfiable: @existing/ns//a1, @existing/ns//a2 and \
         main/ns/stable/a3 originate from package a, \
         clusterserviceversion a1 exists and is not referenced by a subscription, \
         subscription a exists, \
         subscription a requires at least one of main/ns/stable/a3 or @existing/ns//a2"
    );
}

#[test]
fn fail_forward_passes_a_failed_csv() {
    let with_phase = |phase: &str, fail_forward| {
        let catalog = Sketch::new(LINE);
        let mut request = ResolveRequest {
            fail_forward,
            ..request(&catalog, "unsubscribed:a1 a2", "a/stable")
        };
        request.csvs[0].phase = Some(phase.into());
        request.csvs[1].phase = Some("Failed".into());
        request.csvs[1].replaces = Some("a1".into());
        answer(&catalog, &request)
    };
    assert_eq!(
        replaced(&with_phase("Replacing", true)),
        ("a3".into(), Some("a2"))
    );
    assert_unsatisfiable(
        &with_phase("Replacing", false),
        &["clusterserviceversion a1 exists"],
    );
    let message =
        "error using catalogsource ns/@existing: csv ns/a1 in phase Failed instead of Replacing";
    assert_aborts(&with_phase("Failed", true), message);
}

#[test]
fn the_successor_nearest_the_head_wins() {
    assert_eq!(
        replaced(&ask(
            "a1, a2<a1, a3<a2 range=<3.0.0, a4<a3",
            "a1",
            "a/stable"
        )),
        ("a3".into(), Some("a1"))
    );
    check("a1, a2<a1, a3<a1 skips=a2", "a1", "a/stable", "a3");
    check("a1, a2<a1, a3<a1 skips=a2", "a2", "a/stable", "a3");
}

#[test]
fn only_starting_csv_installs_a_skipped_entry() {
    check("a1, a2<a1, a3<a2 skips=a2", "a1", "a/stable", "");
    check("a1, a2<a1, a3<a2 skips=a2", "", "a/stable@a2", "a2");
}

#[test]
fn a_channel_that_cannot_be_ordered_aborts_the_round() {
    let chains =
        r#"but 2 replacement chains were found in channel "stable" of package "a": a1, a2"#;
    assert_aborts(&ask("a1, a2 range=<2.0.0", "", "a/stable"), chains);
    assert_aborts(
        &ask("a1, a2<a1, a3<a1", "", "a/stable"),
        ": a2...a1, a3...a1",
    );
    assert_aborts(&ask("a1<a2, a2<a1", "", "a/stable"), "no channel heads");
    assert_aborts(
        &ask("a1<a2, a2<a1, a3<a2", "", "a/stable"),
        r#"chain of replacement beginning with "a3""#,
    );
    assert_aborts(
        &ask("a1 ?X, b1 +X, beta:b2 +X, beta:b3", "", "a"),
        r#"in channel "beta" of package "b""#,
    );
    check("a1 ?X, b1 +X, beta:b2, beta:b3", "", "a", "a1 b1");
    check("a1, a2", "", "a/stable@a1", "a1");
}

#[test]
fn no_channel_means_all_with_the_default_first() {
    check("a1, beta:a2", "", "a", "a1");
    let round = ask("a1, beta:a1, beta:a2<a1", "a1", "a");
    assert_eq!(
        (bundles(&round).as_str(), round.install[0].channel.as_str()),
        ("a2", "beta")
    );
}

#[test]
fn a_subscription_to_nothing_fails_even_when_installed() {
    let missing = "no operators found in channel fast of package a \
                   in the catalog referenced by subscription a";
    assert_unsatisfiable(
        &ask("a1", "a1", "a/fast"),
        &["subscription a exists", missing],
    );
    assert_unsatisfiable(
        &ask("a1", "", "b"),
        &["no operators found in package b in the catalog"],
    );
    assert_unsatisfiable(
        &ask("a1", "", "a/stable@a7"),
        &["no operators found with name a7 in channel stable"],
    );
}

#[test]
fn one_manual_subscription_holds_the_whole_plan() {
    let catalog = Sketch::new("a1, b1, c1");
    let mut request = request(&catalog, "", "a b c");
    assert!(!answer(&catalog, &request).needs_approval);
    request.subscriptions[2].is_manual = true;
    let round = answer(&catalog, &request);
    assert_eq!(
        (bundles(&round).as_str(), round.needs_approval),
        ("a1 b1 c1", true)
    );
}

#[test]
fn one_bundle_in_two_channels_is_two_rivals() {
    let clauses = [
        "subscription a requires main/ns/stable/a1",
        "subscription a-2 exists",
        "originate from package a",
    ];
    assert_unsatisfiable(&ask("a1, beta:a1", "", "a/stable a/beta"), &clauses);
    check("a1, beta:a1", "", "a/stable a/stable", "a1");
}

#[test]
fn an_api_has_one_owner() {
    let clause = "main/ns/stable/a1 and main/ns/stable/b1 provide X (example.com/v1)";
    assert_unsatisfiable(
        &ask("a1 +X, b1 +X", "", "a b"),
        &[clause, "subscription b requires"],
    );
    check("a1 +X, a2<a1 +X +X", "", "a", "a1");
}

#[test]
fn a_dependency_gets_a_subscription_of_its_own() {
    let round = ask("a1 ?X, b1 +X, b2<b1", "", "a");
    assert_eq!(bundles(&round), "a1 b1");
    assert_eq!(round.install[0].new_subscription, None);
    assert_eq!(
        round.install[1].new_subscription.as_deref(),
        Some("b-stable-main-ns")
    );
    assert_eq!(
        rounds("a1 ?X ?b=1.x, b1 +X, b2<b1 +X", "", "a"),
        ["a1 b1", ""]
    );
    assert_eq!(
        rounds("a1 ?X, b1 +X, b2<b1 +X", "", "a b@b1"),
        ["a1 b1", "b2", ""]
    );
}

#[test]
fn a_skipped_entry_supplies_nothing() {
    let clause = "bundle a1 requires an operator providing an API \
                  with group: example.com, version: v1, kind: X";
    assert_unsatisfiable(
        &ask("a1 ?X, b1 +X, b2<b1, b3<b2 skips=b1", "", "a"),
        &["subscription a requires", clause],
    );
}

#[test]
fn an_infeasible_head_is_passed_over_in_silence() {
    assert_eq!(rounds("a1, a2<a1 ?X", "", "a"), ["a1", ""]);
}

/// Each catalog is its namespace, name, priority and content.
fn across(
    catalogs: &[(&str, &str, i64, &str)],
    change: impl Fn(&mut ResolveRequest),
) -> Resolution {
    let sketches: Vec<Sketch> = catalogs
        .iter()
        .map(|(.., content)| Sketch::new(content))
        .collect();
    let mut sources = Vec::new();
    let mut catalog_sources = Vec::new();
    for (&(namespace, name, priority, _), sketch) in catalogs.iter().zip(&sketches) {
        sources.push(Source {
            namespace: Some(namespace),
            ..Source::named(name, sketch)
        });
        catalog_sources.push(CatalogSource {
            namespace: Some(namespace.into()),
            name: name.into(),
            priority,
            ..CatalogSource::default()
        });
    }
    let mut request = ResolveRequest {
        catalog_sources,
        ..request(&sketches[0], "", "a")
    };
    change(&mut request);
    resolve(&sources, &request, &Budget::default()).unwrap()
}

#[test]
fn catalogs_rank_by_requirer_then_priority_then_namespace_then_name() {
    let chosen = |catalogs: &[_]| bundles(&across(catalogs, |_| {}));
    assert_eq!(
        chosen(&[("ns", "main", 0, "a1 ?X, z1 +X"), ("ns", "top", 9, "b1 +X")]),
        "a1 z1"
    );
    let main = ("ns", "main", 0, "a1 ?X");
    let low = ("ns", "low", 0, "b1 +X");
    assert_eq!(chosen(&[main, low, ("ns", "top", 9, "c1 +X")]), "a1 c1");
    assert_eq!(chosen(&[main, ("ns", "top", 0, "c1 +X"), low]), "a1 b1");
    assert_eq!(
        chosen(&[main, ("olm", "low", 0, "b1 +X"), ("ns", "top", 0, "c1 +X")]),
        "a1 c1"
    );
}

#[test]
fn a_namespace_sees_its_own_catalogs_and_the_global_ones() {
    let catalogs = [
        ("ns", "main", 0, "a1 ?X"),
        ("olm", "global", 0, "b1 +X"),
        ("other", "private", 9, "c1 +X"),
    ];
    assert_eq!(bundles(&across(&catalogs, |_| {})), "a1 b1");
    assert_eq!(
        bundles(&across(&catalogs, |request| request.global_namespace =
            Some("other".into()))),
        "a1 c1"
    );
    assert_unsatisfiable(
        &across(&catalogs, |request| request.excludes_global_catalogs = true),
        &["bundle a1 requires"],
    );
    let elsewhere = across(&catalogs, |request| {
        request.subscriptions[0].source = Some("private".into());
        request.subscriptions[0].source_namespace = Some("other".into());
    });
    assert_unsatisfiable(
        &elsewhere,
        &["no operators found from catalog private in namespace other"],
    );
}

#[test]
fn default_channels_of_all_packages_come_first() {
    check("a1 ?X, b1, c1 +X, beta:b2 +X", "", "a", "a1 c1");
}

#[test]
fn an_unsubscribed_csv_supplies_and_stays() {
    check("a1 ?X, b1 +X, b2<b1 +X", "unsubscribed:b1", "a", "a1");
}

#[test]
fn two_installed_csvs_of_a_package_abort_a_requirement_on_it() {
    let round = ask("a1 ?X, b1 +X, b2<b1 +X", "unsubscribed:b1 b2", "a b");
    assert_aborts(
        &round,
        r#"2 replacement chains were found in channel "" of package "b": b1, b2"#,
    );
}

#[test]
fn a_dependent_holds_its_provider_back_until_the_api_moves() {
    check("a1 +X, a2<a1, b1 ?X", "a1 b1", "a b", "");
    check("a1 +X, a2<a1, b1 ?X, b2<b1 +X", "a1 b1", "a b", "a2 b2");
}

#[test]
fn bundles_that_need_each_other_move_together() {
    check("a1, a2<a1 +X ?Y, b1, b2<b1 +Y ?X", "a1 b1", "a b", "a2 b2");
}

#[test]
fn a_deprecated_bundle_is_never_chosen() {
    check("a1, a2<a1 deprecated", "", "a", "a1");
    check("a1 deprecated, a2<a1", "a1", "a", "a2");
    assert_unsatisfiable(
        &ask("a1 deprecated", "a1", "a"),
        &["bundle @existing/ns//a1 is deprecated"],
    );
}

#[test]
fn rivals_for_an_api_are_settled_at_random() {
    let round = ask("a1, a2<a1 +X, b1, b2<b1 +X", "a1 b1", "a b");
    assert_eq!(
        (bundles(&round).as_str(), round.depends_on_order),
        ("a2", true)
    );
    assert!(
        round.notes[0]
            .to_string()
            .ends_with("another order installs `b2` instead of `a2`"),
        "{round}"
    );
}

#[test]
fn an_unsubscribed_dependent_may_keep_the_old_provider() {
    assert!(ask("a1 +X, a2<a1 +X, b1 ?X", "a1 unsubscribed:b1", "a").depends_on_order);
}

#[test]
fn a_skip_range_that_holds_its_own_version_does_nothing() {
    check("a1, a2<a1 range=<=2.0.0", "a2", "a", "");
}

#[test]
fn rounds_that_repeat_end_with_a_note() {
    let catalog = Sketch::new("a1 range=2.0.0, a2<a1");
    let resolution = answer(
        &catalog,
        &ResolveRequest {
            all_rounds: true,
            ..request(&catalog, "a1", "a")
        },
    );
    assert_eq!(
        resolution.rounds().map(bundles).collect::<Vec<_>>(),
        ["a2", "a1"]
    );
    assert!(
        resolution.later_rounds[0].notes[0]
            .to_string()
            .contains("loops forever")
    );
}

#[test]
fn an_installed_csv_keeps_the_properties_that_it_came_with() {
    let catalog = Sketch::new("a1 ?X, b1");
    let mut request = request(&catalog, "unsubscribed:b1", "a");
    request.csvs[0].properties =
        Some(json!({"properties": [{"type": "olm.gvk", "value": gvk("X")}]}).to_string());
    assert_eq!(bundles(&answer(&catalog, &request)), "a1");
    request.csvs[0].properties = Some("{".into());
    assert_aborts(
        &answer(&catalog, &request),
        r#"failed to retrieve properties of csv "b1""#,
    );
}

#[test]
fn a_successor_excludes_a_csv_that_names_no_package() {
    let catalog = Sketch::new("a1, a2<a1, b1 ?X");
    let mut request = request(&catalog, "a1", "a b");
    request.csvs[0].properties =
        Some(json!({"properties": [{"type": "olm.gvk", "value": gvk("X")}]}).to_string());
    assert_eq!(bundles(&answer(&catalog, &request)), "b1");
}

#[test]
fn a_slash_in_the_chosen_channel_aborts_the_round() {
    assert_aborts(
        &ask("x/y:a1", "", "a"),
        "unable to parse identifier main/ns/x/y/a1 for source info",
    );
}

#[test]
fn only_reachable_packages_are_read() {
    let catalog = Sketch::new("a1 ?X, b1 +X ?c=1.0.0, c1, d1 ?X, e1 +Y");
    assert_eq!(
        bundles(&answer(&catalog, &request(&catalog, "", "a"))),
        "a1 b1 c1"
    );
    assert_eq!(Vec::from_iter(catalog.read.take()), ["a", "b", "c"]);
}
