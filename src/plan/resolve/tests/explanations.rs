//! The causes, hints and reasons that a resolution gives.

use insta::assert_snapshot;

use super::*;
use crate::plan::resolve::outcome::cause::{Cause, Supply};
use crate::plan::resolve::outcome::hint::Hint;

#[test]
fn a_failure_is_a_chain_with_versions_folded() {
    let catalog = "a1 ?b=<5.0.0, a2<a1 ?b=<5.0.0, a3<a2 ?b=<5.0.0, b1 +X, b2<b1 +X, b3<b2 +X, \
                   b4<b3 deprecated, b5<b4, c1 +X, beta:c2, d1";
    assert_snapshot!(ask(catalog, "", "a c/stable d"), @r"
    OLM cannot install or upgrade anything in this namespace (ConstraintsNotSatisfiable), because
      - subscription `a` needs a 1.0.0 to 3.0.0
      - a 1.0.0 to 3.0.0 need package `b` in `<5.0.0`, which only b 1.0.0 to 4.0.0 can provide
      - subscription `c` in channel `stable` needs c 1.0.0
      - b 4.0.0 has the property `olm.deprecated`, and OLM never selects such a bundle
      - only one bundle can own API `example.com/v1 X`, and b 1.0.0 to 3.0.0 and c 1.0.0 each provide it
    hint: the namespace resolves if you switch subscription `c` to channel `beta`
    hint: use a channel or a catalog that has a bundle without `olm.deprecated`
    hint: remove one of the subscriptions `a` and `c`
    ");
}

#[test]
fn causes_and_hints_hold_the_names_that_they_mention() {
    let failure = ask("a1 ?b=2.x, a2<a1 ?b=2.x, b1", "", "a").failure.unwrap();
    let [
        Cause::SubscriptionNeeds { subscription, .. },
        Cause::Dependency {
            dependents,
            supply: Supply::Nothing { .. },
            ..
        },
    ] = &failure.causes[..]
    else {
        panic!("{:?}", failure.causes);
    };
    assert_eq!(subscription, "a");
    assert_eq!(dependents.names(), ["a1", "a2"].into());
    let [Hint::AddCatalogWithVersion { package, available }] = &failure.hints[..] else {
        panic!("{:?}", failure.hints);
    };
    assert_eq!(package, "b");
    assert_eq!(available, &["1.0.0"]);
}

#[test]
fn releases_that_each_pin_their_own_dependency_take_one_sentence() {
    let round = ask(
        "a1 ?b=1.0.0, a2<a1 ?b=2.0.0, a3<a2 ?b=3.0.0, b1 ?X, b2<b1 ?X, b3<b2 ?X",
        "",
        "a",
    );
    assert_eq!(
        sentences(&round.failure.unwrap().causes),
        [
            "subscription `a` needs a 1.0.0 to 3.0.0",
            "a 1.0.0 to 3.0.0 need several version ranges of package `b`, which only b 1.0.0 to \
             3.0.0 can provide",
            "b 1.0.0 to 3.0.0 need API `example.com/v1 X`, which nothing in the catalog provides",
        ]
    );
}

#[test]
fn each_package_short_of_its_head_has_a_cause() {
    let causes = |catalog, installed, subscriptions| {
        let round = ask(catalog, installed, subscriptions);
        round
            .held_back
            .iter()
            .map(|held| format!("{}: {}", held.bundle, sentences(&held.causes).join("; ")))
            .collect::<Vec<_>>()
    };
    assert_eq!(causes(LINE, "", "a"), [""; 0]);
    assert_eq!(
        causes(LINE, "", "a@a1"),
        ["a1: subscription `a` sets it as `startingCSV`"]
    );
    assert_eq!(
        causes(LINE, "a1", "a"),
        [
            "a2: OLM upgrades one step at a time, and `a1` has no direct upgrade to a later \
             version"
        ]
    );
    assert_eq!(
        causes("a1, a2<a1, a3<a2 skips=a2", "a1", "a"),
        [
            "a1: `a2` upgrades from `a1` in `stable`, but OLM never selects it, because `a3` \
             skips it"
        ]
    );
    assert_eq!(
        causes("a1, a2<a1 ?X, a3<a2 ?X, a4<a3 ?X", "", "a"),
        [
            "a1: a 2.0.0 to 4.0.0 need API `example.com/v1 X`, which nothing in the catalog \
             provides"
        ]
    );
    assert_eq!(
        causes("a1 ?X, b1 +X, b2<b1 +X deprecated, b3<b2", "", "a"),
        [
            "b1: `a1` needs API `example.com/v1 X`, which the channel head does not provide; b \
             2.0.0 has the property `olm.deprecated`, and OLM never selects such a bundle"
        ]
    );
    assert_eq!(
        causes("a1, a2<a1 +X, b1, b2<b1 +X", "", "a b"),
        [
            "b1: OLM has already selected a 2.0.0; only one bundle can own API `example.com/v1 \
             X`, and a 2.0.0 and b 2.0.0 each provide it; that rules out b 2.0.0"
        ]
    );
}

#[test]
fn each_bundle_names_all_who_need_it() {
    let round = ask("a1 ?X, b1 +X, c1 ?b=1.x", "", "a b c");
    assert_eq!(
        round.install[1].reason(),
        "subscription `b`; `a1` needs API `example.com/v1 X`; `c1` needs package `b` in `1.x`"
    );
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let hint = |subscription| {
        let round = ask("etcd1, etcd2<etcd1, beta:etcd30", "", subscription);
        sentences(&round.failure.unwrap().hints).concat()
    };
    assert_eq!(hint("ectd"), "did you mean `etcd`?");
    assert_eq!(
        hint("etcd/stabel"),
        "did you mean `stable`? It has `stable` and `beta`"
    );
    assert_eq!(hint("etcd/stable@ectd2"), "did you mean `etcd2`?");
    assert_eq!(hint("etcd/stable@1.0.0"), "did you mean `etcd1`?");
    assert_eq!(hint("etcd/stable@etcd30"), "that bundle is in `beta`");
}

#[test]
fn a_second_failure_is_mentioned() {
    let hints = ask("a1 ?X, b1 ?Y, c1", "", "a b c").failure.unwrap().hints;
    assert_eq!(
        hints.last().unwrap().to_string(),
        "after that, there is more to fix in `b`"
    );
}

#[test]
fn many_subscriptions_with_one_dependency_need_no_caveat() {
    let names: Vec<String> = ('a'..='j').map(String::from).collect();
    let users: Vec<String> = names.iter().map(|name| format!("{name}1 ?X")).collect();
    let round = ask(
        &format!("z1 +X, z2<z1 +X, {}", users.join(", ")),
        "",
        &names.join(" "),
    );
    assert_eq!(
        (
            round.install.len(),
            round.depends_on_order,
            round.notes.len()
        ),
        (11, false, 0)
    );
}
