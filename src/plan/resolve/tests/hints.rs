//! A hint is given only if it has been seen to work.

use super::*;

fn hints(catalog: &str, installed: &str, subscriptions: &str) -> Vec<String> {
    sentences(
        &ask(catalog, installed, subscriptions)
            .failure
            .unwrap()
            .hints,
    )
}

#[test]
fn a_removed_channel_gives_way_to_one_that_the_installed_bundle_can_follow() {
    assert_eq!(
        hints("stable-2:a3, fast:a1, fast:a2<a1", "a1", "a/stable-1"),
        ["the namespace resolves if you switch subscription `a` to channel `fast`"]
    );
    let none = hints("stable-2:a3", "a1", "a/stable-1").concat();
    assert!(
        none.starts_with("no channel of `a` has an upgrade path from `a1`"),
        "{none}"
    );
}

#[test]
fn a_near_name_that_fails_too_is_not_suggested() {
    assert_eq!(
        hints("etcd1 ?X, beta:etcd2", "", "etcd/stabel"),
        ["the namespace resolves if you switch subscription `etcd` to channel `beta`"]
    );
    assert_eq!(
        hints("etcd1 ?X", "", "ectd"),
        ["changing its `name` is not enough: `etcd` did not help"]
    );
    assert_eq!(
        hints("etcd1 ?X, etcd2<etcd1", "", "etcd@1.0.0"),
        ["changing its `startingCSV` is not enough: `etcd1` did not help"]
    );
}

#[test]
fn only_a_subscription_whose_removal_is_enough_is_named() {
    assert_eq!(
        hints("a1 +X +Y, b1 +X, c1 +Y", "", "a b c"),
        ["remove the subscription `a`"]
    );
}

#[test]
fn all_the_leftover_csvs_of_a_package_must_go() {
    assert_eq!(
        hints(LINE, "unsubscribed:a1 unsubscribed:a2", "a"),
        ["delete the CSVs `a1` and `a2` if they are left over; their CRDs and objects stay"]
    );
}
