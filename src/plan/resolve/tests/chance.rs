//! The rounds in which backtracking or a random channel decides.

use super::*;

#[test]
fn a_list_that_is_passed_in_backtracking_does_not_go_back_to_its_head() {
    // `b2` leaves X to `d3`, which `a1` rules out. That shows only when `c2` is tried.
    let catalog = "a1 ?b=>=1.0.0 ?c=>=1.0.0 ?d=<3.0.0, b1 +X, b2<b1, c1 ?X, c2<c1 ?X, \
                   d1, d2<d1, d3<d2 +X";
    let round = ask(catalog, "", "a");
    assert_eq!(bundles(&round), "a1 b1 c1 d2");
    assert!(sentences(&round.uncertain)[0].starts_with("OLM may try `b2`"));
    let held_back = round.held_back.iter().find(|held| held.bundle == "c1");
    assert!(sentences(&held_back.unwrap().causes)[0].contains("backtracking"));
}

#[test]
fn backtracking_spoils_a_subscription_that_has_no_part_in_it() {
    let catalog = "a1, a2<a1 ?X ?Y, b1 +X, b2<b1 +X, b3<b2 +Y, b4<b3 +Y, z1, z2<z1";
    let round = ask(catalog, "", "a z");
    assert!(
        round.depends_on_order && !round.uncertain.is_empty(),
        "{round}"
    );
    assert!(sentences(&round.notes)[0].ends_with("installs `z1` instead of `z2`"));
}

#[test]
fn a_candidate_that_is_plainly_out_leaves_the_answer_exact() {
    let round = ask("a1, a2<a1 ?X, b1 +X ?Y, z1, z2<z1", "", "a z");
    assert_eq!(bundles(&round), "a1 z2");
    assert!(round.uncertain.is_empty() && !round.depends_on_order);
}

#[test]
fn a_subscription_with_no_channel_may_take_its_bundle_from_where_it_is_skipped() {
    let catalog = "a1, a2<a1 +X, fast:a2, fast:a3 skips=a2, b1 ?a=2.x";
    assert!(!ask(catalog, "a1", "a b").depends_on_order);

    let label = json!({"label": "fips"});
    let catalog = Sketch::new("a1, a2<a1, fast:a2, fast:a3 skips=a2, b1, c1")
        .with("a2", "olm.label", label.clone())
        .with("c1", "olm.label", label.clone())
        .with("b1", "olm.label.required", label);
    let round = answer(&catalog, &request(&catalog, "a1", "a b"));
    assert!(round.depends_on_order, "{round}");
    assert!(!answer(&catalog, &request(&catalog, "a1", "a/stable b")).depends_on_order);
}
