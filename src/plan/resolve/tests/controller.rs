//! What OLM's controller does before and after the resolver.

use super::*;

/// Gives the first Subscription an InstallPlan for a CSV.
fn planned(catalog: &Sketch, installed: &str, subscriptions: &str, csv: &str) -> ResolveRequest {
    let mut request = request(catalog, installed, subscriptions);
    request.subscriptions[0].current_csv = Some(csv.to_owned());
    request.subscriptions[0].has_install_plan = true;
    request
}

#[track_caller]
fn assert_stuck(round: &Resolution, words: &str) {
    assert_eq!(bundles(round), "");
    assert!(round.needs_repair(), "{round}");
    assert!(sentences(&round.stuck).concat().contains(words), "{round}");
}

#[test]
fn a_missing_dependency_is_installed_only_along_with_an_upgrade() {
    assert_stuck(&ask("a1 ?X, b1 +X", "a1", "a"), "the dependency `b1`");
    assert_eq!(bundles(&ask("a1 ?X, b1 +X, c1", "a1", "a c")), "b1 c1");
}

#[test]
fn a_deleted_csv_is_not_planned_again() {
    let catalog = Sketch::new("a1, a2<a1, b1");
    // Alone, the Subscription starts no round, so even a newer bundle does not help.
    for (installed, subscriptions, deleted) in [("b1", "a b", "a2"), ("", "a", "a1")] {
        let mut request = planned(&catalog, installed, subscriptions, deleted);
        request.subscriptions[0].installed_csv = Some(deleted.to_owned());
        assert_stuck(&answer(&catalog, &request), "which does not exist");
    }
}

#[test]
fn a_pending_plan_is_shown_and_holds_up_a_newer_bundle() {
    let catalog = Sketch::new(LINE);
    let round = answer(&catalog, &planned(&catalog, "a1", "a", "a2"));
    assert_eq!(bundles(&round), "a2");

    let round = answer(&catalog, &planned(&catalog, "", "a", "a2"));
    assert_eq!(bundles(&round), "");
    assert!(!round.needs_repair());
    assert!(
        round
            .to_string()
            .contains("is waiting for the InstallPlan for `a2`")
    );
}

#[test]
fn only_fail_forward_gets_past_a_failed_plan() {
    let catalog = Sketch::new("a1, a2<a1, a3<a1 skips=a2");
    let mut request = planned(&catalog, "a1", "a", "a2");
    request.subscriptions[0].has_failed_plan = true;
    assert_stuck(&answer(&catalog, &request), "has failed");
    request.fail_forward = true;
    assert_eq!(bundles(&answer(&catalog, &request)), "a3");
}

#[test]
fn a_current_csv_that_exists_is_the_installed_one() {
    let catalog = Sketch::new(LINE);
    let round = answer(&catalog, &planned(&catalog, "unsubscribed:a2", "a", "a2"));
    assert_eq!(bundles(&round), "a3");
    assert_eq!(round.install[0].replaces.as_deref(), Some("a2"));
}

#[test]
fn a_bundle_keeps_the_replaces_of_its_entry() {
    let catalog = Sketch::new(LINE);
    let mut request = request(&catalog, "unsubscribed:a2", "a");
    request.csvs[0].properties = None;
    let round = answer(&catalog, &request);
    assert_eq!(round.install[0].replaces.as_deref(), Some("a2"));
}

#[test]
fn under_fail_forward_a_copy_replaces_the_csv_that_it_names() {
    let catalog = Sketch::new(LINE);
    let mut request = request(&catalog, "a1", "a");
    request.fail_forward = true;
    request.copied_csvs.push(ClusterServiceVersion {
        name: "a2".into(),
        replaces: Some("a1".into()),
        ..ClusterServiceVersion::default()
    });
    let round = answer(&catalog, &request);
    assert_aborts(&round, "instead of Replacing");
    assert_eq!(
        sentences(&round.failure.unwrap().hints),
        ["the namespace resolves if you set `upgradeStrategy: Default` on the OperatorGroup"]
    );
}

#[test]
fn nothing_is_planned_while_a_bundle_cannot_be_unpacked() {
    let catalog = Sketch::new(LINE);
    let mut request = request(&catalog, "a1", "a");
    request.subscriptions[0].has_failed_unpack = true;
    assert_stuck(&answer(&catalog, &request), "OLM selects `a2`");
}

#[test]
fn a_failed_csv_counts_as_installed() {
    let catalog = Sketch::new(LINE);
    let mut request = request(&catalog, "a3", "a");
    request.csvs[0].phase = Some("Failed".into());
    assert_eq!(
        sentences(&answer(&catalog, &request).notes),
        ["`a3` counts as installed, but its phase is `Failed`"]
    );
}
